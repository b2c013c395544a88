"""From parsed flags to the core's terms: the mode, the grids, the assumptions and the method."""

import math
import os
import stat
from collections.abc import Sequence
from typing import Protocol, TypeVar

import numpy as np

from catoni_cli.bounds import Assumptions, Law, Mixture
from catoni_cli.commands.options import GROUPING, READING, VARIANCE, Options
from catoni_cli.commands.parsers import Grid
from catoni_cli.errors import DEFAULT_EPS, MAX_RECORDS, InputError
from catoni_cli.numerics.arrays import Array, floats

_PARAMETERS = "n deviation dist law ranges risk kl classes"


class Named(Protocol):
    @property
    def method(self) -> str: ...


Method = TypeVar("Method", bound=Named)


def _input_is_waiting() -> bool:
    """A pipe or a redirected file; a terminal and /dev/null are character devices."""
    try:
        return not stat.S_ISCHR(os.fstat(0).st_mode)
    except OSError:
        return False


def has_table(options: Options) -> bool:
    if options.file:
        options.refuse(
            f"{_PARAMETERS} observed successes",
            "is for parameters, but a FILE is a sample; drop one of them",
        )
        return True
    return (
        not options.given(f"{_PARAMETERS} observed successes cumulant")
        and _input_is_waiting()
    )


def require_table(options: Options) -> None:
    if not has_table(options):
        raise InputError(
            f"{options.command} needs a sample: give a FILE, or pipe one in"
        )


def has_sample(options: Options) -> bool:
    """Decide the mode, and refuse the other mode's flags."""
    table = has_table(options)
    if not table:
        unread = "" if options.given("law ranges") else f"column {READING}"
        options.refuse(
            f"{GROUPING} missing prior weights {unread}",
            "needs a table: give a FILE or pipe one in, without -n or -x",
        )
    if table or options.given("observed successes"):
        options.refuse(
            "tail",
            "is for parameters; with a sample, --side picks the end of the interval for the true mean "
            "(they point opposite ways: the upper tail gives the lower side)",
        )
        options.refuse(
            "deviation dist law ranges cumulant",
            "is for parameters, and does not go with a sample",
        )
        return True
    options.refuse(
        "side",
        "is for a sample; with parameters, --tail picks the sample mean's deviation "
        "(they point opposite ways: the upper side comes from the lower tail)",
    )
    return False


def check_record_count(count: int) -> None:
    if count > MAX_RECORDS:
        raise InputError(
            f"that makes {count} records, past the limit of 10 million; ask for fewer"
        )


def point_count(grid: Grid | None) -> int:
    return sum(span.points for span in grid or ()) or 1


def values_of(grid: Grid, *, whole: bool = False) -> Array:
    check_record_count(point_count(grid))
    parts = []
    for first, last, points in grid:
        part = np.geomspace(first, last, points) if points > 1 else floats([first])
        if 2 < points <= 10_000:  # so that 0.01 does not show as 0.010000000000000002
            part[1:-1] = [float(f"{value:.12g}") for value in part[1:-1]]
        if whole:
            part = np.round(part)
            part = part[np.r_[True, part[1:] != part[:-1]]]
        parts.append(part)
    return np.concatenate(parts)


def eps_grid(options: Options) -> Grid | None:
    if options.eps and options.delta:
        raise InputError(
            "--eps and --delta both mean the failure probability here; the half-width that many texts "
            "call epsilon is --deviation"
        )
    options.at_most_one("eps delta confidence")
    return options.eps or options.delta or options.confidence


def eps_values(options: Options) -> Array:
    grid = eps_grid(options)
    return values_of(grid) if grid else floats([DEFAULT_EPS])


def single_eps(options: Options) -> float:
    if point_count(eps_grid(options)) > 1:
        raise InputError(f"{options.command} takes a single --eps here, not a list")
    return float(eps_values(options)[0])


def variance_of(options: Options) -> float | None:
    options.at_most_one(VARIANCE)
    return options.variance if options.sigma is None else options.sigma**2


def _law_of(options: Options) -> Law | None:
    if not options.dist:
        return None
    from catoni_cli.bounds.named_laws import named_law

    try:
        laws = [named_law(name, **parameters) for name, parameters in options.dist]
    except InputError as error:
        raise InputError(f"--dist: {error}") from None
    return laws[0] if len(laws) == 1 else Mixture(laws)


def assumptions_of(
    options: Options, default_range: tuple[float, float] = (-math.inf, math.inf)
) -> Assumptions:
    """What is known of the values that are averaged: with --minus, of the differences."""
    low, high = options.range or default_range
    if options.minus is not None:
        if (
            options.range
            and math.isinf(high - low)
            and not options.given(f"{VARIANCE} moment kurtosis")
        ):
            raise InputError(
                "a half-open --range says nothing of a difference; give both ends, or a variance"
            )
        low, high = low - high, high - low
    return Assumptions(
        low=low,
        high=high,
        variance=variance_of(options),
        bound=options.bound,
        moment=options.moment,
        kurtosis=options.kurtosis,
        law=_law_of(options),
    )


def chosen(options: Options, allowed: Sequence[Method], needs: str) -> list[Method]:
    """The methods that --method asks for; the first one by default."""
    if not allowed:
        raise InputError(f"{options.command} needs {needs}")
    if options.method in (None, "all"):
        return list(allowed if options.method else allowed[:1])
    if matches := [method for method in allowed if method.method == options.method]:
        return matches[:1]
    names = ", ".join(dict.fromkeys(method.method for method in allowed))
    raise InputError(
        f"--method {options.method} is not available with these flags; choose from {names}, or all"
    )
