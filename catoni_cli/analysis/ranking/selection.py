"""Choose the candidate with the smallest mean, and say which rivals are ruled out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.answer import Claim, claims_of, found_by
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.ranking.candidates import Candidates
from catoni_cli.analysis.ranking.standings import Standing, by_differences, by_intervals
from catoni_cli.analysis.records import intervals_of
from catoni_cli.analysis.rows.units import Units
from catoni_cli.bounds import Sharp
from catoni_cli.intervals.approximate import PluginCatoni
from catoni_cli.intervals.catoni_gaffke import CatoniGaffke
from catoni_cli.intervals.classical import CatoniInterval
from catoni_cli.intervals.gaffke import Gaffke
from catoni_cli.intervals.method import Ends, IntervalMethod
from catoni_cli.intervals.registry import method_for
from catoni_cli.intervals.sample import Samples
from catoni_cli.intervals.shared import parts_of
from catoni_cli.model.interval import Interval, Intervals
from catoni_cli.model.level import Level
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


def selection(candidates: Candidates, question: Question, maximize: bool) -> Selection:
    """`question` is a joint one, so that the candidates share eps."""
    units, samples = candidates.units, candidates.units.data
    (claim,) = claims_of(question, units.sampling, units.known, len(samples))
    claim = claim._replace(level=claim.level.on("both"))
    method = _method(units, claim)
    finding = found_by([(method, np.arange(len(samples)))], units, claim, question)
    intervals = intervals_of(units, [finding], question)

    losses = _as_losses(Ends(finding.estimate, finding.lower, finding.upper), maximize)
    order = np.argsort(losses.estimate, kind="stable")
    best, second = losses.estimate[order[:2]]
    blur = 1e-12 * samples.sd.max() + 8 * ULP * abs(best)
    parts = parts_of(method)
    by_range = units.known.bounded and any(isinstance(part, Gaffke) for part in parts)
    paired = by_range and candidates.matched is not None
    standing = by_intervals(losses)
    if not method.guaranteed:
        standing = Standing(
            np.zeros(len(samples), dtype=bool), np.full(len(samples), np.nan)
        )
    elif paired:
        total = Level(claim.level.total)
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
    samples, share = candidates.units.data, total.shared(len(parts))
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
