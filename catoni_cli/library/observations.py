"""Arrays, Series and DataFrames as rows."""

from collections.abc import Mapping, Sized
from contextlib import AbstractContextManager, nullcontext
from dataclasses import KW_ONLY, dataclass
from typing import Any, SupportsFloat, get_args

import numpy as np

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.history import ReadingHistory
from catoni_cli.analysis.rows.missing import MissingRule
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

    def added(cells: Any, unnamed: str = "") -> tuple[str, ...]:
        start = len(columns)
        if cells is not None:
            columns.extend((name or unnamed, own) for name, own in columns_of(cells))
        return tuple(map(str, range(start, len(columns))))

    def lone(argument: str, unnamed: str) -> str | None:
        places = added(
            label if argument == "label" else getattr(rows, argument), unnamed
        )
        require(len(places) <= 1, f"--{argument} takes one column")
        return places[0] if places else None

    require(rows.values is not None, "a sample needs at least one value")
    mask = lone("where", "the condition")
    steps = Steps(
        columns=added(rows.values),
        where=() if mask is None else (Where(mask, ">=", "1", "the rows chosen"),),
        matches=lone("matches", "its match"),
        literal=rows.literal,
        by=added(rows.by, "by"),
        strata=(strata := added(rows.strata, "stratum")),
        sizes=_sizes_of(rows, [columns[int(at)][0] for at in strata]),
        equals=None if rows.equals is None else label_of(rows.equals),
        clip=rows.clip,
        minus=lone("minus", "other"),
        above=rows.above,
        per=lone("per", "unit"),
        proxy=lone("proxy", "its proxy"),
        label=lone("label", "the label"),
        count=lone("count", "its count") or lone("trials", "its trials"),
        totals=rows.trials is not None,
        cluster=added(rows.cluster, "cluster"),
        block=rows.block,
        average=added(rows.average, "label"),
        pair=added(rows.pair, "pair"),
        independent=rows.independent,
        missing=MissingRule(rows.missing, bool(question.gate)),
    )
    table = ArrayTable(columns, rows.missing, rows.literal)
    require(
        mask is None or table.holds_truths(int(mask)),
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
