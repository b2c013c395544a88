"""Arrays, Series and DataFrames as rows."""

from collections.abc import Mapping, Sized
from contextlib import AbstractContextManager, nullcontext
from dataclasses import KW_ONLY, dataclass
from typing import Any, SupportsFloat, get_args

import numpy as np

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.history import ReadingHistory
from catoni_cli.analysis.rows.missing import MissingRule
from catoni_cli.analysis.rows.roles import ColumnRole
from catoni_cli.analysis.rows.sizes import Sizes
from catoni_cli.analysis.rows.source import Input, opened
from catoni_cli.analysis.rows.steps import Steps
from catoni_cli.analysis.rows.stretch import Source
from catoni_cli.model.choices import Missing
from catoni_cli.model.where import Where
from catoni_cli.numerics.arrays import require
from catoni_cli.reading.arrays import Columns, columns_of
from catoni_cli.reading.formats.in_memory import ArrayTable, label_of


@dataclass(frozen=True)
class Observations:
    """Rows of data, and how they become the values that are bounded.

    Each array has one entry for each row, matched by position. Cells are read as a file's
    are, and the steps apply in the order below, as the flags of the same names do.

    Args:
        values: an array or a Series; or several columns, as a DataFrame, a dict, a list
            of arrays, or a 2-D array with a row for each observation.
        where: True for each row to keep.
        by: labels that split the rows into groups; several columns, if you like.
        strata: labels, to bound the average of each one's true mean.
        sizes: the strata's sizes or weights, as a dict or a Series by label; or a table of
            the labels, the sizes, and perhaps columns named `low` and `high`. Each listed
            stratum counts, whatever `where` keeps.
        equals: a cell becomes 1 if it matches this, and else 0.
        matches: a cell becomes 1 if it matches this column's, and else 0.
        literal: cells match only as they are typed, and only an empty one is missing.
        clip: move the values outside the assumed range to its ends.
        minus: subtract these values, row by row.
        above: a value becomes 1 if it is above this, and else 0.
        per: bound the true total of the values over this column's.
        proxy: a cheaper measure of every row; then a missing value was not measured.
        trials: each value is the number of successes among so many independent trials.
        count: how many independent values each row stands for.
        cluster: labels of dependent rows. A mean is that of the clusters' averages, and
            a quantile that of a random row of a random cluster.
        block: each so many consecutive rows of a group are a cluster.
        average: labels, for a quantile of each one's average.
        pair: labels on which two groups' rows are matched, in a comparison.
        independent: the order of the rows means nothing, so do not look at it.
        missing: what NaN, None, NaT and masked cells lead to: "error", "skip", or
            "worst", which fills in the least favourable end of the range.

    >>> rows = Observations(["ok", "fail", None, "ok"], equals="fail", missing="skip")
    >>> found = mean_interval(rows)
    >>> found.n, found.missing, round(found.upper, 3)
    (3, 1, 0.906)
    """

    values: Any
    _: KW_ONLY
    where: Any = None
    by: Any = None
    strata: Any = None
    sizes: Any = None
    equals: object = None
    matches: Any = None
    literal: bool = False
    clip: bool = False
    minus: Any = None
    above: float | None = None
    per: Any = None
    proxy: Any = None
    trials: Any = None
    count: Any = None
    cluster: Any = None
    block: int | None = None
    average: Any = None
    pair: Any = None
    independent: bool = False
    missing: Missing = "error"

    def __post_init__(self) -> None:
        require(
            isinstance(self.missing, str) and self.missing in get_args(Missing),
            'missing is "error", "skip" or "worst"',
        )
        for name, number in ("above", self.above), ("block", self.block):
            require(
                number is None or _is_number(number),
                f"--{name} takes one number",
            )
        require(
            self.count is None or self.trials is None,
            "give --count or --trials, not both",
        )


def table_of(
    data: Any, question: Question, label: Any = None
) -> tuple[ArrayTable, Steps]:
    """From `Observations`, or anything that it takes. `label` is a classifier's truth."""
    rows = data if isinstance(data, Observations) else Observations(data)
    columns: Columns = []

    def added(cells: Any, unnamed: str = "") -> tuple[int, ...]:
        start = len(columns)
        if cells is not None:
            columns.extend((name or unnamed, own) for name, own in columns_of(cells))
        return tuple(range(start, len(columns)))

    def lone(argument: str, unnamed: str) -> tuple[int, ...]:
        places = added(
            label if argument == "label" else getattr(rows, argument), unnamed
        )
        require(len(places) <= 1, f"--{argument} takes one column")
        return places

    require(rows.values is not None, "a sample needs at least one value")
    mask = lone("where", "the condition")
    positions = {
        ColumnRole.VALUE: added(rows.values),
        ColumnRole.MATCHES: lone("matches", "its match"),
        ColumnRole.BY: added(rows.by, "by"),
        ColumnRole.STRATA: added(rows.strata, "stratum"),
    }
    sizes = _sizes_of(rows, [columns[at][0] for at in positions[ColumnRole.STRATA]])
    positions |= {
        ColumnRole.MINUS: lone("minus", "other"),
        ColumnRole.PER: lone("per", "unit"),
        ColumnRole.PROXY: lone("proxy", "its proxy"),
        ColumnRole.LABEL: lone("label", "the label"),
        ColumnRole.COUNT: lone("count", "its count") or lone("trials", "its trials"),
        ColumnRole.CLUSTER: added(rows.cluster, "cluster"),
        ColumnRole.AVERAGE: added(rows.average, "label"),
        ColumnRole.PAIR: added(rows.pair, "pair"),
    }
    steps = Steps(
        columns=positions,
        where=tuple(Where(str(at), ">=", "1", "the rows chosen") for at in mask),
        literal=rows.literal,
        sizes=sizes,
        equals=None if rows.equals is None else label_of(rows.equals),
        clip=rows.clip,
        above=rows.above,
        totals=rows.trials is not None,
        block=rows.block,
        independent=rows.independent,
        missing=MissingRule(rows.missing, bool(question.gate)),
    )
    table = ArrayTable(columns, rows.missing, rows.literal)
    require(
        all(map(table.holds_truths, mask)),
        "--where takes True or False for each row",
    )
    return table, steps


def _sizes_of(rows: Observations, strata: list[str]) -> Sizes | None:
    if rows.sizes is None:
        return None
    require(bool(strata), "--sizes needs --strata, the labels")
    sizes = rows.sizes
    if hasattr(sizes, "reset_index") and (sizes.ndim == 1 or any(sizes.index.names)):
        sizes = sizes.reset_index(name="") if sizes.ndim == 1 else sizes.reset_index()
    pairs = list(sizes.items()) if isinstance(sizes, Mapping) else []
    if pairs and all(_is_scalar(size) for _, size in pairs):
        table = [
            (*(label if isinstance(label, tuple) else [label]), size)
            for label, size in pairs
        ]
        require(
            all(len(row) == len(strata) + 1 for row in table),
            "--sizes needs a label for each column of --strata",
        )
        sizes = dict(enumerate(zip(*table, strict=True)))
    else:
        require(
            all(isinstance(name, str) for name, _ in pairs),
            "--sizes takes one size for each label, or a table with named columns",
        )
    return Sizes.read(ArrayTable(columns_of(sizes), literal=rows.literal), strata)


def _is_number(value: object) -> bool:
    return (
        isinstance(value, SupportsFloat)
        and _is_scalar(value)
        and not isinstance(value, np.timedelta64)
    )


def _is_scalar(value: object) -> bool:
    return (
        isinstance(value, str)
        or not isinstance(value, Sized)
        or getattr(value, "ndim", 1) == 0
    )


def as_input(table: ArrayTable, name: str = "") -> Input:
    return Input(name, lambda: nullcontext(table))


def rows_of(
    data: Any, question: Question, history: ReadingHistory | None = None
) -> AbstractContextManager[Source]:
    table, steps = table_of(data, question)
    return opened([as_input(table)], steps, question, history)
