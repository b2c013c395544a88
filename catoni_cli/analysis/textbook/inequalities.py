"""Which inequalities answer each question about parameters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from catoni_cli.analysis.textbook.by_name import chosen
from catoni_cli.analysis.textbook.solving import (
    Given,
    Setting,
    Solution,
    reference,
    solved,
)
from catoni_cli.bounds import FixedScale, UnequalRanges, allowed_bounds
from catoni_cli.bounds.inequality import Inequality, Tail
from catoni_cli.bounds.references import Floor, NormalApproximation
from catoni_cli.errors import InputError
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Detail, Family, Swept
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
Knowledge = tuple[Assumptions, tuple[tuple[Swept, float], ...]]


def bounds_of(
    known: Assumptions,
    tail: Tail,
    family: Family,
    name: str | None,
    alpha: float | None = None,
) -> list[Inequality]:
    bounds = allowed_bounds(known, tail, None if family == "compare" else family)
    if not bounds:
        raise InputError(f"{family} needs {_NEEDS[family]}")
    if alpha is not None and (variance := known.implied_variance) is not None:
        return [FixedScale(variance=variance, scale=alpha, tail=tail)]
    return chosen(bounds, name, [bound.method for bound in bounds])


def compared(sweep: Sequence[Knowledge], tail: Tail, given: Given) -> Solution:
    """Every bound, tightest first, beside the floor and the normal approximation."""
    for known, _ in sweep:
        stated = (
            known.has_range or known.variance is not None or known.bound is not None
        )
        require(
            known.law is None or not stated,
            "--dist fixes the range and the variance; drop them",
        )

    def candidates(known: Assumptions) -> list[Inequality]:
        """n times Catoni's estimate is no sum."""
        bounds = bounds_of(known, tail, "compare", "all")
        return [one for one in bounds if one.about_sample_mean or not given.of_sum]

    settings = [Setting(candidates(known), swept) for known, swept in sweep]
    found = solved(settings, given, with_details=False).ranked()

    def beside(kind: type[Floor] | type[NormalApproximation]) -> Array:
        cells = [
            reference(kind.given(known, tail), found.axes, given) for known, _ in sweep
        ]
        return np.repeat(np.concatenate(cells), found.bounds_a_cell)

    details: dict[Detail, Array] = {
        "floor": beside(Floor),
        "approx_deviation": np.full(found.n.size, np.nan),
        _APPROXIMATE[found.axes.unknown]: beside(NormalApproximation),
    }
    return replace(found, details=details)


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
    return solved([Setting(bounds)], replace(given, sizes=floats([bound.count])))
