"""Bootstrap a pilot sample, to show how much a plan depends on the pilot's own luck.

A plan treats its pilot as the whole population, but another pilot would have called for
another size. This module picks a lucky and an unlucky resample, whose plans give the
`n_low` and `n_high` of docs/plans.md.
"""

from dataclasses import replace

import numpy as np

from catoni_cli.analysis.planning.scenarios import Scenario
from catoni_cli.analysis.planning.supposed_distribution import SupposedDistribution
from catoni_cli.model.gate import Gate
from catoni_cli.model.quantity import q_of
from catoni_cli.numerics.arrays import Array, floats, quiet

_RESAMPLES = 1000


def lucky_and_unlucky_resamples(
    scenario: Scenario, gate: Gate, sizes: list[float], *, ratio: bool
) -> list[Scenario]:
    """Return the resampled pilots at the 10th and 90th percentiles of the size they need.

    The resamples are seeded. They are ranked by a normal model at the planned `sizes` of the
    arms, so that only two need a real plan. `ratio` says that two arms are compared by ratio.
    """
    random = np.random.default_rng(0)
    masses_by_arm = [  # each of shape (resamples, points)
        random.multinomial(int(n), masses / masses.sum(), _RESAMPLES) / n
        for (_, masses), n in zip(
            scenario.distributions, scenario.pilot_sizes, strict=True
        )
    ]
    ease = _ease_of_resamples(scenario, masses_by_arm, gate, sizes, ratio=ratio)
    easiest_first = np.argsort(-ease, kind="stable")

    def resampled_scenario(index: int) -> Scenario:
        distributions = tuple(
            SupposedDistribution.without_zero_masses(arm.points, masses[index])
            for arm, masses in zip(scenario.distributions, masses_by_arm, strict=True)
        )
        return replace(scenario, distributions=distributions)

    tenth = _RESAMPLES // 10
    return [resampled_scenario(index) for index in easiest_first[[tenth, -tenth]]]


@quiet
def _ease_of_resamples(
    scenario: Scenario,
    masses_by_arm: list[Array],
    gate: Gate,
    sizes: list[float],
    *,
    ratio: bool,
) -> Array:
    """Score each resample, so that a higher score means that a smaller sample would do.

    Under a gate (a pass/fail test), the score is how far the resample's true value clears
    the nearer threshold. With no gate, it is minus the standard error.
    """
    arms, q = scenario.distributions, q_of(scenario.claim.quantity)
    by_arm = [
        _values_and_errors(arm.points, masses, n, q)
        for arm, masses, n in zip(arms, masses_by_arm, sizes, strict=True)
    ]
    values, errors = floats(by_arm).swapaxes(0, 1)  # each of shape (arms, resamples)
    # With one arm, these reductions leave its own value and standard error.
    truth = values[0] / values[1] if ratio else np.subtract.reduce(values)
    standard_error = np.hypot.reduce(errors * (truth / values if ratio else 1))
    if not gate:
        return floats(-standard_error)

    ease = np.full(_RESAMPLES, np.inf)
    for sign, threshold in (1, gate.at_least), (-1, gate.at_most):
        if threshold is None:
            continue
        if q is not None and len(arms) == 1:
            # Only the proportion of values that clear the threshold matters.
            proportion = masses_by_arm[0] @ (sign * arms[0].points >= sign * threshold)
            clearance = proportion - (1 - q if sign > 0 else q)
        elif ratio:
            # The z-score of: group - threshold * baseline.
            difference = sign * (values[0] - threshold * values[1])
            clearance = difference / np.hypot(errors[0], threshold * errors[1])
        else:
            clearance = sign * (truth - threshold) / standard_error
        ease = np.minimum(ease, clearance)
    return ease


def _values_and_errors(
    points: Array, masses: Array, n: float, q: float | None
) -> Array:
    """Return each resample's mean or q-quantile, and its standard error in n values.

    `masses` has shape (resamples, points), and the result (2, resamples).
    """
    if q is None:
        means = masses @ points
        variances = (masses * (points - means[:, None]) ** 2).sum(axis=1)
        return floats([means, np.sqrt(variances / n)])
    # The quantiles two standard errors of a proportion to each side span four of its own.
    step = 2 * np.sqrt(q * (1 - q) / n)
    cumulative = masses.cumsum(axis=1)
    below, quantiles, above = (
        points.take((cumulative < proportion).sum(axis=1), mode="clip")
        for proportion in (q - step, q, q + step)
    )
    return floats([quantiles, (above - below) / 4])
