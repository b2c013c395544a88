"""The ratio of two means, from matched values in a range."""

import math
from dataclasses import dataclass

import numpy as np

from catoni_cli.bounds.inequality import DERIVED
from catoni_cli.intervals.inversion import SOURCE, tests_of
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.solve import crossing


@dataclass(frozen=True)
class PairedRatio:
    low: float
    high: float

    method = "gaffke-ratio"
    idea = "At the true ratio r, the differences X - r Y have mean 0, so test that for each r."
    statement = (
        "the lower end is the least r at which P(D_0 * ({a} - r * {b}) + sum D_i (X_i - r Y_i) "
        "<= 0) is above exp(-{L}), for {n} + 1 random weights D that are uniform on the "
        "simplex; the upper end mirrors it"
    )
    source = f"{DERIVED}. It rests on {SOURCE}"

    @quiet
    def lower_end(self, first: Array, second: Array, level: Level) -> float:
        least = self.low / self.high

        def surprise_left(excess: Array) -> Array:
            ratio = least + float(excess)
            floor = self.low - ratio * self.high
            if floor >= 0:
                return floats(-math.inf)
            samples = Samples(first - ratio * second)
            tests = tests_of(
                [samples[0].atoms(level.log)], samples.n, samples.mean, np.ones(1)
            )
            return floats(
                tests.log_p_value(tests.points, floats([floor]))[0] + level.log
            )

        start = min(first.sum() / second.sum(), first.size) - least
        found = crossing(surprise_left, start, limit=1e150, tolerance=1e-8, stride=1.3)
        return least + float(found.below)
