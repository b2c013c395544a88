"""Arrays, Series and DataFrames as rows."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, get_args

import numpy as np

from catoni_cli.analysis.shaping import Shaping, known_of_cells
from catoni_cli.analysis.source import Labelling, Source, Stretch
from catoni_cli.errors import InputError
from catoni_cli.model.assumptions import NOTHING_KNOWN, Assumptions
from catoni_cli.model.choices import Missing
from catoni_cli.model.limits import MAX_VALUE
from catoni_cli.numerics.arrays import Array, floats, require, shown

_ROWS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Observations:
    """Rows of data, and how they become the values that are bounded.

    Each array has one entry for each row, matched by position. The steps apply in the
    order below, as the command line's flags of the same names do.

    Args:
        values: an array, a Series, or several columns: a DataFrame, a dict of arrays,
            or a 2-D array with a row for each observation.
        by: labels that split the rows into groups; a DataFrame or a dict for several.
        equals: a cell becomes 1 if it equals this, and else 0.
        clip: move the values outside the assumed range to its ends.
        minus: subtract these values, row by row.
        above: a value becomes 1 if it is above this, and else 0.
        count: how many independent values each row stands for.
        cluster: labels of dependent rows; each cluster's average is one value.
        pair: labels on which two groups' rows are matched, in a comparison.
        missing: what NaN and None lead to: "error", "skip", or "worst", which fills
            in the least favourable end of the range.
    """

    values: Any
    _: KW_ONLY
    by: Any = None
    equals: object = None
    clip: bool = False
    minus: Any = None
    above: float | None = None
    count: Any = None
    cluster: Any = None
    pair: Any = None
    missing: Missing = "error"

    def __post_init__(self) -> None:
        require(
            self.missing in get_args(Missing), 'missing is "error", "skip" or "worst"'
        )
        require(
            self.above is None or np.isfinite(self.above),
            "above must be a finite number",
        )

    @property
    def shaping(self) -> Shaping:
        return Shaping(missing=self.missing, clip=self.clip, above=self.above)

    def source(self, known: Assumptions) -> Source:
        named = columns_of(self.values)
        others = [] if self.minus is None else [self.minus]
        raw = [np.asarray(cells) for cells in (*named.values(), *others)]
        numbers = [self._numbers(cells, known) for cells in raw]
        coded = (
            [] if self.by is None else list(map(_coded, columns_of(self.by).values()))
        )
        unit = self.pair if self.cluster is None else self.cluster
        units = None if unit is None else _coded(unit, blank_allowed=False)[0]
        counts = None if self.count is None else _counts(self.count)
        whole = Stretch(
            numbers[: len(named)],
            numbers[-1] if others else None,
            counts,
            tuple(codes for codes, _ in coded),
            units,
        )
        parts = [
            part for part in (*numbers, *whole.keys, counts, units) if part is not None
        ]
        require(numbers[0].size > 0, "a sample needs at least one value")
        require(
            all(part.shape == (numbers[0].size,) for part in parts),
            "each array must have one entry for each row",
        )
        self._require_one_index(named, unit)
        return Source(
            stretches=_stretches(whole),
            columns=tuple(named),
            minus=_name(self.minus, "other"),
            count=_name(self.count, "its count"),
            cluster=_name(self.cluster, "cluster"),
            pair=_name(self.pair, "pair"),
            labellings=tuple(labelling for _, labelling in coded),
            equals=None if self.equals is None else str(self.equals),
            truths=all(cells.dtype == bool for cells in raw),
        )

    def _require_one_index(self, named: dict[str | None, Any], unit: Any) -> None:
        """pandas would match rows by index, so a user may expect that of us."""
        parts = (*named.values(), self.by, self.minus, self.count, unit)
        indexes = [part.index for part in parts if hasattr(part, "iloc")]
        require(
            all(index.equals(indexes[0]) for index in indexes),
            "rows are matched by position, and these Series have different indexes; align them",
        )

    def _numbers(self, cells: Array, known: Assumptions) -> Array:
        if self.equals is not None:
            absent = _absent(cells)
            matches = np.zeros(cells.shape)
            matches[~absent] = cells[~absent] == self.equals
            return np.where(absent, np.nan, matches)
        numbers = floats(
            np.where(_absent(cells), np.nan, cells) if cells.dtype == object else cells
        )
        known = (
            NOTHING_KNOWN
            if self.clip
            else known_of_cells(known, self.shaping, truths=False)
        )
        strays = (numbers < max(known.low, -MAX_VALUE)) | (
            numbers > min(known.high, MAX_VALUE)
        )
        if known.binary:
            strays |= (numbers > 0) & (numbers < 1)
        if strays.any():
            limits = (
                known.range_words()
                if known.has_range
                else f"at most {MAX_VALUE:g} in size"
            )
            raise InputError(
                f"{shown(numbers[strays][0])} contradicts the range ({limits})"
            )
        return numbers


def as_observations(values: Any) -> Observations:
    return values if isinstance(values, Observations) else Observations(values)


def columns_of(table: Any) -> dict[str | None, Any]:
    """By name. A lone array has none, and the columns of a 2-D one count from 1."""
    if hasattr(table, "columns") or isinstance(table, Mapping):
        named: dict[str | None, Any] = {
            str(name): cells for name, cells in table.items()
        }
        require(len(named) == len(table.keys()) > 0, "the columns need distinct names")
        return named
    try:
        array = np.asarray(table)
    except ValueError:
        raise InputError("each array must have one entry for each row") from None
    require(
        array.ndim in (1, 2), "a sample is an array with a row for each observation"
    )
    if array.ndim == 1:
        name = getattr(table, "name", None)
        return {None if name is None else str(name): table}
    return {str(position): cells for position, cells in enumerate(array.T, 1)}


def _name(cells: Any, otherwise: str) -> str | None:
    return None if cells is None else str(getattr(cells, "name", None) or otherwise)


def _absent(cells: Array) -> Array:
    if cells.dtype != object:
        return (
            np.isnan(cells)
            if cells.dtype.kind in "fmM"
            else np.zeros(cells.shape, dtype=bool)
        )
    # pandas's NA cannot even be compared with itself.
    kinds = ("NoneType", "NAType", "NaTType")
    return np.array(
        [type(cell).__name__ in kinds or cell != cell for cell in cells], dtype=bool
    )


def _coded(labels: Any, *, blank_allowed: bool = True) -> tuple[Array, Labelling]:
    cells = np.asarray(labels)
    absent = _absent(cells)
    require(
        blank_allowed or not absent.any(), "a cluster's or a pair's label is missing"
    )
    if cells.dtype == object or absent.any():
        seen: dict[str, int] = {}
        texts = (
            "" if gone else str(cell) for cell, gone in zip(cells, absent, strict=True)
        )
        codes = np.array([seen.setdefault(text, len(seen)) for text in texts])
        distinct = np.array(list(seen), dtype=object)
    else:
        distinct, codes = np.unique(cells, return_inverse=True)
    return codes, lambda wanted: list(map(str, distinct[wanted]))


def _counts(counts: Any) -> Array:
    numbers = floats(counts)
    require(
        (numbers >= 0) & (numbers % 1 == 0), "a count must be a whole number from 0"
    )
    return numbers


def _stretches(whole: Stretch) -> Iterator[Stretch]:
    for start in range(0, whole.columns[0].size, _ROWS_AT_ONCE):
        yield whole.subset(slice(start, start + _ROWS_AT_ONCE))
