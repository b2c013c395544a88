"""Simulate how the interval methods do on a known population: `catoni simulate` for Python."""

from collections.abc import Sequence
from typing import Any

from catoni_cli.analysis.simulating.population import Population
from catoni_cli.analysis.simulating.sampled_population import (
    population_of,
    reading_question,
)
from catoni_cli.analysis.simulating.simulation import (
    DEFAULT_RUNS,
    SimulationResult,
    choose_methods,
    run_simulation,
)
from catoni_cli.library.intervals import read_labelled_samples
from catoni_cli.model.assumptions import NO_ASSUMPTIONS, Assumptions
from catoni_cli.model.distribution import Distribution
from catoni_cli.model.supported_ranges import DEFAULT_EPS
from catoni_cli.numerics.arrays import as_tuple, require


def simulate(
    population: Any,
    n: float | Sequence[float],
    known: Assumptions | None = None,
    *,
    eps: float | Sequence[float] = DEFAULT_EPS,
    method: str | Sequence[str] | None = None,
    runs: int = DEFAULT_RUNS,
    seed: int = 0,
) -> list[SimulationResult]:
    """Draw many samples from a known population, and estimate how each method really does.

    There is a `SimulationResult` for each n, eps and method. All the methods see the same samples.

    Args:
        population: a `named_population`, or values to draw from with replacement, in any form
            that `mean_interval` takes.
        n, eps: the sample size and the failure probability. Each may be a list.
        known: the `Assumptions` that the methods are given, which must be true. By default, a
            named population's true range and variance, and for values, none.
        method: the name of a method, or a list of them. By default, all that the assumptions
            allow, and Student's t interval.
        runs: the number of samples.
        seed: for the random draws.

    >>> rare = named_population("bernoulli", 0.005)
    >>> ours, student = simulate(rare, 100, method=["gaffke", "student"])
    >>> ours.miss_rate < 0.05, student.miss_rate > 0.5
    (True, True)
    """
    require(
        not isinstance(population, Distribution | str),
        "to simulate a distribution, build it with named_population",
    )
    require(isinstance(known, Assumptions | None), "known must be an Assumptions")
    if isinstance(population, Population):
        assumptions = known or population.true_assumptions()
    else:
        question = reading_question(known or NO_ASSUMPTIONS)
        labelled = read_labelled_samples(population, question)
        population, assumptions = population_of(labelled), labelled.assumptions
    names = method if isinstance(method, str | None) else ",".join(method)
    methods = choose_methods(population, assumptions, names)
    return run_simulation(population, methods, as_tuple(n), as_tuple(eps), runs, seed)
