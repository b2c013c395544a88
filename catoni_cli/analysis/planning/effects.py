"""The smallest effect that a sample of a given size can show."""

import math
from collections.abc import Callable
from decimal import Decimal

from catoni_cli.analysis.planning.search import shortfall
from catoni_cli.analysis.planning.suppositions import Supposition
from catoni_cli.model.gate import Gate
from catoni_cli.numerics.arrays import Array, floats, require
from catoni_cli.numerics.solve import crossing


def nearest_truth(
    supposed: Supposition,
    gate: Gate,
    n: float,
    power: float,
    power_at: Callable[[float], float],
) -> float:
    """That has this power, to three digits of its distance from the gate's one threshold."""
    known, (start,) = supposed.known, gate.thresholds
    sign = 1 if gate.at_most is None else -1
    if (baseline := supposed.baseline_truth) is not None:
        start = (
            baseline * start
            if supposed.subject.contrast == "ratio"
            else baseline + start
        )

    def allowed(truth: float) -> float:
        return min(max(truth, known.low), known.high)

    def truth_at(distance: Array) -> float:
        digit = Decimal(1).scaleb(math.floor(math.log10(distance.item())) - 2)
        return allowed(
            float(round(Decimal(start + sign * distance.item()) / digit) * digit)
        )

    start = allowed(start)
    error = math.sqrt(
        (start * (1 - start) + 1 / n if known.variance is None else known.variance or 1)
        / n
    )
    found = crossing(
        lambda distance: floats(-shortfall(power_at(truth_at(distance)), power)),
        3 * error,
        limit=1 if known.variance is None else 1e6 * error,
        tolerance=0.003,
        stride=1.25,
    )
    require(
        found.below > 0, "this gate passes that often with no effect at all; change it"
    )
    require(
        found.above < math.inf,
        f"with n = {n:.0f}, no truth would pass that often; raise -n, or change the gate",
    )
    return truth_at(found.above)
