"""Build the Typer application from the catalog."""

import inspect
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand

from catoni_cli import __version__
from catoni_cli.commands.catalog import (
    COMMANDS,
    EXAMPLES,
    FIT_SUMMARY,
    OVERVIEW,
    Command,
)
from catoni_cli.commands.options import Options, Repeatable, flag
from catoni_cli.errors import InputError


class _TextCommand(TyperCommand):
    """Hands on each flag as typed. Typer's own conversion would load pydantic, a third of our start-up."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        texts, extra, _ = self.make_parser(ctx).parse_args(list(args))
        if ctx.resilient_parsing or extra:
            return super().parse_args(ctx, args)
        if texts.get("help"):
            typer.echo(ctx.get_help())
            raise typer.Exit
        ctx.params.update(texts)
        return []


def _parameter(key: str, command: Command) -> inspect.Parameter:
    declared = flag(key)
    choices = (*command.methods, "all") if key == "method" else declared.choices
    if key == "file":
        default = typer.Argument(
            None, metavar="FILE", help=declared.help, show_default=False
        )
    else:
        default = typer.Option(
            None,
            *declared.names,
            metavar=declared.metavar or None,
            help=f"{', '.join(command.methods)}, or all."
            if key == "method"
            else declared.help,
            show_default=False,
            autocompletion=(lambda: list(choices)) if choices else None,
        )
    kind = (
        list[str]
        if isinstance(declared, Repeatable)
        else str
        if declared.metavar
        else bool
    )
    return inspect.Parameter(
        key, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind
    )


def _callback(command: Command) -> Callable[..., int]:
    def run(**texts: Any) -> int:
        options = Options(command.name, texts)
        from catoni_cli.commands.delivery import deliver

        return deliver(import_module(command.module).run, options)

    vars(run)["__signature__"] = inspect.Signature(
        [_parameter(key, command) for key in command.flags.split()]
    )
    run.__annotations__ = {}
    return run


def _examples(lines: Sequence[str]) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


def _show_help_if_bare(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def _root(
    context: typer.Context,
    version: bool = typer.Option(False, "--version", help="Print the version."),
) -> None:
    if version:
        typer.echo(f"catoni {__version__}")
        raise typer.Exit
    _show_help_if_bare(context)


def _typer(**settings: Any) -> typer.Typer:
    help_flags = {"help_option_names": ["-h", "--help"]}
    return typer.Typer(
        rich_markup_mode=None,
        context_settings=help_flags,
        invoke_without_command=True,
        **settings,
    )


def _add(app: typer.Typer, command: Command) -> None:
    texts: dict[str, Any] = {"help": command.description, "short_help": command.summary}
    register = app.command(
        command.name.split()[-1],
        cls=_TextCommand,
        epilog=_examples(command.examples),
        **texts,
    )
    register(_callback(command))


def build_app() -> typer.Typer:
    app = _typer(help=OVERVIEW, epilog=_examples(EXAMPLES), callback=_root)
    fit_examples = [command.examples[0] for command in COMMANDS if " " in command.name]
    fit = _typer(
        help=FIT_SUMMARY, epilog=_examples(fit_examples), callback=_show_help_if_bare
    )
    for command in COMMANDS:
        _add(fit if " " in command.name else app, command)
    app.add_typer(fit, name="fit")
    return app


def invoke(arguments: list[str]) -> int:
    """Run a command line. A named command is built alone, which is much quicker than building them all."""
    for command in COMMANDS:
        words = command.name.split()
        if arguments[: len(words)] == words:
            app = _typer(add_completion=False)
            _add(app, command)
            break
    else:
        app, words = build_app(), []
    try:
        main = typer.main.get_command(app).main
        return int(
            main(
                arguments[len(words) :],
                " ".join(["catoni", *words]),
                standalone_mode=False,
            )
            or 0
        )
    except typer.TyperException as error:
        raise InputError(f"{error.format_message().rstrip('.')}; see --help") from None
