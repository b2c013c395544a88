"""The Typer application. Every module in `commands` holds the command of its name."""

import pkgutil
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from catoni_cli import __version__
from catoni_cli.cli import commands
from catoni_cli.cli.command import help_of, write_examples
from catoni_cli.cli.completion import mend_zsh_script

ABOUT_A_SAMPLE = "Where is the truth, given my sample?"
COMPARING = "Is B better than A?"
PLANNING = "How many samples do I need, and how far off can they be?"
TEXTBOOK = "What does a named inequality give?"
LEARNING = "How good is a trained model?"

_WAYS_TO_COMPARE = [
    ("mean --versus", "A difference or a ratio of two means or rates."),
    ("quantile --versus", "The same for a median or a percentile."),
    ("watch --versus", "The same for a stream, however often you look."),
]
_OVERVIEW = (
    "How far a mean, a percentile or a difference can be from the truth, how sure that is, "
    "and how many samples it takes. Every number shown as a guarantee is a theorem under "
    "the assumptions printed beside it."
)
_EXAMPLES = (
    "catoni mean --successes 950/1000",
    "catoni mean --successes 120/1000 --versus 100/1000",
    "catoni plan --binary -x 0.01",
)
# Ordinary flags, since Typer's own --help imports pydantic even when it is not given.
_Brief = Annotated[bool, typer.Option("-h", help="Show the help on one screen.")]
_Help = Annotated[bool, typer.Option("--help", help="Show all of the help.")]


class Group(TyperGroup):
    """Lists the commands by the question that they answer. Its epilog is its examples."""

    def panels(self, ctx: Any) -> list[tuple[str, list[tuple[str, str]]]]:
        order = (ABOUT_A_SAMPLE, COMPARING, PLANNING, TEXTBOOK, LEARNING)
        rows: dict[str, list[tuple[str, str]]] = {panel: [] for panel in order}
        if self.name != "fit":
            rows[COMPARING] += _WAYS_TO_COMPARE
        for name, command in self.commands.items():
            inner = getattr(command, "commands", {"": command})
            for word, one in inner.items():
                rows[one.rich_help_panel].append(
                    (f"{name} {word}".strip(), one.short_help)
                )
        return [(panel, own) for panel, own in rows.items() if own]

    def format_help(self, ctx: Any, formatter: Any, *, brief: bool = False) -> None:
        self.format_usage(ctx, formatter)
        self.format_help_text(ctx, formatter)
        write_examples(formatter, (self.epilog or "").splitlines())
        for panel, rows in self.panels(ctx):
            formatter.write(f"\n{panel}\n")
            own = [row for row in rows if not brief or row not in _WAYS_TO_COMPARE[1:]]
            with formatter.indentation():
                formatter.write_dl([(name.ljust(17), text) for name, text in own])
        if brief:
            return
        with formatter.section("Options"):
            formatter.write_dl(
                [flag.get_help_record(ctx) for flag in self.get_params(ctx)]
            )


def new_group(
    text: str,
    examples: tuple[str, ...],
    name: str | None = None,
    *,
    completion: bool = False,
) -> typer.Typer:
    return typer.Typer(
        name=name,
        cls=Group,
        add_help_option=False,
        add_completion=completion,
        help=text,
        epilog="\n".join(examples),
        callback=_help_if_bare if name else _root,
        invoke_without_command=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def _help_if_bare(
    context: typer.Context, brief: _Brief = False, full: _Help = False
) -> None:
    if brief or full or context.invoked_subcommand is None:
        typer.echo(help_of(context, brief=not full))
        raise typer.Exit


def _root(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.")
    ] = False,
    brief: _Brief = False,
    full: _Help = False,
) -> None:
    if version:
        typer.echo(f"catoni {__version__}")
        raise typer.Exit
    _help_if_bare(context, brief, full)


def build_app(first_word: str = "") -> typer.Typer:
    """With a command's name, only that one is loaded, which saves a fifth of a short run."""
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    named = [name for name in names if name.replace("_", "-") == first_word]
    mend_zsh_script()
    app = new_group(_OVERVIEW, _EXAMPLES, completion=not named)
    for name in named or names:
        app.add_typer(getattr(import_module(f"{commands.__name__}.{name}"), name))
    return app
