"""Draw many samples from a population, and measure how each interval method does on them.

A run is one sample. The runs are drawn and solved in batches, and only two numbers are kept
from each run of each method, so memory does not grow with the number of runs times their size.
eps is the probability with which a method is allowed to miss the true mean.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from catoni_cli.analysis.question import MethodChoice
from catoni_cli.analysis.simulating.population import Population
from catoni_cli.analysis.textbook.by_name import choose_by_name
from catoni_cli.analysis.textbook.methods import named_methods
from catoni_cli.intervals.means.approximate import PluginCatoni
from catoni_cli.intervals.means.clopper_pearson import clopper_pearson
from catoni_cli.intervals.method import ConfidenceLimits, IntervalMethod
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.checks import checked_eps, checked_size
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, floats, quiet, require

DEFAULT_RUNS = 2000
# A quantile is reported only if about this many runs lie beyond it.
MIN_RUNS_IN_TAIL = 10
# For n and for the runs. One sample, and two numbers from each run, must fit in memory.
_MAX_COUNT = 10_000_000
_VALUES_PER_BATCH = 1 << 18
_MISS_RATE_LEVEL = Level(0.05)  # of the miss rate's own confidence interval


@dataclass(frozen=True, kw_only=True)
class SimulationResult:
    """How one method did at one sample size and eps. The numbers are estimates from random draws.

    Args:
        method, n, eps, runs: what was simulated, and on how many samples.
        guaranteed, assumes: whether a theorem keeps the miss rate to eps, and on what terms.
        miss_rate: the proportion of the runs whose interval missed the true mean.
        miss_lower, miss_upper: a 95% confidence interval for the true miss rate.
        width: the intervals' median width, or NaN if that is unbounded.
        deviation: the 1 - eps quantile of the estimate's distance from the true mean, or NaN
            with fewer than 10 / eps runs.
        estimate_is_mean: whether the estimate was the sample mean in every run.
        note: why the method gave no interval, if it gave none.

    >>> (result,) = simulate(named_population("normal"), 100, method="student")
    >>> result.miss_lower < 0.05 < result.miss_upper
    True
    """

    method: str
    n: int
    eps: float
    runs: int
    guaranteed: bool
    assumes: str
    miss_rate: float
    miss_lower: float
    miss_upper: float
    width: float
    deviation: float
    estimate_is_mean: bool
    note: str | None


def choose_methods(
    population: Population, assumptions: Assumptions, method_flag: str | None
) -> list[IntervalMethod]:
    """Return the methods that `compare` lists for a sample, or those that --method names."""
    population.require_satisfies(assumptions)
    methods = named_methods(assumptions, MethodChoice("compare"), mean_only=False)
    if method_flag in (None, "all"):
        return methods
    # `compare` lists this one only when there is no guarantee, but it can always be named.
    methods.append(PluginCatoni(assumptions))
    return choose_by_name(methods, method_flag, [method.method for method in methods])


def run_simulation(
    population: Population,
    methods: Sequence[IntervalMethod],
    sizes: Sequence[float],
    eps_values: Sequence[float],
    runs: int = DEFAULT_RUNS,
    seed: int = 0,
    show_progress: Callable[[int], None] = lambda percent_done: None,
) -> list[SimulationResult]:
    """Return a result for each sample size, eps and method, in that order of nesting.

    At one size, every method and every eps sees the same samples.
    """
    require(len(sizes) > 0 and len(eps_values) > 0, "give at least one n and one eps")
    checked_eps(eps_values)
    require(
        checked_size(sizes) <= _MAX_COUNT,
        f"a simulated sample has at most {_MAX_COUNT:,} values; lower -n",
    )
    require(
        1 <= runs <= _MAX_COUNT and runs % 1 == 0,
        f"--runs must be a whole number from 1 to {_MAX_COUNT:,}",
    )
    require(seed >= 0 and seed % 1 == 0, "--seed must be a whole number, at least 0")
    values_done, values_in_all = 0, runs * sum(sizes) * len(eps_values) * len(methods)
    results = []
    for n, eps in product(map(int, sizes), eps_values):
        tallies = [_Tally(method, eps, population.mean) for method in methods]
        for samples in _draw_batches(population, n, int(runs), int(seed)):
            for tally in tallies:
                tally.add(samples)
                values_done += samples.values.size
                show_progress(int(100 * values_done / values_in_all))
        results += [tally.summarise(n) for tally in tallies]
    return results


def _draw_batches(
    population: Population, n: int, runs: int, seed: int
) -> Iterator[Samples]:
    """Yield `runs` samples of size n, a batch at a time."""
    # Each size has its own stream, so its results do not depend on the other sizes listed.
    generator = np.random.default_rng([seed, n])
    runs_per_batch = max(1, _VALUES_PER_BATCH // n)
    for start in range(0, runs, runs_per_batch):
        count = min(runs_per_batch, runs - start)
        yield Samples(population.draw(generator, count * n), n * np.arange(count + 1))


def claimed_limits(
    method: IntervalMethod, samples: Samples, limits: ConfidenceLimits
) -> tuple[Array, Array]:
    """Return the lower and upper limits by which a method is judged.

    An absent limit claims nothing, and becomes infinite. A sample that the method wrongly calls
    impossible gets an empty interval, which misses. For a constant sample, an approximate method
    gets the single point that its textbook formula gives, although we print no interval there.
    """
    lower, upper = np.fmax(limits.lower, -np.inf), np.fmin(limits.upper, np.inf)
    if not method.guaranteed:
        lower = np.where(samples.constant, samples.mean, lower)
        upper = np.where(samples.constant, samples.mean, upper)
    contradicted = list(limits.contradictions)
    lower[contradicted], upper[contradicted] = np.inf, -np.inf
    return lower, upper


class _Tally:
    """The outcomes of one method's runs at one eps, collected batch by batch."""

    def __init__(self, method: IntervalMethod, eps: float, true_mean: float) -> None:
        self._method, self._true_mean = method, true_mean
        self._level = Level(eps, method.only_side or "both")
        self._misses = 0
        self._widths: list[Array] = []
        self._errors: list[Array] = []
        self._estimate_is_mean = True
        self._note: str | None = None

    @quiet
    def add(self, samples: Samples) -> None:
        """Apply the method to a batch of samples, and record how it did."""
        limits = self._method.compute_limits(samples, self._level)
        lower, upper = claimed_limits(self._method, samples, limits)
        missed = (lower > self._true_mean) | (upper < self._true_mean)
        self._misses += int(missed.sum())
        self._widths.append(np.maximum(upper - lower, 0))
        self._errors.append(np.abs(limits.estimate - self._true_mean))
        self._estimate_is_mean &= np.array_equal(limits.estimate, samples.mean)
        # Without this note, a method that needs a larger n would seem never to miss.
        (silent,) = np.nonzero((lower == -np.inf) & (upper == np.inf))
        if silent.size:
            # The method's reason comes before any remark on that one sample's spread.
            reason = limits.notes.get(int(silent[0]), "").partition("; ")[0]
            self._note = "it gave no interval, which is not counted as a miss"
            self._note += f" ({reason})" if reason else ""

    def summarise(self, n: int) -> SimulationResult:
        """Return the result of all the runs so far, whose samples had n values."""
        method, eps = self._method, self._level.eps
        errors = np.concatenate(self._errors)
        runs = errors.size
        miss_lower, miss_upper = clopper_pearson(
            floats([self._misses]), floats([runs]), _MISS_RATE_LEVEL.log
        )
        width = float(np.median(np.concatenate(self._widths)))
        has_enough_runs = runs >= MIN_RUNS_IN_TAIL / eps
        deviation = np.quantile(errors, 1 - eps, method="inverted_cdf")
        return SimulationResult(
            method=method.method,
            n=n,
            eps=eps,
            runs=runs,
            guaranteed=method.guaranteed,
            assumes=method.assumes,
            miss_rate=self._misses / runs,
            miss_lower=miss_lower.item(),
            miss_upper=miss_upper.item(),
            width=width if math.isfinite(width) else math.nan,
            deviation=float(deviation) if has_enough_runs else math.nan,
            estimate_is_mean=self._estimate_is_mean,
            note=self._note,
        )
