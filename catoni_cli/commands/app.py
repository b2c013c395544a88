"""Build the Typer application from the catalog."""

import inspect
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand

from catoni_cli import __version__
from catoni_cli.commands.catalog import COMMANDS, EXAMPLES, FIT_SUMMARY, OVERVIEW, Command
from catoni_cli.commands.options import Options, Repeatable, flag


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
        default = typer.Argument(None, metavar="FILE", help=declared.help, show_default=False)
    else:
        default = typer.Option(
            None,
            *declared.names,
            metavar=declared.metavar or None,
            help=f"{', '.join(command.methods)}, or all." if key == "method" else declared.help,
            show_default=False,
            autocompletion=(lambda: list(choices)) if choices else None,
        )
    kind = list[str] if isinstance(declared, Repeatable) else str if declared.metavar else bool
    return inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)


def _callback(command: Command, *, with_flags: bool) -> Callable[..., int]:
    def run(**texts: Any) -> int:
        options = Options(command.name, texts)
        from catoni_cli.commands.delivery import deliver

        return deliver(import_module(command.module).run, options)

    keys = command.flags.split() if with_flags else []
    vars(run)["__signature__"] = inspect.Signature([_parameter(key, command) for key in keys])
    run.__annotations__ = {}
    return run


def _examples(lines: Sequence[str]) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


def _show_help_if_bare(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def build_app(arguments: Sequence[str] | None = None) -> typer.Typer:
    """With `arguments`, only a command named among them gets its flags, which saves building the rest."""
    shared: dict[str, Any] = {
        "rich_markup_mode": None,
        "pretty_exceptions_enable": False,
        "context_settings": {"help_option_names": ["-h", "--help"]},
        "invoke_without_command": True,
    }
    running = bool(arguments) and not (arguments or "-")[0].startswith("-")
    app = typer.Typer(help=OVERVIEW, epilog=_examples(EXAMPLES), add_completion=not running, **shared)
    fit_examples = [command.examples[0] for command in COMMANDS if " " in command.name]
    fit = typer.Typer(help=FIT_SUMMARY, epilog=_examples(fit_examples), callback=_show_help_if_bare, **shared)

    @app.callback()
    def root(
        context: typer.Context, version: bool = typer.Option(False, "--version", help="Print the version.")
    ) -> None:
        if version:
            typer.echo(f"catoni {__version__}")
            raise typer.Exit
        _show_help_if_bare(context)

    for command in COMMANDS:
        group, _, name = command.name.rpartition(" ")
        (fit if group else app).command(
            name,
            cls=_TextCommand,
            help=command.description,
            short_help=command.summary,
            epilog=_examples(command.examples),
        )(_callback(command, with_flags=arguments is None or name in arguments))
    app.add_typer(fit, name="fit")
    return app
