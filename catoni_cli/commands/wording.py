"""Sentences that several commands share."""

from collections.abc import Collection, Iterable, Mapping
from typing import Protocol

import numpy as np

from catoni_cli.numerics.arrays import Array, Numbers


class Theorem(Protocol):
    @property
    def method(self) -> str: ...
    @property
    def source(self) -> str: ...
    @property
    def statement(self) -> str: ...


class _Letters(dict[str, str]):
    def __missing__(self, key: str) -> str:
        return key


def sidedness(direction: str, kind: str = "tail") -> str:
    return "two-sided" if direction == "both" else f"one-sided ({direction} {kind})"


def true_mean_of(columns: Collection[str | None]) -> str:
    (name, *others) = columns
    if others or name is None:
        return "the true mean"
    return f"the true mean of {'column ' * name.isdecimal()}{name}"


def title(methods: Iterable[str], rest: str) -> str:
    names = list(dict.fromkeys(methods))
    return (
        f"Method{'s' * (len(names) > 1)} {', '.join(names)}; {rest}"
        if len(names) < 4
        else f"{len(names)} methods; {rest}"
    )


def probability(eps: Array) -> str:
    return (
        f"With probability at least 1 - {float(eps[0])!r}"
        if eps.size == 1
        else "With probability at least 1 - eps"
    )


def assumption_lines(pairs: Iterable[tuple[str, str]]) -> list[str]:
    """One line for each distinct set of assumptions, from (method, assumptions) pairs."""
    owners: dict[str, dict[str, None]] = {}
    for method, assumes in pairs:
        owners.setdefault(assumes, {})[method] = None
    if len(owners) == 1:
        return [f"Assumes {assumes}." for assumes in owners]
    return [
        f"For {', '.join(methods)}: assumes {assumes}."
        for assumes, methods in owners.items()
    ]


def explanation(
    theorem: Theorem, values: Mapping[str, Numbers], result: str = ""
) -> list[str]:
    numbers = _Letters(
        {
            key: f"{float(value):.10g}"
            for key, value in values.items()
            if np.isfinite(value)
        }
    )
    general, own = (
        theorem.statement.format_map(_Letters()),
        theorem.statement.format_map(numbers),
    )
    return [
        f"Method {theorem.method}: {general}.",
        *(
            [f"With your numbers: {own}.{' ' * bool(result)}{result}"]
            if own != general
            else []
        ),
        f"Source: {theorem.source}.",
        "",
    ]


NOTATION = "M is the sample mean, m the true mean, and L = log(1/eps), with eps halved for a two-sided result."
