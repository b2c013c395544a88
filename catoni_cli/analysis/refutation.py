"""Refuse a gate with --fail-on refuted that no data could have failed.

A gate is a pass/fail test. With that flag it passes unless its claim is refuted, so a sample
too small to refute anything would pass whatever its values. To detect that, the method is run
on the most extreme sample of the same size.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from catoni_cli.analysis.records import ClaimResults
from catoni_cli.analysis.rows.designs.labelled_samples import LabelledSamples
from catoni_cli.errors import InputError
from catoni_cli.intervals.method import Data, Method
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.quantity import Contrast
from catoni_cli.model.ratio_assumptions import RatioAssumptions, denominator_of
from catoni_cli.model.sampling import what_n_counts
from catoni_cli.numerics.arrays import floats

_MAX_SIZE_TRIED = 1 << 22
_FAR_FACTOR = 1e9  # this many times the question's largest scale is as good as infinite
_NEVER_FAILS = "so --fail-on refuted could never fail it"


def refuse_irrefutable(
    finding: ClaimResults,
    samples: LabelledSamples[Data],
    gate: Gate,
    method_of: Callable[[Data], Method[Data]],
) -> None:
    """Raise an error if an undecided record could not have been refuted by any values.

    The message says how large a sample it would take. `method_of` gives the method for a batch
    of one sample.
    """
    # A record with no values, or with no part of eps, can never be refuted.
    for record in np.flatnonzero(~samples.present).tolist():
        raise InputError(
            samples.locate_message(record, f"{finding.note[record]}, {_NEVER_FAILS}")
        )
    fractions = finding.levels.fractions
    for record in np.flatnonzero(fractions == 0).tolist():
        cause = f"{finding.note[record]}, {_NEVER_FAILS}; add rows, or drop --fail-on"
        raise InputError(samples.locate_message(record, cause))
    low, high = _extreme_values(finding, samples, gate)

    def is_refutable(sample: Data, level: Level, min_size: float) -> bool:
        """Whether an all-low or an all-high sample refutes the gate, at this size or `min_size`."""
        for value, opposite in (low, high), (high, low):
            extreme_sample = sample.constant_at(value, opposite, min_size)
            if isinstance(samples.assumptions, RatioAssumptions):
                _clip_pairs(extreme_sample, samples.assumptions)
            limits = method_of(extreme_sample).compute_limits(extreme_sample, level)
            if gate.verdicts(limits.lower, limits.upper)[0] == "refuted":
                return True
        return False

    undecided = np.flatnonzero(
        gate.verdicts(finding.lower, finding.upper) == "undecided"
    )
    # Of the records of one size, the one with the least eps is the hardest to refute.
    undecided = undecided[np.argsort(fractions[undecided], kind="stable")]
    _, first_of_each_size = np.unique(
        samples.data.sizes[undecided], axis=0, return_index=True
    )
    # Every record has values by this point, so its index is also its index in the data.
    for record in undecided[first_of_each_size].tolist():
        sample = samples.data.take(np.array([record]))
        level = finding.level_of(record)
        if is_refutable(sample, level, 1):
            continue
        needed_size = _smallest_sufficient_size(partial(is_refutable, sample, level))
        cause = f"no values could refute the gate, {_NEVER_FAILS}; "
        if needed_size is None:
            cause += "check the gate against the range, and any q"
        else:
            cause = f"with so few rows, {cause}it takes {needed_size} {what_n_counts(samples.sampling)}"
        raise InputError(samples.locate_message(record, cause))


def _clip_pairs(extreme_sample: Any, assumptions: RatioAssumptions) -> None:
    """Move the numerators and the denominators of a made-up sample into their own ranges."""
    pairs = getattr(extreme_sample, "arms", extreme_sample).lowest
    for row, assumed in zip(pairs, (assumptions, assumptions.denominator), strict=True):
        np.clip(row, assumed.low, assumed.high, out=row)


def _extreme_values(
    finding: ClaimResults, samples: LabelledSamples[Data], gate: Gate
) -> tuple[float, float]:
    """The lowest and the highest value to try: the range's endpoints, or far out if it has none."""
    assumptions = samples.assumptions
    scales = [
        1,
        *gate.thresholds,
        assumptions.low,
        assumptions.high,
        math.sqrt(assumptions.variance or 0),
    ]
    if assumptions.moment:
        scales.append(assumptions.moment[1] ** (1 / assumptions.moment[0]))
    magnitudes = np.abs(floats(scales))
    far = _FAR_FACTOR * magnitudes[np.isfinite(magnitudes)].max()
    is_ratio = isinstance(finding.quantity, Contrast) and finding.quantity.ratio
    denominator = denominator_of(assumptions)
    low = min(assumptions.low, denominator.low)
    high = max(assumptions.high, denominator.high)
    return max(low, 0 if is_ratio else -far), min(high, far)


def _smallest_sufficient_size(suffices: Callable[[int], bool]) -> int | None:
    """Find the smallest size that suffices, by doubling and bisection. None if it is too large."""
    enough = 2
    while not suffices(enough):
        if (enough := 2 * enough) > _MAX_SIZE_TRIED:
            return None
    return bisect_left(range(enough), True, enough // 2, key=suffices)
