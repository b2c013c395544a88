"""Choose the candidate with the smallest mean, and say which rivals are ruled out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from catoni_cli.analysis.assembly import Case, assembled
from catoni_cli.analysis.candidates import Candidates, candidates_of
from catoni_cli.analysis.observations import as_observations
from catoni_cli.analysis.one_sample import heads_of
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.standings import Standing, by_differences, by_intervals
from catoni_cli.bounds import Sharp
from catoni_cli.intervals.approximate import PluginCatoni
from catoni_cli.intervals.catoni import CatoniInterval
from catoni_cli.intervals.catoni_gaffke import CatoniGaffke
from catoni_cli.intervals.gaffke import Gaffke
from catoni_cli.intervals.method import Ends, IntervalMethod
from catoni_cli.intervals.registry import tightest
from catoni_cli.intervals.sample import Samples
from catoni_cli.intervals.shared import parts_of
from catoni_cli.model.assumptions import NOTHING_KNOWN, Assumptions
from catoni_cli.model.interval import Interval, Intervals
from catoni_cli.model.level import Level
from catoni_cli.model.limits import DEFAULT_EPS
from catoni_cli.numerics.arrays import ULP, Array


class Candidate(NamedTuple):
    position: int
    mean: float
    interval: Interval
    selected: bool  # the best estimate, with no tie
    ruled_out: bool | None  # None where there is no guarantee
    excess: float  # its true mean is within this of the best one


@dataclass(frozen=True, eq=False)
class Selection:
    """The intervals hold together. With an eps of its own, a best candidate is not ruled out,
    and every excess holds."""

    method: IntervalMethod
    intervals: Intervals  # in the order given, as are the arrays
    order: Array  # best first
    tied: bool
    ruled_out: Array
    excess: Array
    maximize: bool
    paired: bool

    @property
    def candidates(self) -> list[Candidate]:
        """Best first."""
        return list(self._candidates())

    def _candidates(self) -> Iterator[Candidate]:
        for position in self.order.tolist():
            interval = self.intervals[position]
            yield Candidate(
                position,
                interval.mean,
                interval,
                selected=position == self.order[0] and not self.tied,
                ruled_out=bool(self.ruled_out[position])
                if self.method.guaranteed
                else None,
                excess=self.excess.item(position),
            )

    def __iter__(self) -> Iterator[Any]:
        return iter((self.method, self.candidates))


def select(
    columns: Any,
    known: Assumptions = NOTHING_KNOWN,
    eps: float = DEFAULT_EPS,
    *,
    maximize: bool = False,
) -> Selection:
    """Which candidate has the smallest true mean, and which are ruled out.

    With probability at least 1 - eps all the intervals hold. With probability at least
    1 - eps, a best candidate is not ruled out and each is within its `excess` of the best.
    The result's `candidates` are best first.

    Args:
        columns: a list with an array for each candidate; or a DataFrame, a dict, a 2-D
            array with a row for each observation, or `Observations`.
        known: the `Assumptions`, for each candidate's values.
        maximize: the values are scores, so choose the largest mean.
    """
    if isinstance(columns, Sequence):
        columns = {str(position): column for position, column in enumerate(columns, 1)}
    rows = as_observations(columns)
    question = Question(known=known, eps=(eps,), joint=True)
    return selection(
        candidates_of(rows.source(known), rows.shaping, question), question, maximize
    )


def selection(candidates: Candidates, question: Question, maximize: bool) -> Selection:
    found, total = candidates.samples, Level(question.eps[0])
    samples = found.samples
    level = total.shared(len(samples))
    method = _method(found.known, samples, level)
    ends, case = method.checked_ends(samples, level), Case(len(samples), total.eps)
    case.guaranteed, case.workings = (
        method.guaranteed,
        method.workings_for(samples, level),
    )
    case.fill(np.arange(len(samples)), method.method, method.assumes, ends)
    intervals = assembled(
        heads_of(found), [case], replace(question, joint=True), "both"
    )

    losses = _as_losses(ends, maximize)
    order = np.argsort(losses.estimate, kind="stable")
    best, second = losses.estimate[order[:2]]
    blur = 1e-12 * samples.sd.max() + 8 * ULP * abs(best)
    parts = parts_of(method)
    by_range = found.known.bounded and any(isinstance(part, Gaffke) for part in parts)
    paired = by_range and candidates.matched is not None
    standing = by_intervals(losses)
    if not method.guaranteed:
        standing = Standing(
            np.zeros(len(samples), dtype=bool), np.full(len(samples), np.nan)
        )
    elif paired:
        standing = _by_pairs(candidates, parts, losses, total, maximize)
    return Selection(
        method,
        intervals,
        order,
        tied=bool(second - best <= blur),
        ruled_out=standing.ruled_out,
        excess=standing.excess,
        maximize=maximize,
        paired=paired,
    )


def _as_losses(ends: Ends, maximize: bool) -> Ends:
    return Ends(-ends.estimate, -ends.upper, -ends.lower) if maximize else ends


def _by_pairs(
    candidates: Candidates,
    parts: tuple[IntervalMethod, ...],
    losses: Ends,
    total: Level,
    maximize: bool,
) -> Standing:
    """Gaffke's part works on differences. Any other part has only its own intervals."""
    samples, share = candidates.samples.samples, total.shared(len(parts))
    standings = []
    for part in parts:
        own = losses
        if len(parts) > 1:
            own = _as_losses(
                part.checked_ends(samples, share.shared(len(samples))), maximize
            )
        if isinstance(part, Gaffke):
            standings.append(by_differences(candidates, own, share, maximize))
        else:
            standings.append(by_intervals(own))
    return Standing(
        np.logical_or.reduce([one.ruled_out for one in standings]),
        np.fmin.reduce([one.excess for one in standings]),
    )


def _method(known: Assumptions, samples: Samples, level: Level) -> IntervalMethod:
    method = tightest(known, float(samples.n.min()), level)
    if isinstance(method, CatoniGaffke):
        return CatoniInterval(known, Sharp(variance=method.variance))
    if isinstance(method, PluginCatoni):
        # One alpha for all, or the candidates would be judged by different rules.
        alpha = np.sqrt(2 * level.log / samples.n.min()) / (samples.sd.max() or 1.0)
        return PluginCatoni(known, float(alpha))
    return method
