"""Decide a gate on many simulated samples by Gaffke's test, without solving for their limits.

A lower confidence limit is the largest mean that the test rejects. So the limit reaches a
threshold just when the test rejects that threshold, which takes one p-value, where solving for
both limits takes about fourteen. See "Intervals from a sample" in docs/theorems/means.md.
"""

import numpy as np

from catoni_cli.intervals.inversion import GaffkeTests, solve_limits
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array


def passes_gaffke_test(
    method: Gaffke, samples: Samples, gate: Gate, level: Level
) -> Array:
    """Whether each sample's verdict would be "shown". The range must be finite."""
    low, high = method.assumptions.low, method.assumptions.high
    # An upper limit is the negated lower limit of the negated sample, whose sign is -1. A side
    # with no threshold, or one that the range alone meets, needs no test.
    signed_thresholds = {}
    if gate.at_least is not None and gate.at_least > low:
        signed_thresholds[1] = gate.at_least
    if gate.at_most is not None and gate.at_most < high:
        signed_thresholds[-1] = -gate.at_most

    def threshold_if_rejected(tests: GaffkeTests) -> Array:
        """A cruder lower limit: the threshold where the test rejects it, and otherwise NaN."""
        threshold = np.full(tests.n.size, signed_thresholds[tests.sign[0]], dtype=float)
        is_rejected = method.log_p_values(tests, threshold) <= -level.log
        return np.where(is_rejected, threshold, np.nan)

    passed = np.ones(len(samples), dtype=bool)
    for sign in signed_thresholds:
        lower, upper = solve_limits(samples, level.log, [sign], threshold_if_rejected)
        passed &= np.isfinite(lower if sign > 0 else upper)
    return passed
