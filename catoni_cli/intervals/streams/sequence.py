"""One stream, for the library."""

import math
from collections.abc import Sized

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.intervals.streams.advancing import Feed, Stream, advance
from catoni_cli.intervals.streams.rules import Rules
from catoni_cli.intervals.streams.tallies import NOTHING
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Side
from catoni_cli.model.level import Level
from catoni_cli.model.limits import DEFAULT_EPS, MAX_VALUE
from catoni_cli.numerics.arrays import require
from catoni_cli.numerics.blocks import BLOCK
from catoni_cli.reading.arrays import sample_of


class ConfidenceSequence:
    """What `confidence_sequence` returns."""

    def __init__(self, known: Assumptions, level: Level) -> None:
        self._rules = Rules.of(known)
        self._stream, self._total = Stream.fresh(self._rules, level), 0.0
        self.method, self.assumes = self._rules.method, self._rules.assumes

    def extend(self, values: ArrayLike) -> None:
        """Take more values, in arrival order, and renew the ends."""
        cells = values if isinstance(values, Sized) else [values]
        if not len(cells):
            return
        values, known = sample_of(cells), self._rules.known
        low, high = max(known.low, -MAX_VALUE), min(known.high, MAX_VALUE)
        require(
            (values >= low) & (values <= high),
            "a value is not a finite number within the stated range",
        )
        require(not known.binary or np.isin(values, (0, 1)), "a value is not 0 or 1")
        stream = self._stream
        for start in range(0, values.size, BLOCK):
            part, last = values[start : start + BLOCK], start + BLOCK >= values.size
            feed = Feed(stream, part, part, asked=NOTHING)
            stream = advance(self._rules, [feed], renew=last)[0].stream
        self._stream, self._total = stream, self._total + float(values.sum())

    @property
    def n(self) -> int:
        return self._stream.n

    @property
    def mean(self) -> float:
        return self._total / self.n if self.n else math.nan

    @property
    def _mean_in_range(self) -> float:
        return float(self._rules.within_range(self.mean))

    @property
    def lower(self) -> float:
        return float(self._stream.ends.shown(self._mean_in_range).lower)

    @property
    def upper(self) -> float:
        return float(self._stream.ends.shown(self._mean_in_range).upper)

    @property
    def drifted(self) -> bool:
        """Whether no single mean fits the values. The ends are then NaN."""
        return bool(self._stream.ends.drifted)


def confidence_sequence(
    known: Assumptions, eps: float = DEFAULT_EPS, side: Side = "both"
) -> ConfidenceSequence:
    """An interval for a stream's true mean that holds at all times at once.

    With probability at least 1 - eps, the true mean lies between `lower` and `upper` after
    every call of `extend`, if the values are independent, share a mean, come in arrival
    order and are as `known` says. So you may look, and stop, whenever you like. For
    groups, comparisons and gates, use `Watcher`.

    Args:
        known: `Assumptions` with a finite range, a variance above 0, or both.
        eps: the chance that the interval ever misses.
        side: "both" by default. With "lower" or "upper", each end is at all of eps, and
            the guarantee is for the one named.

    >>> stream = confidence_sequence(Assumptions(binary=True))
    >>> stream.extend([1, 0, 1, 1] * 50)
    >>> stream.lower < 0.75 < stream.upper, stream.drifted
    (True, False)
    """
    return ConfidenceSequence(known, Level(eps, side))
