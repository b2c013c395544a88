"""From cells to the values that are bounded: clip, subtract, compare, and fill."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.source import Source, Stretch
from catoni_cli.errors import InputError
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Missing
from catoni_cli.model.claim import Subject
from catoni_cli.model.wording import counted
from catoni_cli.numerics.arrays import ULP, Array, floats, quiet, require, shown

PRESENT_ONLY = "; the claim is about the values present, not the missing ones"
WORST_FILLED = "; missing cells are filled with the least favourable end of the range"

_EXACT_DIGITS = 15
_EXACT_POWERS = 22  # 10 to this power is still a float


@dataclass(frozen=True, kw_only=True)
class Shaping:
    missing: Missing = "error"
    clip: bool = False
    above: float | None = None


class Values(NamedTuple):
    """One column of a stretch. `most` is `least` itself unless missing cells are filled."""

    least: Array
    most: Array
    missing: Array | None  # None if no cell is


def known_of_cells(
    known: Assumptions, shaping: Shaping, *, truths: bool
) -> Assumptions:
    """What holds of each cell, once it is clipped. `truths` says that they are True and False."""
    if shaping.clip:
        require(
            known.has_range and not known.binary, "--clip needs a --range to clip to"
        )
        return known
    if truths and known.low <= 0 and known.high >= 1:
        return replace(known, low=0, high=1, binary=True)
    # It describes the result, not the cells.
    if known.binary and shaping.above is not None:
        return known.within(-math.inf, math.inf)
    return known


class Shaper:
    """`known`, `subject` and `caveat` describe the final values."""

    def __init__(self, source: Source, shaping: Shaping, question: Question) -> None:
        self._source, self._shaping = source, shaping
        self._for_quantiles = bool(question.quantiles)
        self.fills = shaping.missing == "worst"
        self.moved = 0.0
        self._cells = self._known_of_cells(question.known)
        self.known = self._final(self._cells)
        self.zero_one = shaping.above is not None or (
            self._cells.binary and source.minus is None
        )
        if self.fills and not self.known.bounded:
            raise InputError(
                "--missing worst fills in the ends of the range, "
                "so it needs a --range with two finite ends"
            )

    def _known_of_cells(self, known: Assumptions) -> Assumptions:
        source, shaping = self._source, self._shaping
        if source.equals is not None:
            require(
                not shaping.clip, "--clip does not go with --equals, which gives 0 or 1"
            )
            require(
                shaping.above is None or source.minus is not None,
                "--above does not go with --equals, which gives 0 or 1 already",
            )
            return replace(known, binary=True)
        return known_of_cells(known, shaping, truths=source.truths)

    def _final(self, known: Assumptions) -> Assumptions:
        if self._shaping.above is not None:
            known = replace(known, low=0, high=1, binary=True)
        elif self._source.minus is not None:
            says_nothing = (
                known.has_range and not known.bounded and not known.has_spread
            )
            require(
                self._for_quantiles or not says_nothing,
                "a half-open --range says nothing of a difference; give both ends, or a variance",
            )
            known = known.of_differences()
        if self._source.unit is not None:
            known = known.within(known.low, known.high)
        return known

    @property
    def names(self) -> list[str | None]:
        minus = self._source.minus
        if minus is None:
            return list(self._source.columns)
        return [f"{name or 'values'} - {minus}" for name in self._source.columns]

    @property
    def subject(self) -> Subject:
        source, above = self._source, self._shaping.above
        before, after, noun = "", "", "mean"
        if self._shaping.clip:
            after = f" clipped to [{shown(self._cells.low)}, {shown(self._cells.high)}]"
        if source.equals is not None:
            after = f" equal to {source.equals}"
        if after and source.minus is not None:
            after = f" (each{'' if source.equals is None else ' as 1 if'}{after})"
        if above is not None:
            after += f" above {shown(above)}"
        if self.zero_one:
            noun = "share" if after else "rate"
        if source.cluster is not None:
            each = "share" if noun == "share" else "average"
            noun, before = "mean", f"the per-{source.cluster} {each} of "
        return Subject(noun, before, after)

    @property
    def caveat(self) -> str:
        """What must be added to a method's own assumptions."""
        source, parts = self._source, []
        if source.unit is not None:
            parts.append(
                f"; a value is the average of the rows that share a {source.unit}"
            )
        elif source.count is not None:
            parts.append(
                f"; each row stands for as many such values as {source.count} says"
            )
        return "".join(parts) + self.clip_caveat

    @property
    def clip_caveat(self) -> str:
        moved = f"; the claim is about the clipped values ({self.moved:.0f} moved)"
        return moved if self._shaping.clip else ""

    @property
    def missing_caveat(self) -> str:
        return WORST_FILLED if self.fills else PRESENT_ONLY

    def notices(self, missing: float) -> tuple[str, ...]:
        notices = []
        if missing:
            verb = "filled in" if self.fills else "skipped"
            notices.append(f"{verb} {counted(int(missing), 'missing value')}")
        if self.moved:
            notices.append(f"clipped {counted(int(self.moved), 'value')}")
        return tuple(notices)

    @quiet
    def values(self, stretch: Stretch) -> list[Values]:
        other = None if stretch.minus is None else self._bounded(stretch.minus, stretch)
        found = []
        for cells in stretch.columns:
            own = self._bounded(cells, stretch)
            missing = own.missing
            if other is not None and other.missing is not None:
                missing = other.missing if missing is None else missing | other.missing
            least = most = self._combined(own.least, other and other.most)
            if self.fills and missing is not None:
                most = self._combined(own.most, other and other.least)
            found.append(Values(least, most, missing))
        return found

    def _bounded(self, cells: Array, stretch: Stretch) -> Values:
        low, high = self._cells.low, self._cells.high
        if self._shaping.clip:
            outside = (cells < low) | (cells > high)
            counts = stretch.counts
            self.moved += float(
                np.count_nonzero(outside) if counts is None else counts[outside].sum()
            )
            cells = np.clip(cells, low, high)
        if not np.isnan(cells.min()):
            return Values(cells, cells, None)
        missing = np.isnan(cells)
        require(
            self._shaping.missing != "error",
            'a value is missing (NaN); fill it in, or set missing to "skip" or "worst"',
        )
        if not self.fills:
            return Values(cells, cells, missing)
        return Values(
            np.where(missing, low, cells), np.where(missing, high, cells), missing
        )

    def _combined(self, own: Array, other: Array | None) -> Array:
        above = self._shaping.above
        if other is None:
            return own if above is None else floats(own > above)
        if above is None:
            return _as_typed(own, other) if self._for_quantiles else floats(own - other)
        # 0.4 - 0.1 is not above 0.3, although in floats it is.
        sizes = np.nan_to_num(np.abs(own) + np.abs(other), posinf=0) + abs(above)
        return floats(own - other > above + (ULP * sizes if above else 0))


def _as_typed(own: Array, other: Array) -> Array:
    """The difference, less the error of writing decimals in binary: a quantile would show it."""
    size = np.maximum(np.abs(own), np.abs(other))
    power = _EXACT_DIGITS - 1 - np.floor(np.log10(size))
    exact = (power >= 0) & (power <= _EXACT_POWERS)
    scale = 10.0 ** np.where(exact, power, 0)
    for cells in own, other:
        exact &= np.round(cells * scale) / scale == cells
    return np.where(
        exact, (np.round(own * scale) - np.round(other * scale)) / scale, own - other
    )
