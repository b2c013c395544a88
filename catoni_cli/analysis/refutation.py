"""A gate that fails only when refuted must be one that could have been."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from catoni_cli.analysis.records import Finding
from catoni_cli.analysis.rows.units import Units
from catoni_cli.errors import InputError
from catoni_cli.intervals.method import Method
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.quantity import Contrast
from catoni_cli.model.sampling import what_n_counts
from catoni_cli.numerics.arrays import floats

_LARGEST_TRIED = 1 << 22
_FAR = 1e9  # times every scale in the question: as good as infinite
_NEVER_FAILS = "so --fail-on refuted could never fail it"


def refuse_irrefutable(
    finding: Finding,
    units: Units[Any],
    gate: Gate,
    method_of: Callable[[Any], Method[Any]],
) -> None:
    """The data most against the gate, at each undecided record's size, must refute it."""
    for record in np.flatnonzero(~units.present).tolist():
        raise InputError(
            units.placed(record, f"{finding.note[record]}, {_NEVER_FAILS}")
        )
    fractions = finding.levels.fractions
    for record in np.flatnonzero(fractions == 0).tolist():
        cause = f"{finding.note[record]}, {_NEVER_FAILS}; add rows, or drop --fail-on"
        raise InputError(units.placed(record, cause))
    low, high = _extremes(finding, units, gate)

    def refutable(data: Any, level: Level, least: float) -> bool:
        for ends in (low, high), (high, low):
            against = data.constant_at(*ends, least)
            found = method_of(against).checked_ends(against, level)
            if gate.verdicts(found.lower, found.upper)[0] == "refuted":
                return True
        return False

    undecided = np.flatnonzero(
        gate.verdicts(finding.lower, finding.upper) == "undecided"
    )
    # Of the records of one size, the one with the least eps is the hardest to refute.
    undecided = undecided[np.argsort(fractions[undecided], kind="stable")]
    _, firsts = np.unique(units.data.sizes[undecided], axis=0, return_index=True)
    for record in undecided[firsts].tolist():
        data = units.data.take(np.array([record]))
        level = finding.level_of(record)
        if refutable(data, level, 1):
            continue
        needed = _least_size(partial(refutable, data, level))
        cause = f"no values could refute the gate, {_NEVER_FAILS}; "
        if needed is None:
            cause += "check the gate against the range, and any q"
        else:
            cause = f"with so few rows, {cause}it takes {needed} {what_n_counts(units.sampling)}"
        raise InputError(units.placed(record, cause))


def _extremes(finding: Finding, units: Units[Any], gate: Gate) -> tuple[float, float]:
    known = units.known
    scales = [
        1,
        *gate.thresholds,
        known.low,
        known.high,
        math.sqrt(known.variance or 0),
    ]
    if known.moment:
        scales.append(known.moment[1] ** (1 / known.moment[0]))
    sizes = np.abs(floats(scales))
    far = _FAR * sizes[np.isfinite(sizes)].max()
    ratio = isinstance(finding.quantity, Contrast) and finding.quantity.ratio
    return max(known.low, 0 if ratio else -far), min(known.high, far)


def _least_size(suffices: Callable[[int], bool]) -> int | None:
    enough = 2
    while not suffices(enough):
        if (enough := 2 * enough) > _LARGEST_TRIED:
            return None
    return bisect_left(range(enough), True, enough // 2, key=suffices)
