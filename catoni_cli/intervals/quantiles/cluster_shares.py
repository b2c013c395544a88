"""A quantile of rows that come in clusters, from each cluster's share of rows beyond a value."""

from dataclasses import dataclass

import numpy as np

from catoni_cli.intervals.inversion import SOURCE
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.method import ArmMethod, EndFamily, Ends
from catoni_cli.intervals.quantiles.clustered import ClusteredSamples
from catoni_cli.intervals.quantiles.cuts import ShareTests
from catoni_cli.intervals.quantiles.quantile import OfQuantile
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.working import DERIVED, Working
from catoni_cli.numerics.arrays import ULP, Array, floats
from catoni_cli.numerics.decimals import complement
from catoni_cli.numerics.normal import level_of

_SCORE_SLACK = 0.005  # how much deeper than asked an end on an arc may be


@dataclass(frozen=True, eq=False)
class ClusterShares(OfQuantile, ArmMethod[ClusteredSamples]):
    """With one row in each cluster, this is `order-statistics`."""

    q: float

    method = "cluster-shares"
    units = "clusters"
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
        words = (
            f" of values, {self.known.range_words()}" if self.known.has_range else ""
        )
        return (
            f"independent, identically distributed clusters{words}; "
            "the quantile is that of a random row of a random cluster"
        )

    def workings_for(self, data: ClusteredSamples, level: Level) -> list[Working]:
        return [Working(self, {"n": data.n[0], "q": self.q, "L": level.log})]

    def checked_ends(self, data: ClusteredSamples, level: Level) -> Ends:
        every, levels = np.arange(len(data)), np.full(len(data), level.log)
        lower, upper = (
            self._tests(data, sign, level).ends(every, levels) for sign in (1, -1)
        )
        notes = self.too_few(data.n, level)
        ends = np.clip([lower, upper], self.known.low, self.known.high)
        lower, upper = np.where(np.isinf(ends), np.nan, ends)
        estimate = self.centre(data.low)
        if data.filled:
            estimate += (self.centre(data.high) - estimate) / 2
        return Ends(np.fmin(np.fmax(estimate, lower), upper), lower, upper, notes)

    def centre(self, samples: ClusteredSamples) -> Array:
        """The least value at which the clusters' shares average q."""
        cuts, every = samples.cuts, np.arange(len(samples))
        totals = self.q * samples.n * (1 - ULP * (cuts.rows + 2))  # less their rounding
        return cuts.value_at(every, cuts.reaching(every, totals, -1), -1)

    def end_family(
        self, samples: ClusteredSamples, sign: int, level: Level
    ) -> EndFamily:
        tests = self._tests(samples, sign, level)

        def ends(members: Array, scores: Array) -> Array:
            levels, deepest = level_of(scores), level_of(scores + _SCORE_SLACK)
            return sign * tests.ends(members, levels, deepest - levels)

        return ends

    def _tests(self, samples: ClusteredSamples, sign: int, level: Level) -> ShareTests:
        """Those that give the lower ends (sign 1), or the upper."""
        cuts = (samples.low if sign > 0 else samples.high).cuts
        return ShareTests(cuts, sign, self._share(sign), level)

    def _share(self, sign: int) -> float:
        """The most that lies strictly above the quantile (sign 1), or strictly below."""
        return complement(self.q) if sign > 0 else self.q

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
