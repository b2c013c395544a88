"""Estimate the width and the power that a planned run will have, for a mean or a quantile.

The interval method of the real run is applied to an ideal sample, which has exactly the
supposed distribution. That gives the margins: the distances from the estimate to the
confidence limits. Taking the estimate to be normal then gives the power of a gate (the
chance that a pass/fail test passes), and a seeded simulation corrects that where the
normal model is in doubt. See docs/plans.md.
"""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from catoni_cli.analysis.planning.gaffke_verdicts import passes_gaffke_test
from catoni_cli.analysis.planning.scenarios import Scenario
from catoni_cli.analysis.planning.search import (
    power_shortfall,
    smallest_sufficient_size,
)
from catoni_cli.analysis.planning.supposed_distribution import SupposedDistribution
from catoni_cli.intervals.comparing.two_samples import TwoSamples
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.method import ConfidenceLimits, Method
from catoni_cli.intervals.registry import method_for
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.quantity import Contrast, Mean, Quantile, in_each_sample, q_of
from catoni_cli.model.supported_ranges import MAX_N
from catoni_cli.numerics.arrays import Array, quiet, require
from catoni_cli.numerics.normal import normal_quantile

# The relative precision of an estimated size.
_SIZE_TOLERANCE = 0.004
_SIMULATED_SIZE_TOLERANCE = 0.05

_DRAWN_SAMPLES = 6000  # for a mean; only some of them are given to the real method
_TRIALS = 200  # the samples that are given to it
_TWO_MEAN_TRIALS = 80  # fewer, since comparing two means is costly
_MAX_SIMULATED_POPULATION = 1e9  # NumPy draws without replacement only from fewer
_MAX_SIMULATED_POWER = 0.999  # the highest power that a simulation tells from 1

# Powers, and differences between them, as z-scores.
_NEGLIGIBLE_SHORTFALL = 0.03
_LARGE_SHORTFALL = 0.25  # about 0.07 in a power near 0.8
_CERTAIN_Z = 3.0  # beyond this, a simulation has nothing to add

_normal_cdf = NormalDist().cdf


# Takes a method, a batch of one sample or comparison, and a level, and returns its limits.
LimitSolver: TypeAlias = Callable[[Method[Any], Any, Level], ConfidenceLimits]


def solve_alone(method: Method[Any], data: Any, level: Level) -> ConfidenceLimits:
    """The plain `LimitSolver`. That of `lockstep.py` solves for many plans at once."""
    return method.compute_limits(data, level)


class Margins(NamedTuple):
    """The distances from a central value down to a lower limit, and up to an upper one.

    A distance is infinite where there is no such limit. For a ratio, they are in logs.
    """

    below: float
    above: float


class Design:
    """A planned study of one sample, or of a group against a baseline.

    Throughout, n is the size of the sample or of the group. The baseline is
    `baseline_multiple` times as large.

    Attributes:
        distribution, baseline: what is supposed of each arm. One sample has no baseline.
        is_ratio: whether the arms are compared by their ratio, and not their difference.
        q: the level of the quantile, or None for a mean.
        calibrated_z: for each target power, the z-score at which the normal model reaches it,
            once any simulation has corrected that model.
        solver: computes the confidence limits of an ideal sample.
    """

    def __init__(self, scenario: Scenario, baseline_multiple: float = 1) -> None:
        self._baseline_multiple = baseline_multiple
        self._quantity, self.level = scenario.claim
        self._sampling, self.assumptions = scenario.sampling, scenario.assumptions
        self._distributions = scenario.distributions
        self.distribution = self._distributions[0]
        self.baseline = self._distributions[1] if len(self._distributions) > 1 else None
        self.is_ratio = isinstance(self._quantity, Contrast) and self._quantity.ratio
        self.q = q_of(self._quantity)
        require(
            isinstance(in_each_sample(self._quantity), Mean | Quantile),
            "only means and quantiles can be planned",
        )
        self._margins_by_size: dict[float, Margins] = {}
        self.calibrated_z: dict[float, float] = {}
        self.solver: LimitSolver = solve_alone

    @property
    def max_size(self) -> float:
        """The largest n at which every arm could be sampled."""
        return self.assumptions.population or MAX_N // max(self._baseline_multiple, 1)

    def arm_sizes(self, n: float) -> list[float]:
        """Return n, followed by the baseline's size if there is a baseline."""
        if self.baseline is None:
            return [n]
        return [n, max(round(n * self._baseline_multiple), 1)]

    def method(self, n: float) -> Method[Any]:
        """Return the method that the real run would use. It takes Samples or TwoSamples."""
        sizes = self.arm_sizes(n)
        return method_for(
            self._quantity, self._sampling, self.assumptions, sizes, self.level
        )

    @property
    def truth(self) -> float:
        """The supposed true value of the mean or quantile, or of the difference or ratio."""
        group_value = self._true_value(self.distribution)
        if self.baseline is None:
            return group_value
        baseline_value = self._true_value(self.baseline)
        if not self.is_ratio:
            return group_value - baseline_value
        return group_value / baseline_value if baseline_value else math.inf

    def _true_value(self, distribution: SupposedDistribution) -> float:
        return distribution.mean if self.q is None else distribution.quantile(self.q)

    # The width of the interval.

    def margins(self, n: float) -> Margins:
        """Return the distances from the estimate to the confidence limits, at size n."""
        if n not in self._margins_by_size:
            distances = self._margins_of_ideal_sample(n)
            self._margins_by_size[n] = Margins(
                *(math.inf if math.isnan(margin) else margin for margin in distances)
            )
        return self._margins_by_size[n]

    def _margins_of_ideal_sample(self, n: float) -> Margins:
        """Run the real method on values in the supposed proportions. A margin may be NaN."""
        binary = self.assumptions.binary
        arms = [
            distribution.proportional_sample(size, whole_counts=binary)
            for distribution, size in zip(
                self._distributions, self.arm_sizes(n), strict=True
            )
        ]
        limits = self.solver(self.method(n), _method_input(arms), self.level)
        # Rounding to whole counts moves a rate's estimate, and its limits move with it.
        is_rounded_rate = binary and self.q is None
        centre = limits.estimate.item() if is_rounded_rate else self.truth
        return self._distances(centre, limits.lower.item(), limits.upper.item())

    @quiet
    def _distances(self, centre: float, lower: float, upper: float) -> Margins:
        if self.is_ratio:
            centre, lower, upper = np.log([centre, lower, upper])
        return Margins(float(centre - lower), float(upper - centre))

    def deviation(self, n: float) -> float:
        """Return half the interval's width; or if it is one-sided, the distance to its limit."""
        below, above = self.margins(n)
        if self.is_ratio:  # from logs back to the ratio's own scale
            below = -self.truth * math.expm1(-below)
            above = self.truth * math.expm1(min(above, 700))  # exp overflows past 709
        by_side = {"lower": below, "upper": above, "both": (below + above) / 2}
        return by_side[self.level.side]

    def size_for_deviation(self, target: float, *, exact: bool) -> float:
        """Return the smallest n whose `deviation` is at most the target, or NaN if none is.

        Unless `exact`, the search stops within `_SIZE_TOLERANCE` of that n.
        """
        z = normal_quantile(self.level.per_limit)
        normal_size = (z * self._standard_error(1) / target) ** 2
        return smallest_sufficient_size(
            lambda n: self.deviation(n) / target,
            min(max(normal_size, 30), MAX_N),
            self.max_size,
            0 if exact else _SIZE_TOLERANCE,
        )

    # The normal model of the power.

    def _standard_error(self, n: float) -> float:
        """Return the standard error of the estimate; for a ratio, of its logarithm."""
        sizes = n, n * self._baseline_multiple
        errors = [*map(self._arm_standard_error, self._distributions, sizes)]
        if self.is_ratio:  # the delta method
            errors = [
                error / (self._true_value(distribution) or 1)
                for error, distribution in zip(errors, self._distributions, strict=True)
            ]
        sampled_fraction = n / (self.assumptions.population or math.inf)
        return math.hypot(*errors) * math.sqrt(1 - sampled_fraction)

    def _arm_standard_error(
        self, distribution: SupposedDistribution, n: float
    ) -> float:
        """Return the standard error of the mean or the quantile of n independent values."""
        if self.q is None:
            return distribution.sd / math.sqrt(n)
        # A quantile's is that of a proportion, times the slope of the quantile function.
        q, step = self.q, min(self.q, 1 - self.q) / 2
        rise = distribution.quantile(q + step) - distribution.quantile(q - step)
        slope = rise / (2 * step)
        return slope * math.sqrt(q * (1 - q) / n)

    def _clearances(self, gate: Gate) -> Margins:
        """Return the distances from the true value to the gate's thresholds."""
        lower = -math.inf if gate.at_least is None else gate.at_least
        upper = math.inf if gate.at_most is None else gate.at_most
        if self.is_ratio:
            lower = max(lower, 0)
        return self._distances(self.truth, lower, upper)

    def quick_power(self, n: float, gate: Gate) -> float:
        """Estimate the power with no simulation, from fixed margins and a normal estimate."""
        standard_error, failure_chance = self._standard_error(n), 0.0
        for clearance, margin in zip(
            self._clearances(gate), self.margins(n), strict=True
        ):
            if not math.isfinite(clearance):
                continue
            overshoot = margin - clearance  # of the typical limit, past the threshold
            if standard_error:
                failure_chance += _normal_cdf(overshoot / standard_error)
            else:
                failure_chance += float(overshoot > 0)
        return max(1 - failure_chance, 0)

    def _size_by_normal_model(self, power_z: float, gate: Gate, guess: float) -> float:
        """Return the smallest n at which `quick_power` reaches the z-score `power_z`."""
        clearances, target = self._clearances(gate), _normal_cdf(power_z)

        def ratio_to_target(n: float) -> float:
            """The clearance that n needs over that which there is, on the worse side."""
            standard_error = self._standard_error(n)
            ratios = [
                (margin + power_z * standard_error) / clearance
                for clearance, margin in zip(clearances, self.margins(n), strict=True)
                if clearance < math.inf
            ]
            each_side_suffices = len(ratios) == 2 and max(ratios) <= 1
            if each_side_suffices and self.quick_power(n, gate) < target:
                return 1.05  # their failures add up, so ask for a slightly larger n
            return max(ratios, default=0)

        textbook_size = guess
        if least_clearance := min(clearances):
            total_z = normal_quantile(self.level.per_limit) + power_z
            textbook_size = (total_z * self._standard_error(1) / least_clearance) ** 2
        first_trial = min(max(textbook_size, guess / 10, 10), MAX_N)
        return smallest_sufficient_size(
            ratio_to_target, first_trial, self.max_size, _SIZE_TOLERANCE
        )

    # The power, corrected by simulation.

    def power(self, n: float, gate: Gate) -> float:
        """Estimate the gate's chance of passing at size n, by simulation where need be."""
        modelled_power = self.quick_power(n, gate)
        if self._skips_simulation(n, modelled_power):
            return modelled_power
        return self._simulated_power(n, gate)

    def _skips_simulation(self, n: float, modelled_power: float) -> bool:
        """Say whether the normal model's power is used as it stands."""
        in_doubt = _normal_cdf(-_CERTAIN_Z) < modelled_power < _normal_cdf(_CERTAIN_Z)
        if not (self._standard_error(n) and in_doubt):
            # The model is sure of the outcome, but is not trusted on that for a quantile.
            return self.q is None
        if self.baseline is None:
            return (self.assumptions.population or 0) >= _MAX_SIMULATED_POPULATION
        # Of comparisons, only that of two means of other than 0/1 values is not simulated.
        return self.q is None and not self.assumptions.binary

    def size_for_power(self, target: float, gate: Gate) -> tuple[float, float]:
        """Estimate the size that reaches the target power, and the power at that size.

        The normal model proposes a size. A simulation then corrects the model, or takes over
        the search if the model is far off. The size is NaN if no sample would do.
        """
        simulated_target = min(target, _MAX_SIMULATED_POWER)

        def size_by_simulation(guess: float) -> float:
            return self._search_size(
                lambda n: self._simulated_power(n, gate),
                simulated_target,
                guess,
                _SIMULATED_SIZE_TOLERANCE,
            )

        if min(self._clearances(gate)) == 0:
            # The truth is on a threshold. Only ties, or an endpoint of the range, can pass.
            return size_by_simulation(1), target
        if target in self.calibrated_z and self.q is None:
            power_z = self.calibrated_z[target]
            return self._size_by_normal_model(power_z, gate, 100), target

        power_z = normal_quantile(1 - target)
        n = self._size_by_normal_model(power_z, gate, 100)
        for already_corrected in False, True:
            if math.isnan(n) or self._skips_simulation(n, target):
                break
            simulated_power = self._simulated_power(n, gate)
            simulated_power = min(max(simulated_power, 0.005), _MAX_SIMULATED_POWER)
            shortfall = power_shortfall(simulated_power, simulated_target)
            if abs(shortfall) < _NEGLIGIBLE_SHORTFALL:
                break
            if already_corrected and shortfall > _LARGE_SHORTFALL:
                return size_by_simulation(n), target
            power_z += shortfall
            n = self._size_by_normal_model(power_z, gate, n)
        self.calibrated_z[target] = power_z

        if n > 0:  # and so is not NaN
            modelled_power = self.quick_power(n, gate)
            if self._skips_simulation(n, modelled_power):
                # When n is only a few values, the power can be far above the target.
                return n, max(target, modelled_power)
        return n, target

    def _search_size(
        self,
        power_at: Callable[[float], float],
        target: float,
        guess: float,
        tolerance: float = _SIZE_TOLERANCE,
    ) -> float:
        """Return the smallest n at which `power_at(n)` reaches the target, or NaN."""
        # A usual plan clears its threshold by about 3 standard errors (1.96 + 0.84). So near
        # the answer, this ratio falls about as 1/√n, as the search expects.
        return smallest_sufficient_size(
            lambda n: math.exp(power_shortfall(power_at(n), target) / 3),
            guess,
            self.max_size,
            tolerance,
        )

    @quiet
    def _simulated_power(self, n: float, gate: Gate) -> float:
        """Return the proportion of seeded random samples on which the real method passes."""
        draws = _DRAWN_SAMPLES if self.q is None else _TRIALS
        counts_by_arm = self._draw_counts(n, draws)
        picked = self._pick_representative_draws(n, counts_by_arm)
        arms = [
            distribution.samples_with_counts(counts[picked])
            for distribution, counts in zip(
                self._distributions, counts_by_arm, strict=True
            )
        ]
        method = self.method(n)
        if isinstance(method, Gaffke) and self.assumptions.bounded:
            passed = passes_gaffke_test(method, arms[0], gate, self.level)
        else:
            passed = method.passes(_method_input(arms), gate, self.level)
        return float(passed.mean())

    def _draw_counts(self, n: float, draws: int) -> list[Array]:
        """Draw random samples. Each arm gets an array of counts, of shape (draws, points)."""
        random = np.random.default_rng(0)
        if population := self.assumptions.population:
            cumulative = np.round(np.cumsum(self.distribution.masses) * population)
            population_counts = np.diff(cumulative, prepend=0).astype(int)
            return [
                random.multivariate_hypergeometric(population_counts, int(n), draws)
            ]
        return [
            random.multinomial(int(size), masses / masses.sum(), draws)
            for (_, masses), size in zip(
                self._distributions, self.arm_sizes(n), strict=True
            )
        ]

    def _pick_representative_draws(self, n: float, counts_by_arm: list[Array]) -> Array:
        """Return the indices of the draws to test: those at even ranks of the sample mean.

        This stratifies the simulation, which removes most of its own randomness. With two
        arms, the draws are ranked by the group's mean less a multiple of the baseline's.
        """
        totals = counts_by_arm[0] @ self.distribution.points
        trials = _TRIALS
        if self.baseline is not None:
            baseline_totals = counts_by_arm[1] @ self.baseline.points
            weight = (self.truth if self.is_ratio else 1) * n / self.arm_sizes(n)[1]
            totals = totals - weight * baseline_totals
            if self.q is None:
                trials = _TWO_MEAN_TRIALS
        ranks = ((np.arange(trials) + 0.5) * totals.size / trials).astype(int)
        return np.asarray(np.argsort(totals, kind="stable")[ranks])


def _method_input(arms: list[Samples]) -> Samples | TwoSamples:
    """Put one arm's samples, or two arms', in the form that their method takes."""
    return arms[0] if len(arms) == 1 else TwoSamples.from_batches(*arms)
