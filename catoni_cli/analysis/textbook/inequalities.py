"""Which inequalities answer each question about parameters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from catoni_cli.analysis.textbook.by_name import chosen, names_in
from catoni_cli.analysis.textbook.solving import (
    Given,
    Setting,
    Solution,
    reference,
    solved,
)
from catoni_cli.bounds import allowed_bounds
from catoni_cli.bounds.catoni import FixedScale
from catoni_cli.bounds.exact import ExactTail
from catoni_cli.bounds.hoeffding import UnequalRanges
from catoni_cli.bounds.inequality import Inequality, Tail, eps_from_log
from catoni_cli.bounds.yardsticks import Floor, NormalApproximation
from catoni_cli.errors import InputError
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Detail, Family, Swept
from catoni_cli.model.limits import MIN_EPS
from catoni_cli.numerics.arrays import Array, floats, require

_NEEDS: dict[Family, str] = {
    "hoeffding": "a --range with two finite ends, such as 0:1",
    "bennett": "a variance (--variance or --sigma) and a --bound or --range",
    "chernoff": "a law, such as --dist poisson:3 or --law FILE, or a sample with --range",
    "catoni-mean": "a sample (a FILE or a pipe), or a variance (--variance or --sigma)",
    "compare": "an assumption: a finite --range A:B, a variance (with a --bound, if known) or --dist",
}
_APPROXIMATE: dict[str, Detail] = {
    "n": "approx_n",
    "eps": "approx_eps",
    "deviation": "approx_deviation",
}

# At one point of a sweep.
Knowledge = tuple[Assumptions, dict[Swept, float]]


def bounds_of(
    known: Assumptions,
    tail: Tail,
    family: Family,
    name: str | None,
    alpha: float | None = None,
    *,
    of_sum: bool = False,
) -> list[Inequality]:
    """The true tail is no inequality, so it comes only by name, or for a population."""
    bounds = allowed_bounds(known, tail, None if family == "compare" else family)
    if known.law and known.population:
        require(
            name in (None, "all", "exact"),
            "--population is for --method exact; no other method here gains from it",
        )
        return [ExactTail(law=known.law, population=known.population, tail=tail)]
    if not bounds:
        raise InputError(f"{family} needs {_NEEDS[family]}")
    if alpha is not None and (variance := known.implied_variance) is not None:
        return [FixedScale(variance=variance, scale=alpha, tail=tail)]
    if known.law and "exact" in names_in(name):
        bounds.append(ExactTail(law=known.law, tail=tail))
    if of_sum:  # n times Catoni's estimate is no sum
        bounds = [one for one in bounds if one.about_sample_mean]
    return chosen(bounds, name, [bound.method for bound in bounds])


def solved_by(
    family: Family,
    name: str | None,
    sweep: Sequence[Knowledge],
    tail: Tail,
    given: Given,
    alpha: float | None = None,
) -> Solution:
    """By a command's default bound, or those named, at each point of the sweep."""
    settings = [
        Setting(bounds_of(known, tail, family, name, alpha, of_sum=given.of_sum), swept)
        for known, swept in sweep
    ]
    return solved(settings, given, with_details=family != "compare")


def require_law_alone(known: Assumptions) -> None:
    stated = known.has_range or known.variance is not None or known.bound is not None
    require(
        known.law is None or not stated,
        "--dist fixes the range and the variance; give one kind of assumption",
    )


def compared(
    sweep: Sequence[Knowledge], tail: Tail, name: str | None, given: Given
) -> Solution:
    """Every bound, or those named, tightest first, beside the floor and the normal approximation."""
    require_law_alone(sweep[0][0])
    found = solved_by("compare", name or "all", sweep, tail, given).ranked()

    def beside(kind: type[Floor] | type[NormalApproximation]) -> Array:
        cells = [
            reference(kind.given(known, tail), found.axes, given) for known, _ in sweep
        ]
        return np.repeat(np.concatenate(cells), found.bounds_a_cell)

    floor, normal = beside(Floor), beside(NormalApproximation)
    chances = found.axes.unknown == "eps"
    if chances:  # one that underflows would be rounded up, and so be no floor
        floor = eps_from_log(floor)
        floor[(floor > 0) & (floor < MIN_EPS)] = np.nan
    details: dict[Detail, Array] = {
        "floor": floor,
        "approx_deviation": np.full(found.n.size, np.nan),
        _APPROXIMATE[found.axes.unknown]: eps_from_log(normal) if chances else normal,
    }
    return replace(found, details=details, approx_answers=normal)


def with_own_ranges(
    lows: Array, highs: Array, tail: Tail, name: str | None, given: Given
) -> Solution:
    """Hoeffding's bound with a range for each variable, and so with one n."""
    if (lows >= highs).all():  # the columns came as b, a
        lows, highs = highs, lows
    if (backwards := lows > highs).any():
        raise InputError(
            f"--ranges: data row {backwards.argmax() + 1} has its high end first; swap the two"
        )
    bound = UnequalRanges.of(lows, highs, tail)
    bounds = chosen([bound], name, [bound.method])
    return solved([Setting(bounds, {})], replace(given, sizes=floats([bound.count])))
