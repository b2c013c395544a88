"""Declare a command. It skips Typer's conversion of values, which imports pydantic: over a third of our start-up."""

from collections.abc import Callable, Sequence
from typing import Any

import typer

from catoni_cli.cli.command import Command, help_of, with_groups


class QuickCommand(Command):
    """Every flag has a parser of its own, so pydantic has nothing to add."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:
            return super().parse_args(ctx, args)
        texts, extra = self.split(ctx, args)
        if texts.get("help"):
            typer.echo(help_of(ctx, brief="--help" not in args))
            raise typer.Exit
        if extra:
            return super().parse_args(ctx, args)
        flags: list[Any] = self.params
        for flag in flags:
            text = texts.get(flag.name)
            parse = flag.type_descriptor.parameter_info.parser
            if isinstance(text, list | tuple):
                ctx.params[flag.name] = list(map(parse, text)) or None
            elif text is not None:
                ctx.params[flag.name] = parse(text) if parse else text
        return []


def command(
    panel: str, summary: str, examples: Sequence[str]
) -> Callable[[Callable[..., None]], typer.Typer]:
    """Makes a function a command, under this panel of the help. Its docstring describes it."""

    def declare(function: Callable[..., None]) -> typer.Typer:
        app = typer.Typer()
        app.command(
            cls=QuickCommand,
            rich_help_panel=panel,
            short_help=summary,
            epilog="\n".join(examples),
        )(with_groups(function))
        return app

    return declare
