"""The confidence interval for a quantile of rows that come in clusters, such as requests by user.

Rows in one cluster may be dependent, so the independent units are the n clusters. For a value x,
let S_i(x) be the proportion of cluster i's rows that are at most x. If Gaffke's test shows that the
mean of the S_i(x) is above q, then x is at or above the q quantile. The upper confidence limit is
the smallest such x, and the lower limit mirrors it. See "`cluster-shares`" in docs/theorems/quantiles.md.
"""

from dataclasses import dataclass

import numpy as np

from catoni_cli.intervals.inversion import GAFFKE_SOURCE
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.method import ArmMethod, ConfidenceLimits, LimitFamily
from catoni_cli.intervals.quantiles.clustered import ClusteredSamples
from catoni_cli.intervals.quantiles.cuts import ProportionTests, max_level_for
from catoni_cli.intervals.quantiles.quantile import QuantileMixin
from catoni_cli.model.applied_theorem import DERIVED_HERE, AppliedTheorem
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import ULP, Array, floats
from catoni_cli.numerics.decimals import complement
from catoni_cli.numerics.normal import levels_from_scores

# In a comparison, a limit may have a normal score this much larger than was asked. That makes
# it slightly wider, and lets its search stop early.
_SCORE_SLACK = 0.005


@dataclass(frozen=True, eq=False)
class ClusterShares(QuantileMixin, ArmMethod[ClusteredSamples]):
    """The confidence interval for the q quantile of a random row of a random cluster.

    With one row in each cluster, it is the same as the method `order-statistics`.
    """

    q: float

    method = "cluster-shares"
    unit_name = "clusters"
    idea = (
        "A value is above the true quantile if, on average, more than a proportion q of a "
        "cluster's rows lie at or below it, so test that average."
    )
    statement = (
        "with S_i(x) the proportion of cluster i's rows that are at most x, the upper limit is the "
        "smallest value x with P(sum D_i S_i(x) <= {q}) <= exp(-{L}), for {n} + 1 random "
        "weights D that are uniform on the simplex; the lower limit mirrors it, with 1 - {q}"
    )
    source = f"{DERIVED_HERE}. It rests on {GAFFKE_SOURCE}"

    @property
    def assumes(self) -> str:
        range_clause = (
            f" of values, {self.assumptions.describe_range()}"
            if self.assumptions.has_range
            else ""
        )
        return (
            f"independent, identically distributed clusters{range_clause}; "
            "the quantile is that of a random row of a random cluster"
        )

    def applied_theorems_for(
        self, data: ClusteredSamples, level: Level
    ) -> list[AppliedTheorem]:
        return [AppliedTheorem(self, {"n": data.n[0], "q": self.q, "L": level.log})]

    def compute_limits(self, data: ClusteredSamples, level: Level) -> ConfidenceLimits:
        """Return each sample's estimate and limits.

        With too few clusters for a limit, it is the endpoint of a stated range, or else NaN.
        """
        all_samples, levels = np.arange(len(data)), np.full(len(data), level.log)
        lower, upper = (
            self._build_tests(data, sign, level).limits(all_samples, levels)
            for sign in (1, -1)
        )
        notes = self.too_few_notes(data.n, level)
        limits = np.clip([lower, upper], self.assumptions.low, self.assumptions.high)
        lower, upper = np.where(np.isinf(limits), np.nan, limits)
        estimate = self.centre(data.low)
        if data.filled:  # go midway between filling the missing values low and high
            estimate += (self.centre(data.high) - estimate) / 2
        return ConfidenceLimits(
            np.fmin(np.fmax(estimate, lower), upper), lower, upper, notes
        )

    def centre(self, samples: ClusteredSamples) -> Array:
        """Return each sample's estimate: the smallest x at which the S_i(x) average at least q."""
        cuts, all_samples = samples.cuts_near(self.q), np.arange(len(samples))
        # Lower the target by a bound on the sum's rounding error, so that an exact tie counts.
        totals = self.q * samples.n * (1 - ULP * (np.diff(samples.offsets) + 2))
        cut_sizes = cuts.smallest_cut_reaching(all_samples, totals, -1)
        return cuts.innermost_value(all_samples, cut_sizes, -1)

    def limit_family(
        self, samples: ClusteredSamples, sign: int, level: Level
    ) -> LimitFamily:
        """Return a function from samples' indices and normal scores to lower limits of sign * X."""
        tests = self._build_tests(samples, sign, level)

        def limits_at(sample_indices: Array, scores: Array) -> Array:
            levels, max_levels = (
                levels_from_scores(scores),
                levels_from_scores(scores + _SCORE_SLACK),
            )
            return sign * tests.limits(sample_indices, levels, max_levels - levels)

        return limits_at

    def _build_tests(
        self, samples: ClusteredSamples, sign: int, level: Level
    ) -> ProportionTests:
        """Return the tests that give the lower limits (sign 1), or the upper (sign -1)."""
        filled = samples.low if sign > 0 else samples.high
        cuts = filled.cuts_near(self.q, max_level_for(level))
        return ProportionTests(cuts, sign, self._proportion_beyond(sign), level)

    def _proportion_beyond(self, sign: int) -> float:
        """Return the most probability that lies strictly above the quantile (sign 1), or below it."""
        return complement(self.q) if sign > 0 else self.q

    def size_to_decide(
        self, data: ClusteredSamples, limits: ConfidenceLimits, gate: Gate, level: Level
    ) -> Array:
        """Return roughly how many clusters would decide the gate.

        A gate on the quantile is one on a mean: that of each cluster's proportion of rows on
        the passing side of the threshold.
        """
        gaffke, sizes = Gaffke(Assumptions(low=0, high=1)), []
        for threshold, sign in (gate.at_least, 1), (gate.at_most, -1):
            if threshold is not None:
                proportions = data.proportions_beyond(threshold, sign)
                mean_limits = gaffke.compute_limits(proportions, level)
                mean_gate = Gate(at_least=self._proportion_beyond(sign))
                sizes.append(
                    gaffke.size_to_decide(proportions, mean_limits, mean_gate, level)
                )
        return floats(np.max(sizes, axis=0))
