"""Choose the column with the smallest expected loss, and say which rivals are ruled out."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.bounds import Assumptions, Sharp
from catoni_cli.errors import DEFAULT_EPS
from catoni_cli.intervals.approximate import PluginCatoni
from catoni_cli.intervals.catoni import CatoniInterval
from catoni_cli.intervals.choice import tightest
from catoni_cli.intervals.gaffke import CatoniGaffke
from catoni_cli.intervals.method import Interval, IntervalMethod, Level
from catoni_cli.intervals.sample import Sample
from catoni_cli.numerics.arrays import ULP, floats, require


class Candidate(NamedTuple):
    position: int
    mean: float
    interval: Interval
    selected: bool  # the best estimate, with no tie
    ruled_out: bool | None  # None where there is no guarantee
    excess: float  # its true mean is within this of the best one


class Selection(NamedTuple):
    method: IntervalMethod
    candidates: list[Candidate]  # best first


def select(
    columns: Sequence[ArrayLike],
    known: Assumptions,
    eps: float = DEFAULT_EPS,
    *,
    maximize: bool = False,
) -> Selection:
    """With probability at least 1 - eps, every interval, `ruled_out` and `excess` holds at once."""
    samples = [Sample(column) for column in columns]
    require(len(samples) > 1, "a selection needs at least two columns")
    require(
        len({sample.n for sample in samples}) == 1, "the columns must be of one length"
    )
    level = Level(eps / len(samples), 2)
    method = _method(known, samples, level)
    intervals = method.intervals(samples, level)

    sign = -1 if maximize else 1
    estimates, lowers, uppers = sign * floats([found[:3] for found in intervals]).T
    best_case, worst_case = (uppers, lowers) if maximize else (lowers, uppers)
    best_case = np.nan_to_num(best_case, nan=-np.inf)
    order = np.argsort(estimates, kind="stable")
    blur = 1e-12 * max(sample.sd for sample in samples) + 8 * ULP * abs(
        estimates[order[0]]
    )
    tied = estimates[order[1]] - estimates[order[0]] <= blur
    first, second = np.argsort(best_case)[:2]
    ceiling = np.nan_to_num(worst_case, nan=np.inf).min()
    candidates = []
    for index in order.tolist():
        gap = worst_case[index] - best_case[second if index == first else first]
        candidates.append(
            Candidate(
                index,
                samples[index].mean,
                intervals[index],
                selected=bool(index == order[0] and not tied),
                ruled_out=bool(best_case[index] > ceiling)
                if method.guaranteed
                else None,
                excess=max(float(gap), 0.0) * (1 + 2 * ULP)
                if math.isfinite(gap)
                else math.nan,
            )
        )
    return Selection(method, candidates)


def _method(known: Assumptions, samples: list[Sample], level: Level) -> IntervalMethod:
    kind = tightest(known, samples[0].n, level)
    if kind is CatoniGaffke and known.variance is not None:
        return CatoniInterval(known, Sharp(variance=known.variance))
    if (
        kind is PluginCatoni
    ):  # one alpha for all, or the columns would be judged by different rules
        widest = max(sample.sd for sample in samples) or 1.0
        return PluginCatoni(known, math.sqrt(2 * level.log / samples[0].n) / widest)
    return kind(known)
