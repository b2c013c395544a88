"""The minimum detectable effect: the least that a sample of a given size can show.

It answers `catoni plan --versus 18% -n 45000 --at-least 0`, where n and a gate (a
pass/fail test) are given, and the true value is not. See docs/plans.md.
"""

import math
from collections.abc import Callable
from decimal import Decimal

from catoni_cli.analysis.planning.scenarios import Scenario
from catoni_cli.analysis.planning.search import power_shortfall
from catoni_cli.model.gate import Gate
from catoni_cli.numerics.arrays import Array, floats, require
from catoni_cli.numerics.solve import bracket_root


def nearest_detectable_truth(
    scenario: Scenario,
    gate: Gate,
    n: float,
    target_power: float,
    power_at: Callable[[float], float],
) -> float:
    """Return the true rate or mean, nearest to failing, that passes with `target_power`.

    `power_at(truth)` is the gate's chance of passing with n values. The gate must have one
    threshold. The answer keeps three significant digits of its distance from that threshold.
    """
    assumptions = scenario.assumptions
    direction = 1 if gate.at_most is None else -1  # in which the gate gets easier

    def clip_to_range(truth: float) -> float:
        return min(max(truth, assumptions.low), assumptions.high)

    borderline = clip_to_range(_truth_at_threshold(scenario, gate))

    def truth_at(distance: Array) -> float:
        # Rounding before the power is computed makes it the power of the number printed.
        last_digit = Decimal(1).scaleb(math.floor(math.log10(distance.item())) - 2)
        unrounded = Decimal(borderline + direction * distance.item())
        return clip_to_range(float(round(unrounded / last_digit) * last_digit))

    def spare_power(distance: Array) -> Array:
        return floats(-power_shortfall(power_at(truth_at(distance)), target_power))

    # The standard error only sets the scale of the search, and must not be 0.
    if assumptions.variance is None:  # the values are zeros and ones
        standard_error = math.sqrt((borderline * (1 - borderline) + 1 / n) / n)
        max_distance = 1.0
    else:
        standard_error = math.sqrt((assumptions.variance or 1) / n)
        max_distance = 1e6 * standard_error
    bracket = bracket_root(
        spare_power,
        3 * standard_error,
        limit=max_distance,
        tolerance=0.003,
        stride=1.25,
    )
    require(
        bracket.below > 0,
        "this gate passes that often with no effect at all; change it",
    )
    require(
        bracket.above < math.inf,
        f"with n = {n:.0f}, no true value would pass that often; raise -n, or change the gate",
    )
    return truth_at(bracket.above)


def _truth_at_threshold(scenario: Scenario, gate: Gate) -> float:
    """Return the group's true value that puts the gated quantity exactly on its threshold."""
    (threshold,) = gate.thresholds
    baseline = scenario.baseline_truth
    if baseline is None:
        return threshold
    if scenario.subject.contrast == "ratio":
        return baseline * threshold
    return baseline + threshold
