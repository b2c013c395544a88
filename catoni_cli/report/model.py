"""What an answer becomes before it has a format."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, NewType, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from catoni_cli.model.choices import Detail, Swept

OwnField = NewType("OwnField", str)  # named after one of the user's columns
Field: TypeAlias = (
    Literal["method", "n", "eps", "assumes", "note", "verdict"]
    | Literal["deviation", "tail", "vacuous", "log_eps"]
    | Literal["lambda", "psi", "dpsi", "d2psi", "v_bar", "v_sup"]
    | Literal["column", "group", "missing", "mean", "estimate", "side", "q", "rows"]
    | Literal["lower", "upper", "approx_lower", "approx_upper"]
    | Literal["baseline", "baseline_n", "value", "baseline_value", "strata"]
    | Literal["selected", "ruled_out", "excess", "power", "successes", "expect"]
    | Literal["n_low", "n_high"]
    | Literal["rank_lower", "rank_upper", "alarm"]
    | Literal["metric", "class", "threshold", "accepted"]
    | Literal["precision", "recall", "specificity"]
    | Literal["term", "coefficient", "least_squares", "cluster", "size"]
    | Literal["row", "prediction", "residual", "weight"]
    | Detail
    | Swept
    | OwnField
)
# One array for each field: floats with NaN for null, booleans, or objects.
Records: TypeAlias = dict[Field, NDArray[Any]]

WHOLE_NUMBERS: frozenset[Field] = frozenset(
    {
        "n",
        "approx_n",
        "baseline_n",
        "n_low",
        "n_high",
        "rows",
        "strata",
        "missing",
        "successes",
        "cluster",
        "size",
        "row",
        "dim",
        "rank_lower",
        "rank_upper",
    }
)


def records_of(fields: Mapping[Field, Any]) -> Records:
    """Flat records from fields that broadcast against each other. None leaves a field out."""
    arrays = {
        name: np.asarray(value, dtype=object if isinstance(value, str) else None)
        for name, value in fields.items()
        if value is not None
    }
    shape = np.broadcast_shapes((1,), *(array.shape for array in arrays.values()))
    return {
        name: np.broadcast_to(array, shape).reshape(-1)
        for name, array in arrays.items()
    }


def record_count(records: Records) -> int:
    return len(next(iter(records.values())))


def varies(values: NDArray[Any]) -> bool:
    """NaN is no value, and so differs from nothing."""
    if values.dtype.kind == "f":
        return bool(((values != values[0]) & ~np.isnan(values)).any())
    return bool(values[-1] != values[0] or (values != values[0]).any())


def varying(records: Records, names: Sequence[Field]) -> list[Field]:
    """Those of these fields that tell some records from others."""
    return [name for name in names if name in records and varies(records[name])]


class Heading(NamedTuple):
    """A field as a table shows it. A guarantee is rounded away from what it claims."""

    field: Field
    rounding: Literal["up", "down", "nearest", "exact"] = "exact"
    title: str = ""


class Curve(NamedTuple):
    label: str
    x: ArrayLike
    y: ArrayLike
    # Spans join pairs of points. An infinite end runs off the edge, with an arrow.
    style: Literal["line", "dashed", "dots", "far", "marks", "spans"] = "line"


class Picture(NamedTuple):
    curves: list[Curve]
    x_label: str
    y_label: str
    log_axes: Literal["", "x", "xy"] = ""
    rows: Sequence[str] = ()  # names for y = 1, 2, ...
    x_marks: Sequence[tuple[str, float]] = ()  # labelled lines across the picture
    y_marks: Sequence[tuple[str, float]] = ()
    # What holds of the curves drawn. With no title, a file has the report's answer and terms.
    title: str = ""
    notes: Sequence[str] = ()
    left_out: Sequence[str] = ()  # sentences on what only the table has
    shared: Sequence[str] = ()  # what the rows' names have in common, and so leave out


@dataclass(kw_only=True, eq=False)
class Report:
    """For people, the answer comes first, then the table, then its terms."""

    records: Records
    answer: list[str]
    terms: list[str]  # the assumptions and the method
    headings: list[Heading]
    # Its values head the columns, which the last heading fills.
    across: Field | None = None
    shown: Records | None = None  # the table's rows, where they are not the records
    thresholds: tuple[float, ...] = ()  # the ends shown must be told apart from these
    names: Sequence[str] = ()  # users' words in the sentences that no record holds
    compared: str | None = None  # the part of every group's label that the answer names
    advice: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # shown in every format
    notices: list[str] = field(default_factory=list)  # of what was skipped, for stderr
    verdict: str = ""
    passed: bool = True
    explain: Callable[[], list[str]] = list
    picture: Callable[[], Picture] | None = None
    side_records: Records | None = None  # for --weights, --predictions or --labels
