"""Choose the candidate with the smallest mean, and say which rivals are ruled out."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from catoni_cli.analysis.answer import Claim, bound_claim, claims_of
from catoni_cli.analysis.method_choice import always
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.ranking.candidates import Candidates
from catoni_cli.analysis.ranking.ranks import (
    MOST_MATCHED,
    Holm,
    Overlap,
    Ranks,
    ranks_by_differences,
    ranks_by_intervals,
)
from catoni_cli.analysis.ranking.standings import Standing, by_differences, by_intervals
from catoni_cli.analysis.records import intervals_of
from catoni_cli.analysis.rows.units import Units
from catoni_cli.bounds.catoni import Sharp
from catoni_cli.intervals.means.approximate import PluginCatoni
from catoni_cli.intervals.means.catoni_gaffke import CatoniGaffke
from catoni_cli.intervals.means.classical import CatoniInterval
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.means.shared import parts_of
from catoni_cli.intervals.method import Ends, IntervalMethod
from catoni_cli.intervals.registry import method_for
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.interval import Interval, Intervals
from catoni_cli.model.level import Level
from catoni_cli.model.working import Working
from catoni_cli.numerics.arrays import ULP, Array, require


class Candidate(NamedTuple):
    position: int
    mean: float
    interval: Interval
    selected: bool  # the best estimate, with no tie
    ruled_out: bool | None  # None where there is no guarantee
    excess: float  # its true mean is within this of the best one
    rank_lower: int | None  # None unless ranks were asked for
    rank_upper: int | None


@dataclass(frozen=True, eq=False)
class Selection:
    """The intervals hold together. With an eps of its own, a best candidate is not ruled out,
    and every excess holds. With ranks, every rank holds too, and no best one is ruled out."""

    method: IntervalMethod
    intervals: Intervals  # in the order given, as are the arrays
    order: Array  # best first
    tied: bool
    ruled_out: Array
    excess: Array
    rank_lower: Array | None
    rank_upper: Array | None
    maximize: bool
    paired: bool

    @property
    def candidates(self) -> list[Candidate]:
        """Best first."""
        return [self._candidate(position) for position in self.order.tolist()]

    def _candidate(self, position: int) -> Candidate:
        def own(values: Array | None) -> Any:
            return None if values is None else values.item(position)

        interval = self.intervals[position]
        return Candidate(
            position,
            interval.mean,
            interval,
            selected=position == self.order[0] and not self.tied,
            ruled_out=own(self.ruled_out) if self.method.guaranteed else None,
            excess=own(self.excess),
            rank_lower=own(self.rank_lower),
            rank_upper=own(self.rank_upper),
        )


def selection(
    candidates: Candidates, question: Question, maximize: bool, ranks: bool
) -> Selection:
    """`question` is a joint one, so that the candidates share eps."""
    units, samples = candidates.units, candidates.units.data
    (claim,) = claims_of(question, units.sampling, units.known, len(samples))
    claim = claim._replace(level=claim.level.on("both"))
    method = _method(units, claim)
    parts = parts_of(method)
    by_range = units.known.bounded and any(isinstance(part, Gaffke) for part in parts)
    paired = by_range and candidates.matched is not None
    require(
        method.guaranteed or not ranks,
        "--ranks needs a guarantee, and so an assumption: --binary, --range A:B or --sigma S",
    )
    require(
        not (ranks and paired and len(samples) > MOST_MATCHED),
        f"--ranks tests every pair, so it takes at most {MOST_MATCHED:,} matched candidates",
    )
    finding = bound_claim(always(method), units, claim, question)
    intervals = intervals_of(units, [finding], question)

    losses = _as_losses(Ends(finding.estimate, finding.lower, finding.upper), maximize)
    order = np.argsort(losses.estimate, kind="stable")
    best, second = losses.estimate[order[:2]]
    blur = 1e-12 * samples.sd.max() + 8 * ULP * abs(best)
    standing, total = by_intervals(losses), Level(claim.level.total)
    places = ranks_by_intervals(losses) if ranks else None
    if not method.guaranteed:
        standing = Standing(
            np.zeros(len(samples), dtype=bool), np.full(len(samples), np.nan)
        )
    elif paired:
        standing, places = _by_pairs(candidates, parts, losses, total, maximize, ranks)
    if places:
        standing = standing._replace(ruled_out=places.lower > 1)
        standing.excess[places.upper == 1] = 0
        working = _rank_working(len(samples), paired, total.shared(len(parts)))
        intervals = replace(intervals, workings=(*intervals.workings, working))
    return Selection(
        method,
        intervals,
        order,
        tied=bool(second - best <= blur),
        ruled_out=standing.ruled_out,
        excess=standing.excess,
        rank_lower=places.lower if places else None,
        rank_upper=places.upper if places else None,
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
    ranks: bool,
) -> tuple[Standing, Ranks | None]:
    """Gaffke's part works on differences. Any other part has only its own intervals."""
    samples, share = candidates.units.data, total.shared(len(parts))
    standings, ranges = [], []
    for part in parts:
        paired = isinstance(part, Gaffke)
        # At the level of Holm's first step, the excesses hold whenever the ranks do.
        level = share.shared(len(samples)) if paired and ranks else share
        own = losses
        if level != total:
            own = _as_losses(
                part.checked_ends(samples, level.shared(len(samples))), maximize
            )
        if paired:
            standings.append(by_differences(candidates, own, level, maximize))
        else:
            standings.append(by_intervals(own))
        if ranks:
            ranges.append(
                ranks_by_differences(candidates, share, maximize)
                if paired
                else ranks_by_intervals(own)
            )
    # Parts can disagree, by chance or by a false assumption. To claim less is always valid.
    ruled_out = np.logical_or.reduce([one.ruled_out for one in standings])
    standing = Standing(
        ruled_out & ~ruled_out.all(), np.fmin.reduce([one.excess for one in standings])
    )
    if not ranks:
        return standing, None
    lowers, uppers = np.swapaxes(ranges, 0, 1)
    met = Ranks(lowers.max(axis=0), uppers.min(axis=0))
    if (met.lower > met.upper).any() or met.lower.min() > 1:
        return standing, Ranks(lowers.min(axis=0), uppers.max(axis=0))
    return standing, met


def _rank_working(count: int, paired: bool, level: Level) -> Working:
    if paired:
        return Working(Holm(), {"P": count * (count - 1), "eps": level.eps})
    return Working(Overlap(), {"K": count})


def _method(units: Units[Samples], claim: Claim) -> IntervalMethod:
    known, samples, level = units.known, units.data, claim.level
    method = method_for(claim.quantity, units.sampling, known, [samples.n.min()], level)
    assert isinstance(method, IntervalMethod)
    if isinstance(method, CatoniGaffke):
        return CatoniInterval(known, Sharp(variance=method.variance))
    if isinstance(method, PluginCatoni):
        # One alpha for all, or the candidates would be judged by different rules.
        alpha = np.sqrt(2 * level.log / samples.n.min()) / (samples.sd.max() or 1.0)
        return PluginCatoni(known, float(alpha))
    return method
