"""The public Python interface to a confidence sequence for the mean of one stream.

A confidence sequence is a confidence interval that is anytime-valid: it may be read after every
value. This module checks the user's values and holds the state, and `advancing.py` does the
work. See "Streams" in docs/theorems/streams.md.
"""

import math
from collections.abc import Sized

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.intervals.streams.advancing import (
    Feed,
    ReportedLimits,
    StreamState,
    advance_streams,
)
from catoni_cli.intervals.streams.rules import SequenceRules
from catoni_cli.intervals.streams.tallies import EMPTY_ARRAY
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Side
from catoni_cli.model.level import Level
from catoni_cli.model.supported_ranges import DEFAULT_EPS, MAX_VALUE
from catoni_cli.numerics.arrays import Array, require
from catoni_cli.numerics.blocks import BLOCK_SIZE
from catoni_cli.reading.arrays import read_sample


class ConfidenceSequence:
    """An anytime-valid confidence interval for a stream's mean, made by `confidence_sequence`.

    Pass values to `extend`, and read `lower` and `upper` whenever you like. `method` names the
    method, and `assumes` says what its guarantee rests on.
    """

    def __init__(self, known: Assumptions, level: Level) -> None:
        self._rules = SequenceRules.from_assumptions(known)
        self._stream = StreamState.initial(self._rules, level)
        self._total = 0.0
        self.method = self._rules.method
        self.assumes = self._rules.assumes

    def extend(self, values: ArrayLike) -> None:
        """Add one value or several, in arrival order, and update the confidence limits."""
        sequence = values if isinstance(values, Sized) else [values]
        if not len(sequence):
            return
        values = read_sample(sequence)
        self._check_values(values)
        # The object changes only at the end, so an interrupt leaves it as it was.
        stream = self._stream
        for start in range(0, values.size, BLOCK_SIZE):
            block = values[start : start + BLOCK_SIZE]
            is_last_block = start + BLOCK_SIZE >= values.size
            feed = Feed(stream, block, block, requested_sizes=EMPTY_ARRAY)
            stream = advance_streams(self._rules, [feed], renew=is_last_block)[0].stream
        self._stream, self._total = stream, self._total + float(values.sum())

    def _check_values(self, values: Array) -> None:
        """Raise InputError if a value contradicts the assumptions."""
        assumptions = self._rules.assumptions
        low, high = max(assumptions.low, -MAX_VALUE), min(assumptions.high, MAX_VALUE)
        require(
            (values >= low) & (values <= high),
            "a value is not a finite number within the stated range",
        )
        require(
            not assumptions.binary or np.isin(values, (0, 1)), "a value is not 0 or 1"
        )

    @property
    def n(self) -> int:
        """The number of values so far."""
        return self._stream.n

    @property
    def mean(self) -> float:
        """The mean of the values so far, or NaN if there are none."""
        return self._total / self.n if self.n else math.nan

    @property
    def _reported_limits(self) -> ReportedLimits:
        mean_in_range = float(self._rules.clip_to_range(self.mean))
        return self._stream.limits.reported(mean_in_range)

    @property
    def lower(self) -> float:
        """The lower confidence limit for the true mean."""
        return float(self._reported_limits.lower)

    @property
    def upper(self) -> float:
        """The upper confidence limit for the true mean."""
        return float(self._reported_limits.upper)

    @property
    def drifted(self) -> bool:
        """Whether no single mean fits the values. Both limits are then NaN."""
        return bool(self._stream.limits.drifted)


def confidence_sequence(
    known: Assumptions, eps: float = DEFAULT_EPS, side: Side = "both"
) -> ConfidenceSequence:
    """Start an anytime-valid confidence interval for a stream's true mean.

    With probability at least 1 - eps, the true mean lies between `lower` and `upper` after
    every call of `extend`, if the values are independent, share a mean, come in arrival
    order and are as `known` says. So you may look, and stop, whenever you like. For
    groups, comparisons and gates, use `Watcher`.

    Args:
        known: `Assumptions` with a finite range, a variance above 0, or both.
        eps: the probability that the interval ever misses the true mean.
        side: "both" by default. With "lower" or "upper", each limit is computed with all
            of eps, and the guarantee is only for the one named.

    >>> stream = confidence_sequence(Assumptions(binary=True))
    >>> stream.extend([1, 0, 1, 1] * 50)
    >>> stream.lower < 0.75 < stream.upper, stream.drifted
    (True, False)
    """
    return ConfidenceSequence(known, Level(eps, side))
