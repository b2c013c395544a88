"""--successes: counts that stand in for a sample, or the two columns that hold them."""

import re
from typing import TYPE_CHECKING, Annotated, NamedTuple

from catoni_cli.cli import parsers
from catoni_cli.cli.options.flag import QUESTION, refuse
from catoni_cli.cli.options.knowledge import KnowledgeOptions
from catoni_cli.errors import InputError

if TYPE_CHECKING:
    from catoni_cli.intervals.sample import Samples

_NUMBER = re.compile(r"\s*[-+]?[\d.][\d_.e^+-]*\s*")


class Count(NamedTuple):
    successes: int
    n: int | None


class Tallies(NamedTuple):
    """One of the two is empty."""

    counts: tuple[Count, ...] = ()
    columns: tuple[str, ...] = ()


def _count(text: str) -> Count:
    successes, slash, n = text.partition("/")
    if "/" in n:
        raise InputError("write K/N, with one slash")
    return Count(parsers.whole(0)(successes), parsers.whole()(n) if slash else None)


def _tallies(text: str) -> Tallies:
    if all(map(_NUMBER.fullmatch, re.split("[/,]", text))):
        counts = tuple(map(_count, text.split(",")))
        if len(counts) > 1 and any(one.n is None for one in counts):
            raise InputError("write each as K/N, with no thousands separator")
        return Tallies(counts=counts)
    names = parsers.name(text).split("/")
    if len(names) != 2 or any(
        not one.strip() or _NUMBER.fullmatch(one) for one in names
    ):
        raise InputError("write K/N, or the names of two columns, as in won/users")
    return Tallies(columns=tuple(names))


Successes = Annotated[
    Tallies | None,
    QUESTION.flag(
        "--successes K/N",
        _tallies,
        "In place of a FILE: K of N values are 1, and the rest 0; also a list. "
        "With a FILE: the names of two columns of such totals.",
    ),
]


def refuse_spread(successes: Tallies | None, knowledge: KnowledgeOptions) -> None:
    if successes:
        others = {"--moment": knowledge.moment, "--kurtosis": knowledge.kurtosis}
        refuse(
            "does not go with --successes, whose values are 0 or 1",
            knowledge.spread,
            others,
        )


def counted(
    counts: tuple[Count, ...], versus: str | None, sizes: tuple[float, ...] = ()
) -> "list[Samples]":
    """The samples, and then any baseline. A bare K takes each of the `sizes`."""
    from catoni_cli.intervals.sample import Successes

    if sizes and counts[0].n is not None:
        raise InputError("-n is given by --successes K/N already; drop it")
    if not sizes and counts[0].n is None:
        raise InputError("--successes needs the size of the sample: write K/N")
    if versus is not None:
        if not re.fullmatch(r"[\d_e.^]+/[\d_e.^]+", versus):
            raise InputError(
                "with --successes, --versus is the baseline's own K/N, such as 100/1000"
            )
        counts += (_count(versus),)
    return [
        Successes(n, one.successes)
        for one in counts
        for n in ([one.n] if one.n else sizes)
    ]
