"""The `@command` decorator, and the quick parsing of flags that its commands use.

Typer imports pydantic to convert any value. Each of our flags has its own parser, so
`QuickCommand` calls those directly. That saves about 45 ms of CPU time, where a
short calculation takes about 85 ms.

The flags get the same values either way, but this is more than an optimisation: it is
also where a command's -h is told from its --help. Typer would print the full help for
both.
"""

from collections.abc import Callable, Sequence
from typing import Any

import typer

from catoni_cli.cli.framework.command import (
    Command,
    flatten_flag_groups,
    render_help,
    write_heading,
    write_rows,
)
from catoni_cli.cli.framework.command_group import TEXTBOOK
from catoni_cli.cli.options.flag import READING, ROWS

_SEE_MEAN = (
    "The flags that select rows and read files, such as --where, --by and --delimiter, "
    "work here too. They are described in catoni mean --help."
)


class QuickCommand(Command):
    """A command that converts its flags with their own parsers, bypassing Typer's conversion."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Put the flags' values in `ctx.params`, or print the help and exit.

        Shell completion (`resilient_parsing`) and the error for stray words are left to
        Typer.
        """
        if ctx.resilient_parsing:
            return super().parse_args(ctx, args)
        texts, extra_words = self.split_arguments(ctx, args)
        if texts.get("help"):
            typer.echo(render_help(ctx, brief="--help" not in args))
            raise typer.Exit
        if extra_words:
            return super().parse_args(ctx, args)
        flags: list[Any] = self.params
        for flag in flags:
            text = texts.get(flag.name)
            parse = flag.type_descriptor.parameter_info.parser
            if isinstance(text, list | tuple):  # a repeatable flag, or FILE...
                ctx.params[flag.name] = list(map(parse, text)) or None
            elif text is not None:
                # A switch has no parser, and its "text" is already a bool.
                ctx.params[flag.name] = parse(text) if parse else text
        return []


class InequalityCommand(QuickCommand):
    """A command named after an inequality, whose --help leaves rows and files to `catoni mean`.

    Its man page still lists every flag.
    """

    def write_all_flags(self, ctx: Any, formatter: Any) -> None:
        """Write the sections of flags, with one pointer in place of those on rows and files."""
        panels = dict(self.panels(ctx))
        left_out = panels.keys() & {ROWS.title, READING.title}
        for title, rows in panels.items():
            if title not in left_out:
                write_rows(formatter, f"{title}:", rows)
        if left_out:
            write_heading(formatter, "Rows and files:")
            with formatter.indentation():
                formatter.write_text(_SEE_MEAN)


def command(
    panel: str, summary: str, examples: Sequence[str]
) -> Callable[[Callable[..., None]], typer.Typer]:
    """Return a decorator that makes a function a command.

    The overview lists it with its `summary` under the heading `panel`. The function's
    docstring and the `examples` become its help and its man page.
    """

    def declare(function: Callable[..., None]) -> typer.Typer:
        app = typer.Typer()
        app.command(
            cls=InequalityCommand if panel == TEXTBOOK else QuickCommand,
            rich_help_panel=panel,
            short_help=summary,
            epilog="\n".join(examples),
        )(flatten_flag_groups(function))
        return app

    return declare
