"""What a command hands to the renderers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

# One array per field: floats with NaN for null, booleans, or objects (text, booleans, None).
Records: TypeAlias = dict[str, NDArray[Any]]

WHOLE_NUMBERS = frozenset({"n", "approx_n", "missing", "cluster", "size", "row"})


def records_of(fields: Mapping[str, Any]) -> Records:
    """Flat records from fields that broadcast against each other."""
    arrays = [
        np.asarray(value, dtype=object if isinstance(value, str) else None)
        for value in fields.values()
    ]
    return {
        name: array.ravel()
        for name, array in zip(fields, np.broadcast_arrays(*arrays), strict=True)
    }


def records_from_rows(rows: Sequence[Mapping[str, Any]]) -> Records:
    def column(name: str) -> NDArray[Any]:
        values = [row[name] for row in rows]
        numeric = isinstance(values[0], int | float) and not isinstance(values[0], bool)
        return np.array(values, dtype=float if numeric else object)

    return {name: column(name) for name in rows[0]}


def texts(values: Sequence[str | None]) -> NDArray[Any]:
    return np.array(values, dtype=object)


def record_count(records: Records) -> int:
    return len(next(iter(records.values())))


class Column(NamedTuple):
    """A field as the table shows it. A guarantee is rounded away from what it claims."""

    field: str
    rounding: Literal["up", "down", "nearest", "exact"] = "exact"
    title: str = ""


class Series(NamedTuple):
    label: str
    x: ArrayLike
    y: ArrayLike
    style: Literal["line", "dashed", "dots", "far", "marks", "spans"] = (
        "line"  # spans join pairs of points
    )


class Picture(NamedTuple):
    series: list[Series]
    x_label: str
    y_label: str
    log_axes: bool = False
    rows: Sequence[str] = ()  # names for y = 1, 2, ...


@dataclass(kw_only=True)
class Report:
    records: Records
    heading: list[str]  # the method, the claim in words, the assumptions
    columns: list[Column]
    across: str | None = (
        None  # a field whose values head the columns; the last of `columns` fills them
    )
    shown: Records | None = None  # the table's rows, where they are not the records
    thresholds: tuple[
        float, ...
    ] = ()  # numbers that the shown ends must be told apart from
    footer: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # shown in every format
    verdict: str = ""
    passed: bool = True
    explain: Callable[[], list[str]] = list
    picture: Callable[[], Picture] | None = None
    files: dict[str, Records] = field(default_factory=dict)  # further outputs, by path
