"""How a flag is declared, and refused."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, NamedTuple, TypeVar, dataclass_transform, get_args

import typer

from catoni_cli.errors import InputError

_Group = TypeVar("_Group")


@dataclass_transform()
def group(kind: type[_Group]) -> type[_Group]:
    """Flags that travel together: a dataclass, less what is slow to generate at start-up."""
    kind.__doc__ = kind.__doc__ or kind.__name__
    return dataclass(eq=False, repr=False)(kind)


class Refusal(typer.BadParameter):
    """Exit 2, with this message alone."""

    def format_message(self) -> str:
        return self.message


class Panel(NamedTuple):
    """A heading of the help, under which flags are declared."""

    title: str

    def flag(
        self,
        usage: str,
        parse: Callable[[str], object],
        text: str,
        choices: Callable[[], Sequence[str]] | None = None,
    ) -> Any:
        """`usage` has its names and then its value, as in "-e --eps P"."""
        *names, metavar = usage.split()

        def parser(typed: str) -> object:
            try:
                return parse(typed)
            except InputError as error:
                typed = f"{_usual_name(names)} {typed[:60]}"
                raise Refusal(f"{typed}: {error.message}") from None

        return typer.Option(
            *names,
            metavar=metavar,
            parser=parser,
            help=text,
            rich_help_panel=self.title,
            show_default=False,
            autocompletion=choices,
        )

    def switch(self, names: str, text: str) -> Any:
        return typer.Option(
            names, help=text, rich_help_panel=self.title, show_default=False
        )

    def choice(self, name: str, literal: Any, text: str) -> Any:
        words: tuple[str, ...] = get_args(literal)

        def parse(typed: str) -> str:
            if typed.lower() not in words:
                raise InputError(f"choose from {' '.join(words)}")
            return typed.lower()

        return self.flag(f"{name} {'|'.join(words)}", parse, text, lambda: list(words))


QUESTION = Panel("The question")
KNOWLEDGE = Panel("What you know beforehand")
GATES = Panel("Gates, which set the exit code")
COMPARISON = Panel("Comparing two groups")
ROWS = Panel("From rows to values")
READING = Panel("Reading a file (usually worked out)")
OUTPUT = Panel("Output")
PANELS = (QUESTION, KNOWLEDGE, GATES, COMPARISON, ROWS, READING, OUTPUT)
# After the flags in a command's examples, -h shows those of these that it has, in this order of need.
EVERYDAY = (
    *("--column", "--eps", "--deviation", "--range", "--binary", "--by", "--sigma"),
    *("--format", "--at-least", "--at-most", "--versus", "--maximize", "--n"),
    *("--predictions", "--labels", "--where", "--plot", "--explain"),
)


def _usual_name(names: Sequence[str]) -> str:
    return names[0] if names[0] in ("-n", "-k", "-q") else names[-1]


def given(*groups: Any) -> list[str]:
    """The flags that were typed, from groups of options or from {name: value}."""
    names = []
    for group in groups:
        if isinstance(group, Mapping):
            names += [
                name
                for name, value in group.items()
                if value is not None and value is not False
            ]
            continue
        for field in fields(group):
            value = getattr(group, field.name)
            if is_dataclass(field.type):
                names += given(value)
            elif value is not field.default:
                declared = get_args(field.type)[1]
                names.append(_usual_name([declared.default, *declared.param_decls]))
    return names


def refuse(reason: str, *groups: Any) -> None:
    if names := given(*groups):
        raise InputError(f"{names[0]} {reason}")


def at_most_one(*groups: Any) -> None:
    if len(names := given(*groups)) > 1:
        raise InputError(
            f"{names[0]} and {names[1]} do not go together; give one of them"
        )
