"""Lay confidence intervals out as a two-way table, as `--wide` asks.

One label of the records names the rows and another names the columns. Each cell holds a whole
interval, as in `0.774 [0.702, 0.836] shown`.
"""

import math
from typing import NamedTuple

import numpy as np

from catoni_cli.model.group_name import labels_of
from catoni_cli.model.interval import Intervals
from catoni_cli.model.percent_scale import PercentScale
from catoni_cli.model.rounding import digits_by_row, format_decimals, format_rounded
from catoni_cli.model.wording import count_with_noun, join_with_and
from catoni_cli.numerics.arrays import Array, require, varies
from catoni_cli.report.model import IntervalGrid

_MAX_CELLS = 100_000
# Proportions and ratios get at least this many decimals, and other numbers this many digits.
_LEAST_DIGITS = 3
# Past these, a number is written with significant digits, and perhaps an exponent.
_MAX_DECIMALS, _MAX_WHOLE_DIGITS = 8, 8
_DIRECTIONS = (
    "nearest",
    "down",
    "up",
)  # of the estimate, the lower limit and the upper


class _Label(NamedTuple):
    """One way in which records are told apart, with each record's text."""

    title: str
    texts: list[str]

    @property
    def varies(self) -> bool:
        return len(set(self.texts)) > 1


def build_interval_grid(intervals: Intervals) -> IntervalGrid:
    """Arrange the intervals by their two labels, the last of which becomes the columns."""
    labels = _record_labels(intervals)
    require(
        len(labels) >= 2,
        "--wide needs two labels, one for the rows and one for the columns; "
        "give two of several files, a --by column and several -c columns, or drop --wide",
    )
    varying_count = sum(label.varies for label in labels)
    require(
        varying_count <= 2,
        f"--wide has room for two labels, and these records differ in {varying_count}; "
        "ask for one value of the others, or drop --wide",
    )
    if len(labels) > 2:  # one that never changes would make a single column
        labels.sort(key=lambda label: label.varies)
    *row_labels, column_label = labels
    row_keys = list(zip(*(label.texts for label in row_labels), strict=True))
    require(
        len(set(row_keys)) * len(set(column_label.texts)) <= _MAX_CELLS,
        f"--wide would make more than {_MAX_CELLS:,} cells; drop it",
    )
    positions = list(zip(row_keys, column_label.texts, strict=True))
    require(
        len(set(positions)) == len(positions),
        "two records have the same labels, and would share a cell; drop --wide",
    )
    return IntervalGrid(
        key_titles=[label.title for label in row_labels],
        cells=dict(zip(positions, _format_intervals(intervals), strict=True)),
    )


def _record_labels(intervals: Intervals) -> list[_Label]:
    """Return the file and --by labels, and then each other field in which the records differ."""
    labels = []
    if intervals.group[0] is not None:
        by_column = zip(*map(labels_of, intervals.group.tolist()), strict=True)
        labels += [_Label("", list(texts)) for texts in by_column]
    if varies(intervals.column):
        labels.append(_Label("column", intervals.column.tolist()))
    if intervals.class_ is not None and len(_classes(intervals)) > 1:
        names = ["overall" if name is None else name for name in intervals.class_]
        labels.append(_Label("class", names))
    if intervals.metric is not None and varies(intervals.metric):
        labels.append(_Label("metric", intervals.metric.tolist()))
    for name, values in ("q", intervals.q), ("eps", intervals.eps):
        if values is not None and varies(values):
            texts = [f"{name}={format_rounded(v, 'exact')}" for v in values.tolist()]
            labels.append(_Label("", texts))
    return labels


def _classes(intervals: Intervals) -> set[str]:
    """Return the classes that a classifier's records are about. Accuracy has none."""
    names = [] if intervals.class_ is None else intervals.class_.tolist()
    return {name for name in names if name is not None}


def _format_intervals(intervals: Intervals) -> list[str]:
    """Return the text of each record's cell."""
    # A record has guaranteed limits or approximate ones, and NaN for the other kind.
    lower = np.fmax(intervals.lower, intervals.approx_lower)
    upper = np.fmin(intervals.upper, intervals.approx_upper)
    numbers = [intervals.estimate, lower, upper]
    subject = intervals.subject
    is_near_one = bool(subject.values_scale) or subject.contrast == "ratio"
    digits = digits_by_row(
        numbers, intervals.gate.thresholds, least=1 if is_near_one else _LEAST_DIGITS
    )
    least_decimals = _LEAST_DIGITS if is_near_one else 0
    verdicts = _describe_verdicts(intervals)
    cells = []
    for record, digit_count, verdict in zip(
        np.column_stack(numbers).tolist(),
        digits.tolist(),
        verdicts,
        strict=True,
    ):
        texts = _round_alike(record, digit_count, least_decimals)
        if scale := subject.percent_scale:
            # The sentence above the table gives the unit, but a change reads badly without it.
            suffix = "%" if scale is PercentScale.CHANGE else ""
            texts = [text and scale.convert_text(text) + suffix for text in texts]
        cells.append(" ".join(filter(None, [_interval_text(*texts), verdict])))
    return cells


def _describe_verdicts(intervals: Intervals) -> list[str | None]:
    """Return each record's verdict, with the limit that refuted it if the cell lacks that."""
    verdicts: list[str | None] = intervals.verdict.tolist()
    if intervals.opposite_limit is None:
        return verdicts
    limits, scale = intervals.opposite_limit, intervals.subject.percent_scale
    digits = digits_by_row([intervals.estimate, limits], intervals.gate.thresholds)
    direction = "up" if intervals.side == "lower" else "down"
    for row in np.flatnonzero(intervals.verdict == "refuted").tolist():
        text = format_rounded(limits.item(row), direction, digits.item(row))
        if scale:
            suffix = "%" if scale is PercentScale.CHANGE else ""
            text = scale.convert_text(text) + suffix
        verdicts[row] = f"refuted by {text}"
    return verdicts


def _round_alike(numbers: list[float], digits: int, least_decimals: int) -> list[str]:
    """Round an estimate and its limits to one decimal place, the limits outwards.

    The largest gets at least `digits` significant digits. An absent number becomes "".
    """
    largest = max(map(abs, filter(math.isfinite, numbers)), default=0)
    whole_digits = math.floor(math.log10(largest or 1)) + 1
    decimals = max(digits - whole_digits, least_decimals)

    def rounded(number: float, direction: str) -> str:
        if not math.isfinite(number):
            return ""
        if decimals > _MAX_DECIMALS or whole_digits > _MAX_WHOLE_DIGITS:
            return format_rounded(number, direction, max(digits, _LEAST_DIGITS))
        return format_decimals(number, direction, decimals)

    return list(map(rounded, numbers, _DIRECTIONS))


def _interval_text(estimate: str, lower: str, upper: str) -> str:
    """Write an estimate with whichever confidence limits exist."""
    if lower and upper:
        limits = f"{lower}, {upper}"
    elif lower or upper:
        limits = f">= {lower}" if lower else f"<= {upper}"
    else:
        limits = "no bound"
    return f"{estimate} [{limits}]".lstrip()


def grid_legend(intervals: Intervals) -> list[str]:
    """Return the lines under a two-way table, which give what its cells have no room for."""
    sizes = [f"n is {_describe_sizes(intervals.n)}"]
    if intervals.baseline_n is not None:
        sizes.append(f"the baseline's n is {_describe_sizes(intervals.baseline_n)}")
    limits = "limits" if intervals.side == "both" else "limit"
    lines = [
        f"A cell gives the estimate, and its confidence {limits} in brackets. "
        f"In each cell, {join_with_and(sizes)}."
    ]
    if cells_with_missing := int(np.count_nonzero(intervals.missing)):
        cells = count_with_noun(cells_with_missing, "cell")
        lines.append(f"Values are missing from the sample in {cells}.")
    classes = _classes(intervals)
    # Beside an accuracy, which has no class, the sentence above the table names none.
    if len(classes) == 1 and intervals.class_ is not None and varies(intervals.class_):
        lines.append(f"The metrics other than accuracy are for class {classes.pop()}.")
    return lines


def _describe_sizes(sizes: Array) -> str:
    smallest, largest = f"{sizes.min():.0f}", f"{sizes.max():.0f}"
    return smallest if smallest == largest else f"between {smallest} and {largest}"
