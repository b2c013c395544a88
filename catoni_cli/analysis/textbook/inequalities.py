"""Choose and solve the inequalities for `hoeffding`, `bennett`, `chernoff`, `catoni-mean` and `compare`.

This is for questions with no sample, which relate the sample size n, the deviation of an
estimate from the true mean, and the probability eps of exceeding that deviation. A family
is the set of inequalities that one command offers, and `compare` offers them all. See
"Tails of the sample mean" in docs/theorems/inequalities.md.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from catoni_cli.analysis.textbook.by_name import choose_by_name, split_method_names
from catoni_cli.analysis.textbook.solving import (
    GivenValues,
    SolvedGrid,
    SweepPoint,
    reference_answers,
    solve_grid,
)
from catoni_cli.bounds import allowed_bounds
from catoni_cli.bounds.catoni import FixedScale
from catoni_cli.bounds.exact import ExactTail
from catoni_cli.bounds.hoeffding import UnequalRanges
from catoni_cli.bounds.inequality import Inequality, Tail, eps_from_log
from catoni_cli.bounds.reference_curves import NormalApproximation, TwoPointFloor
from catoni_cli.errors import InputError
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import DetailField, MethodFamily, SweptParameter
from catoni_cli.model.supported_ranges import MIN_EPS
from catoni_cli.numerics.arrays import Array, floats, require

_ASSUMPTIONS_NEEDED: dict[MethodFamily, str] = {
    "hoeffding": "a --range with two finite endpoints, such as 0:1, or --sub-gaussian",
    "bennett": "a variance (--variance or --sigma) and a --bound or --range, or --sub-gamma",
    "chernoff": "a distribution, such as --dist poisson:3 or --law FILE, or a sample with --range",
    "catoni-mean": "a sample (a FILE or a pipe), or a variance (--variance or --sigma)",
    "compare": "an assumption: a finite --range A:B, a variance (with a --bound, if known), --sub-gaussian or --dist",
}
# The record field for the normal approximation, by the variable that is solved for.
_APPROXIMATION_FIELDS: dict[str, DetailField] = {
    "n": "approx_n",
    "eps": "approx_eps",
    "deviation": "approx_deviation",
}

# The assumptions at one point of a sweep, such as --variance 0.01,0.1, and the values that
# the swept parameters have there.
SweptAssumptions = tuple[Assumptions, dict[SweptParameter, float]]


def choose_inequalities(
    assumptions: Assumptions,
    tail: Tail,
    family: MethodFamily,
    method_flag: str | None,
    alpha: float | None = None,
    *,
    of_sum: bool = False,
) -> list[Inequality]:
    """Return the family's default inequality under the assumptions, or those that --method names.

    `alpha` fixes the scale of Catoni's estimator. `of_sum` says that the deviation is that of
    a sum. The exact tail of a known distribution is no inequality, so it is given only by
    name, or for a finite population.
    """
    distribution, population = assumptions.law, assumptions.population
    bounds = allowed_bounds(assumptions, tail, None if family == "compare" else family)
    if distribution and population:
        require(
            method_flag in (None, "all", "exact"),
            "--population is for --method exact; no other method here gains from it",
        )
        return [ExactTail(law=distribution, population=population, tail=tail)]
    if not bounds:
        raise InputError(f"{family} needs {_ASSUMPTIONS_NEEDED[family]}")
    if alpha is not None and (variance := assumptions.implied_variance) is not None:
        return [FixedScale(variance=variance, scale=alpha, tail=tail)]
    if distribution and "exact" in split_method_names(method_flag):
        bounds.append(ExactTail(law=distribution, tail=tail))
    if of_sum:  # n times Catoni's estimate is not the sum of the values
        bounds = [bound for bound in bounds if bound.is_about_sample_mean]
    return choose_by_name(bounds, method_flag, [bound.method for bound in bounds])


def solve_family(
    family: MethodFamily,
    method_flag: str | None,
    sweep: Sequence[SweptAssumptions],
    tail: Tail,
    given: GivenValues,
    alpha: float | None = None,
) -> SolvedGrid:
    """Solve a family's default inequality, or those named, at each point of the sweep."""
    sweep_points = []
    for assumptions, swept in sweep:
        bounds = choose_inequalities(
            assumptions, tail, family, method_flag, alpha, of_sum=given.of_sum
        )
        sweep_points.append(SweepPoint(bounds, swept))
    return solve_grid(sweep_points, given, with_details=family != "compare")


def require_distribution_alone(assumptions: Assumptions) -> None:
    """Refuse a range, a variance or a bound beside a known distribution, which fixes them."""
    states_more = (
        assumptions.has_range
        or assumptions.variance is not None
        or assumptions.bound is not None
    )
    require(
        assumptions.law is None or not states_more,
        "--dist fixes the range and the variance; give one kind of assumption",
    )


def compare_inequalities(
    sweep: Sequence[SweptAssumptions],
    tail: Tail,
    method_flag: str | None,
    given: GivenValues,
) -> SolvedGrid:
    """Solve every inequality that the assumptions allow, or those named, tightest first.

    Each record also gets two reference values, which are not guarantees: the normal
    approximation, and the floor, below which no valid bound on the sample mean can lie.
    """
    first_assumptions, _ = sweep[0]
    require_distribution_alone(first_assumptions)
    solution = solve_family(
        "compare", method_flag or "all", sweep, tail, given
    ).tightest_first()

    def reference_by_record(
        kind: type[TwoPointFloor] | type[NormalApproximation],
    ) -> Array:
        by_sweep_point = [
            reference_answers(
                kind.from_assumptions(assumptions, tail), solution.axes, given
            )
            for assumptions, _ in sweep
        ]
        return np.repeat(np.concatenate(by_sweep_point), solution.bounds_per_cell)

    floor = reference_by_record(TwoPointFloor)
    normal_answers = reference_by_record(NormalApproximation)
    approximation, unknown = normal_answers, solution.axes.unknown
    if unknown == "eps":  # the answers are logarithms
        floor, approximation = eps_from_log(floor), eps_from_log(normal_answers)
        # A probability that underflows is rounded up, and so would not be a floor.
        floor[(floor > 0) & (floor < MIN_EPS)] = np.nan
    details: dict[DetailField, Array] = {
        "floor": floor,
        "approx_deviation": np.full(solution.n.size, np.nan),  # unless replaced below
        _APPROXIMATION_FIELDS[unknown]: approximation,
    }
    return replace(solution, details=details, approx_answers=normal_answers)


def solve_unequal_ranges(
    lows: Array, highs: Array, tail: Tail, method_flag: str | None, given: GivenValues
) -> SolvedGrid:
    """Solve Hoeffding's inequality for variables that each have their own range (--ranges).

    The number of ranges fixes n.
    """
    # A file whose rows are "1,0" and "5,2" has its columns in the order high, low.
    if (lows >= highs).all():
        lows, highs = highs, lows
    if (is_backwards := lows > highs).any():
        raise InputError(
            f"--ranges: data row {is_backwards.argmax() + 1} has its upper endpoint first; swap the two"
        )
    bound = UnequalRanges.of(lows, highs, tail)
    bounds = choose_by_name([bound], method_flag, [bound.method])
    return solve_grid(
        [SweepPoint(bounds, {})], replace(given, sizes=floats([bound.count]))
    )
