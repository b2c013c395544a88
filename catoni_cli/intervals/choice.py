"""Which interval to use. The choice sees n, eps and the assumptions, and never the data."""

import math
from collections.abc import Sequence

from numpy.typing import ArrayLike

from catoni_cli.bounds import Assumptions, Inequality, allowed_bounds
from catoni_cli.bounds.catoni import CatoniBound
from catoni_cli.errors import DEFAULT_EPS
from catoni_cli.intervals.approximate import PluginCatoni
from catoni_cli.intervals.catoni import CatoniInterval, MomentInterval
from catoni_cli.intervals.classical import (
    ChernoffKl,
    EmpiricalBernstein,
    FromInequality,
)
from catoni_cli.intervals.gaffke import CatoniGaffke, Gaffke
from catoni_cli.intervals.kurtosis import KurtosisInterval
from catoni_cli.intervals.method import Interval, IntervalMethod, Level, Side
from catoni_cli.intervals.sample import Sample


def tightest(known: Assumptions, n: int, level: Level) -> type[IntervalMethod]:
    if known.bounded and (
        known.variance is None
        or known.width * level.log <= math.sqrt(known.variance * n)
    ):
        return Gaffke
    if known.variance is not None:
        return CatoniGaffke
    if known.moment is not None:
        return MomentInterval
    if known.kurtosis is not None:
        return KurtosisInterval
    return Gaffke if known.has_range else PluginCatoni


def mean_interval(
    values: ArrayLike | Sample,
    known: Assumptions,
    eps: float = DEFAULT_EPS,
    side: Side = "both",
) -> Interval:
    """The tightest interval for the mean that the assumptions allow."""
    sample = values if isinstance(values, Sample) else Sample(values)
    kind = tightest(known, sample.n, Level(eps, 2 if side == "both" else 1))
    return kind(known).interval(sample, eps, side)


def from_bounds(
    known: Assumptions, bounds: Sequence[Inequality]
) -> list[IntervalMethod]:
    return [
        CatoniInterval(known, bound)
        if isinstance(bound, CatoniBound)
        else FromInequality(known, bound)
        for bound in bounds
    ]


def allowed_methods(known: Assumptions) -> list[IntervalMethod]:
    """Every interval with a guarantee under the assumptions."""
    kinds: list[tuple[type[IntervalMethod], bool]] = [
        (Gaffke, known.has_range),
        (CatoniGaffke, known.variance is not None),
        (MomentInterval, known.moment is not None),
        (KurtosisInterval, known.kurtosis is not None),
        (ChernoffKl, known.bounded),
        (EmpiricalBernstein, known.bounded),
    ]
    # For a sample, the variance that a range implies never counts as a stated one.
    bounds = allowed_bounds(
        known, family="hoeffding" if known.variance is None else None
    )
    return [kind(known) for kind, allowed in kinds if allowed] + from_bounds(
        known, bounds
    )
