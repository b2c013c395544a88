"""The ratio of two means, from matched values in a range."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from catoni_cli.intervals.contrast import inverse
from catoni_cli.intervals.inversion import SOURCE, tests_of
from catoni_cli.intervals.method import Ends, Method
from catoni_cli.intervals.sample import Samples
from catoni_cli.intervals.sample_size import size_to_decide
from catoni_cli.intervals.two_samples import PairedSamples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.working import DERIVED, Working
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.solve import crossing


@dataclass(frozen=True)
class PairedRatio(Method[PairedSamples]):
    known: Assumptions

    method = "gaffke-ratio"
    idea = "At the true ratio r, the differences X - r Y have mean 0, so test that for each r."
    statement = (
        "the lower end is the least r at which P(D_0 * ({a} - r * {b}) + sum D_i (X_i - r Y_i) "
        "<= 0) is above exp(-{L}), for {n} + 1 random weights D that are uniform on the "
        "simplex; the upper end mirrors it"
    )
    source = f"{DERIVED}. It rests on {SOURCE}"

    @property
    def assumes(self) -> str:
        return f"independent pairs with common means, {self.known.range_words()}"

    def workings_for(self, data: PairedSamples, level: Level) -> list[Working]:
        ends = {"a": self.known.low, "b": self.known.high}
        return [Working(self, {**ends, "n": data.sizes[0], "L": level.log})]

    @quiet
    def checked_ends(self, data: PairedSamples, level: Level) -> Ends:
        spans = [slice(*edges) for edges in pairwise(data.edges)]
        lower, opposite = (
            floats(
                [
                    self.lower_end(data.least[top, at], data.most[1 - top, at], level)
                    for at in spans
                ]
            )
            for top in (0, 1)
        )
        upper = np.where(opposite > 0, inverse(opposite), np.nan)
        arms = data.middles
        return Ends(arms[0] / arms[1], lower, upper, arms=arms)

    def size_to_decide(
        self, data: PairedSamples, ends: Ends, gate: Gate, level: Level
    ) -> Array:
        unknown = np.full(len(data), np.nan)
        if data.filled:
            return unknown
        return size_to_decide(
            data.sizes, ends, unknown, gate, level, adapts=False, ratio=True
        )

    @quiet
    def lower_end(self, first: Array, second: Array, level: Level) -> float:
        least = self.known.low / self.known.high

        def surprise_left(excess: Array) -> Array:
            ratio = least + float(excess)
            floor = self.known.low - ratio * self.known.high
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
