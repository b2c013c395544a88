"""Choose the candidate with the best mean, and say which of its rivals are ruled out.

This is the calculation behind `catoni fit select`. Each of the K candidates gets a
confidence interval at eps/K (a Bonferroni correction), where eps is the chance of being
wrong. Candidates with bounded values on the same rows are also compared by their
row-by-row differences. See "fit select", under "Selecting and ranking" in docs/theorems/ranking.md.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from catoni_cli.analysis.answer import Claim, bound_claim, make_claims
from catoni_cli.analysis.method_choice import fixed_picker
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.ranking.candidates import Candidates
from catoni_cli.analysis.ranking.ranks import (
    MAX_PAIRED_CANDIDATES,
    Holm,
    Overlap,
    RankLimits,
    ranks_by_differences,
    ranks_by_intervals,
)
from catoni_cli.analysis.ranking.standings import (
    Standings,
    standings_by_differences,
    standings_by_intervals,
)
from catoni_cli.analysis.records import build_intervals
from catoni_cli.analysis.rows.designs.labelled_samples import LabelledSamples
from catoni_cli.bounds.catoni import Sharp
from catoni_cli.intervals.means.approximate import PluginCatoni, RobustCatoni
from catoni_cli.intervals.means.catoni_gaffke import CatoniGaffke
from catoni_cli.intervals.means.classical import CatoniInterval
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.means.intersection import component_methods
from catoni_cli.intervals.method import ConfidenceLimits, IntervalMethod
from catoni_cli.intervals.registry import method_for
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.applied_theorem import AppliedTheorem
from catoni_cli.model.interval import Interval, Intervals
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import ULP, Array, require


class Candidate(NamedTuple):
    """The result for one candidate of a `Selection`."""

    position: int  # in the order given, from 0
    mean: float  # of its sample
    interval: Interval
    selected: bool  # it has the best estimate, with no tie
    ruled_out: bool | None  # shown not to be the best; None where there is no guarantee
    excess: float  # its true mean is within this of the best true mean
    rank_lower: int | None  # 1 is best; None unless ranks were asked for
    rank_upper: int | None


@dataclass(frozen=True, eq=False)
class Selection:
    """The comparison of several candidates' means. `candidates` lists them, best first.

    With probability at least 1 - eps, all the intervals hold. Separately, with probability
    at least 1 - eps, a best candidate is not ruled out and every excess holds. With ranks,
    that second event also has every rank hold, and no best candidate ruled out.

    Attributes:
        method: the method of the confidence intervals.
        intervals: one for each candidate, in the order given.
        order: the candidates' positions, best estimate first.
        tied: whether the two best estimates are equal, to within numerical error.
        ruled_out, excess, rank_lower, rank_upper: as in `Candidate`, in the order given.
        maximize: whether a larger mean is better.
        paired: whether the candidates were compared by their row-by-row differences.
    """

    method: IntervalMethod
    intervals: Intervals
    order: Array
    tied: bool
    ruled_out: Array
    excess: Array
    rank_lower: Array | None
    rank_upper: Array | None
    maximize: bool
    paired: bool

    @property
    def candidates(self) -> list[Candidate]:
        """The result for each candidate, best estimate first."""
        return [self._candidate_at(position) for position in self.order.tolist()]

    def _candidate_at(self, position: int) -> Candidate:
        def entry(values: Array | None) -> Any:
            return None if values is None else values.item(position)

        interval = self.intervals[position]
        return Candidate(
            position,
            interval.mean,
            interval,
            selected=position == self.order[0] and not self.tied,
            ruled_out=entry(self.ruled_out) if self.method.guaranteed else None,
            excess=entry(self.excess),
            rank_lower=entry(self.rank_lower),
            rank_upper=entry(self.rank_upper),
        )


def select_best(
    candidates: Candidates, question: Question, maximize: bool, with_ranks: bool
) -> Selection:
    """Compare the candidates' means. The smallest is best, or with `maximize`, the largest.

    `question` must be a joint one, so that eps is divided among the candidates.
    `with_ranks` adds a confidence interval for each candidate's rank.
    """
    labelled, samples = candidates.samples, candidates.samples.data
    count = len(samples)
    (claim,) = make_claims(question, labelled.sampling, labelled.assumptions, count)
    claim = claim._replace(level=claim.level.on_side("both"))
    method = _method_for_all(labelled, claim)
    # Under several assumptions, the method is an intersection of one component for each.
    components = component_methods(method)
    has_gaffke = any(isinstance(component, Gaffke) for component in components)
    paired = (
        labelled.assumptions.bounded and has_gaffke and candidates.matched is not None
    )
    require(
        method.guaranteed or not with_ranks,
        "--ranks needs a guarantee, and so an assumption: --binary, --range A:B or --sigma S",
    )
    require(
        not (with_ranks and paired and count > MAX_PAIRED_CANDIDATES),
        f"--ranks tests every pair, so it takes at most {MAX_PAIRED_CANDIDATES:,} matched candidates",
    )
    finding = bound_claim(fixed_picker(method), labelled, claim, question)
    intervals = build_intervals(labelled, [finding], question)
    losses = _as_losses(
        ConfidenceLimits(finding.estimate, finding.lower, finding.upper), maximize
    )

    whole_level = Level(claim.level.total)
    if not method.guaranteed:
        standings = Standings(np.zeros(count, dtype=bool), np.full(count, np.nan))
        ranks = None
    elif paired:
        standings, ranks = _compare_paired(
            candidates, components, losses, whole_level, maximize, with_ranks
        )
    else:
        standings = standings_by_intervals(losses)
        ranks = ranks_by_intervals(losses) if with_ranks else None
    if ranks is not None:
        # Agree with the ranks: rule out just what cannot be first, and a sure first has no excess.
        standings = standings._replace(ruled_out=ranks.lower > 1)
        standings.excess[ranks.upper == 1] = 0
        theorem = _rank_theorem(count, paired, whole_level.split_among(len(components)))
        intervals = replace(intervals, workings=(*intervals.workings, theorem))

    order = np.argsort(losses.estimate, kind="stable")
    best, second_best = losses.estimate[order[:2]]
    # The same values in another order can give a slightly different estimate.
    tie_tolerance = 1e-12 * samples.sd.max() + 8 * ULP * abs(best)
    return Selection(
        method,
        intervals,
        order,
        tied=bool(second_best - best <= tie_tolerance),
        ruled_out=standings.ruled_out,
        excess=standings.excess,
        rank_lower=None if ranks is None else ranks.lower,
        rank_upper=None if ranks is None else ranks.upper,
        maximize=maximize,
        paired=paired,
    )


def _method_for_all(labelled: LabelledSamples[Samples], claim: Claim) -> IntervalMethod:
    """Choose the one interval method by which every candidate is judged."""
    assumptions, samples, level = labelled.assumptions, labelled.data, claim.level
    smallest_n = samples.n.min()
    method = method_for(
        claim.quantity, labelled.sampling, assumptions, [smallest_n], level
    )
    assert isinstance(method, IntervalMethod)
    if isinstance(method, CatoniGaffke):
        return CatoniInterval(assumptions, Sharp(variance=method.variance))
    if isinstance(method, PluginCatoni):
        # Alpha is the scale of Catoni's estimator. It is the same for all, or the candidates
        # would be judged by different rules.
        alpha = np.sqrt(2 * level.log / smallest_n) / (samples.sd.max() or 1.0)
        return RobustCatoni(assumptions, float(alpha))
    return method


def _as_losses(limits: ConfidenceLimits, maximize: bool) -> ConfidenceLimits:
    """Negate the estimates and confidence limits of scores, so that smaller is always better."""
    return (
        ConfidenceLimits(-limits.estimate, -limits.upper, -limits.lower)
        if maximize
        else limits
    )


def _compare_paired(
    candidates: Candidates,
    components: tuple[IntervalMethod, ...],
    losses: ConfidenceLimits,
    whole_level: Level,
    maximize: bool,
    with_ranks: bool,
) -> tuple[Standings, RankLimits | None]:
    """Compare candidates on the same rows by each component of the method, and combine those.

    The components get equal parts of eps. Gaffke's works on the row-by-row differences, and
    any other has only its separate intervals. `losses` are the whole method's intervals.
    """
    samples = candidates.samples.data
    component_level = whole_level.split_among(len(components))
    standings: list[Standings] = []
    ranks: list[RankLimits] = []

    def losses_by(component: IntervalMethod, level: Level) -> ConfidenceLimits:
        if level == whole_level:  # the only component, at the level already computed
            return losses
        limits = component.compute_limits(samples, level.split_among(len(samples)))
        return _as_losses(limits, maximize)

    for component in components:
        if isinstance(component, Gaffke):
            # At the level of Holm's first step, the excesses hold whenever the ranks do.
            level = (
                component_level.split_among(len(samples))
                if with_ranks
                else component_level
            )
            limits = losses_by(component, level)
            standings.append(
                standings_by_differences(candidates, limits, level, maximize)
            )
            if with_ranks:
                ranks.append(
                    ranks_by_differences(candidates, component_level, maximize)
                )
        else:
            limits = losses_by(component, component_level)
            standings.append(standings_by_intervals(limits))
            if with_ranks:
                ranks.append(ranks_by_intervals(limits))
    return _combine_standings(standings), _combine_ranks(ranks) if with_ranks else None


def _combine_standings(by_component: list[Standings]) -> Standings:
    """Rule out what any component does, and take each candidate's smallest excess."""
    ruled_out = np.logical_or.reduce(
        [standings.ruled_out for standings in by_component]
    )
    excess = np.fmin.reduce([standings.excess for standings in by_component])
    # By chance or by a false assumption, the components can rule out everyone between them.
    # Then none is ruled out, since to claim less is always valid.
    return Standings(ruled_out & ~ruled_out.all(), excess)


def _combine_ranks(by_component: list[RankLimits]) -> RankLimits:
    """Intersect the components' intervals of ranks; or if they contradict, span them all."""
    lowers, uppers = np.swapaxes(by_component, 0, 1)  # each is (components, candidates)
    intersection = RankLimits(lowers.max(axis=0), uppers.min(axis=0))
    has_empty_interval = (intersection.lower > intersection.upper).any()
    nobody_can_be_first = intersection.lower.min() > 1
    if has_empty_interval or nobody_can_be_first:
        return RankLimits(lowers.min(axis=0), uppers.max(axis=0))
    return intersection


def _rank_theorem(count: int, paired: bool, level: Level) -> AppliedTheorem:
    """Return what --explain shows about the ranks of `count` candidates."""
    if paired:
        return AppliedTheorem(Holm(), {"P": count * (count - 1), "eps": level.eps})
    return AppliedTheorem(Overlap(), {"K": count})
