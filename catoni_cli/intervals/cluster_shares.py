"""A quantile of rows that come in clusters, from each cluster's share of rows beyond a value."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np

from catoni_cli.intervals.clustered import ClusteredSamples, Cuts
from catoni_cli.intervals.gaffke import Gaffke
from catoni_cli.intervals.inversion import SOURCE, level_of
from catoni_cli.intervals.method import EndFamily, Ends, Method
from catoni_cli.intervals.quantile import OfQuantile
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.working import DERIVED, Working
from catoni_cli.numerics.arrays import Array, floats
from catoni_cli.numerics.exponential_sums import log_chance_negative

_MOST_TESTED_DIRECTLY = 1000  # clusters; more have their shares condensed first
_ARC_SLACK = 0.01  # of a rank's standard error: how far out an arc's end may be left
_ROUNDING = 1e-13  # of a sum of shares


@dataclass(frozen=True, eq=False)
class ClusterShares(OfQuantile, Method[ClusteredSamples]):
    """With one row in each cluster, this is `order-statistics`."""

    known: Assumptions
    q: float

    method = "cluster-shares"
    adapts = False
    idea = (
        "A value is above the true quantile if, on average, more than a share q of a "
        "cluster's rows lie at or below it, so test that average."
    )
    statement = (
        "with S_i(x) the share of cluster i's rows that are at most x, the upper end is the "
        "least value x with P(sum D_i S_i(x) <= {q}) <= exp(-{L}), for {n} + 1 random "
        "weights D that are uniform on the simplex; the lower end mirrors it, with 1 - {q}"
    )
    source = f"{DERIVED}. It rests on {SOURCE}"

    @property
    def assumes(self) -> str:
        words = f", with {self.known.range_words()}" if self.known.has_range else ""
        return (
            f"independent, identically distributed clusters{words}; "
            "the quantile is that of a random row of a random cluster"
        )

    def workings_for(self, data: ClusteredSamples, level: Level) -> list[Working]:
        return [Working(self, {"n": data.n[0], "q": self.q, "L": level.log})]

    def checked_ends(self, data: ClusteredSamples, level: Level) -> Ends:
        every, levels = np.arange(len(data)), np.full(len(data), level.log)
        lower, upper = (
            self._ends(data, sign, level)(every, levels) for sign in (1, -1)
        )
        notes = self.notes_on_lacking(lower, upper, level, "clusters")
        ends = np.clip([lower, upper], self.known.low, self.known.high)
        lower, upper = np.where(np.isinf(ends), np.nan, ends)
        estimate = self.centre(data.low)
        if data.filled:
            estimate += (self.centre(data.high) - estimate) / 2
        return Ends(np.fmin(np.fmax(estimate, lower), upper), lower, upper, notes)

    def centre(self, samples: ClusteredSamples) -> Array:
        """The least value at which the clusters' shares average q."""
        cuts = samples.cuts

        def reaches_q(members: Array, rows: Array) -> Array:
            totals = cuts.of_shares(partial(np.nansum, axis=1), members, rows, -1)
            return np.asarray(totals >= self.q * samples.n[members] * (1 - _ROUNDING))

        every = np.arange(len(samples))
        return cuts.value_at(every, _fewest(reaches_q, cuts.rows, 1), -1)

    def end_family(
        self, samples: ClusteredSamples, sign: int, level: Level
    ) -> EndFamily:
        ends = self._ends(samples, sign, level, _ARC_SLACK)
        return lambda members, scores: sign * ends(members, level_of(scores))

    def _ends(
        self, samples: ClusteredSamples, sign: int, level: Level, slack: float = 0
    ) -> Callable[[Array, Array], Array]:
        """From samples' places and levels L, to their lower ends (sign 1) or upper ones."""
        cuts = (samples.low if sign > 0 else samples.high).cuts
        log_p_values = _remembered(cuts, sign, self._share(sign), level)
        steps = np.maximum(slack * np.sqrt(cuts.rows * self.q * (1 - self.q)), 1)

        def ends(members: Array, levels: Array) -> Array:
            def rejects(at: Array, rows: Array) -> Array:
                return np.asarray(log_p_values(members[at], rows) <= -levels[at])

            rows = _fewest(rejects, cuts.rows[members], steps[members])
            return cuts.value_at(members, rows, sign)

        return ends

    def _share(self, sign: int) -> float:
        """The most that lies strictly above the quantile (sign 1), or strictly below."""
        return float(1 - Fraction(repr(self.q))) if sign > 0 else self.q

    def size_to_decide(
        self, data: ClusteredSamples, ends: Ends, gate: Gate, level: Level
    ) -> Array:
        """That is a question about the mean of the shares on the threshold's side."""
        gaffke, sizes = Gaffke(Assumptions(low=0, high=1)), []
        for threshold, sign in (gate.at_least, 1), (gate.at_most, -1):
            if threshold is not None:
                shares = data.shares_beyond(threshold, sign)
                own = gaffke.checked_ends(shares, level)
                needed = Gate(at_least=self._share(sign))
                sizes.append(gaffke.size_to_decide(shares, own, needed, level))
        return floats(np.max(sizes, axis=0))


def _fewest(
    suffice: Callable[[Array, Array], Array], most: Array, step: Array | int
) -> Array:
    """For each search, a number of rows that suffices, within `step` of the least; or most + 1."""
    low, high = np.zeros_like(most), most + 1
    while (at := np.flatnonzero(high - low > np.where(high > most, 1, step))).size:
        middle = (low[at] + high[at]) // 2
        enough = suffice(at, middle)
        high[at[enough]], low[at[~enough]] = middle[enough], middle[~enough]
    return np.asarray(high)


def _remembered(
    cuts: Cuts, sign: int, mean: float, level: Level
) -> Callable[[Array, Array], Array]:
    """Gaffke's log p-values at cuts, against this mean. Searches at many levels share most."""
    seen: dict[tuple[int, int], float] = {}

    def tested(shares: Array) -> Array:
        if shares.shape[1] <= _MOST_TESTED_DIRECTLY:
            return _log_p_values(shares, None, mean)
        # The far end of an arc is at most a few times as deep as its level.
        atoms = (
            Samples(own[~np.isnan(own)])[0].atoms(level.log + 10) for own in shares
        )
        return np.concatenate([_log_p_values(x[None], k, mean) for x, k in atoms])

    def log_p_values(members: Array, rows: Array) -> Array:
        asked = list(zip(members.tolist(), rows.tolist(), strict=True))
        if new := sorted(set(asked) - seen.keys()):
            members, rows = np.array(new).T
            found = cuts.of_shares(tested, members, rows, sign)
            seen.update(zip(new, found.tolist(), strict=True))
        return floats([seen[one] for one in asked])

    return log_p_values


def _log_p_values(shares: Array, counts: Array | None, mean: float) -> Array:
    terms = np.column_stack([np.nan_to_num(shares - mean), np.full(len(shares), -mean)])
    return log_chance_negative(
        terms, None if counts is None else np.r_[counts, 1][None]
    )
