"""Choose the method that gives the tightest confidence interval for a mean.

The choice sees only the assumptions, the sample size and eps. It never sees the values, because
picking the narrowest interval after seeing them would void the guarantee.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from catoni_cli.intervals.means.catoni import MomentInterval
from catoni_cli.intervals.means.catoni_gaffke import CatoniGaffke
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.means.hypergeometric import Hypergeometric
from catoni_cli.intervals.means.intersection import (
    IntersectedMethods,
    component_methods,
)
from catoni_cli.intervals.means.kurtosis import KurtosisInterval
from catoni_cli.intervals.means.without_replacement import FinitePopulationMean
from catoni_cli.intervals.method import IntervalMethod
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import require

# The best method that we have for each kind of assumption.
METHODS: tuple[type[IntervalMethod], ...] = (
    Hypergeometric,
    FinitePopulationMean,
    Gaffke,
    CatoniGaffke,
    MomentInterval,
    KurtosisInterval,
)


def applicable_methods(
    assumptions: Assumptions, classes: Sequence[type[IntervalMethod]]
) -> list[IntervalMethod]:
    """Return the methods of these classes that are valid under the assumptions."""
    methods = [
        method
        for method_class in classes
        for method in method_class.from_assumptions(assumptions)
    ]
    # Draws from a finite population are not independent, as the other methods need them to be.
    if assumptions.population is not None:
        return [method for method in methods if method.for_finite_population]
    return methods


def choose_tightest(assumptions: Assumptions, n: float, level: Level) -> IntervalMethod:
    """Return the method that the `mean` command uses for one sample of size n.

    With several assumptions, their methods split eps and the intervals are intersected. A method
    that cannot help at this n, or that another beats, is dropped so that it takes none of eps.
    """
    candidates = _candidates(assumptions)
    if len(candidates) > 1:
        split_level = level.split_among(len(candidates))
        useful = [
            method for method in candidates if method.deserves_eps(n, split_level)
        ]
        # If none helps, one is still needed, to give an estimate and say what is lacking.
        kept = useful or candidates[-1:]
        candidates = tuple(
            method
            for method in kept
            if not any(other.dominates(method, n, level) for other in kept)
        )
    return _combine(assumptions, candidates)


def choose_tightest_for_two(
    assumptions: Assumptions, n1: float, n2: float, level: Level
) -> IntervalMethod:
    """Return one method to use for both samples of a comparison, whose sizes are n1 and n2.

    It combines whatever either sample would use alone. A comparison needs both limits of each
    sample, so the method for a half-open range is left out.
    """
    chosen = [choose_tightest(assumptions, n, level.on_side("both")) for n in (n1, n2)]
    used = [component for method in chosen for component in component_methods(method)]
    two_sided = [
        method
        for method in _candidates(assumptions)
        if assumptions.bounded or not isinstance(method, Gaffke)
    ]
    used_and_two_sided = [method for method in two_sided if method in used]
    return _combine(assumptions, tuple(used_and_two_sided or two_sided))


# Methods compare by identity. These two caches return the same object for the same choice, so
# that samples of different sizes can be recognised as sharing a method.
@lru_cache(maxsize=64)
def _candidates(assumptions: Assumptions) -> tuple[IntervalMethod, ...]:
    """Return a method for each assumption that the others do not already imply."""
    methods = applicable_methods(assumptions.without_implied(), METHODS)
    require(
        bool(methods) or assumptions.population is None,
        "--population needs --binary, or a --range with two finite endpoints",
    )
    # Each still checks the sample against everything that was stated.
    return tuple(replace(method, assumptions=assumptions) for method in methods)


@lru_cache(maxsize=64)
def _combine(
    assumptions: Assumptions, methods: tuple[IntervalMethod, ...]
) -> IntervalMethod:
    """Return the one method, the intersection of several, or an approximation if there is none."""
    if not methods:
        # Imported here to save start-up time when an assumption is stated.
        from catoni_cli.intervals.means.approximate import PluginCatoni

        return PluginCatoni(assumptions)
    return methods[0] if len(methods) == 1 else IntersectedMethods(assumptions, methods)
