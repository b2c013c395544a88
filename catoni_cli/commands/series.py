"""From a table to the samples that get an interval: columns, differences and groups."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from catoni_cli.commands.flags import check_record_count
from catoni_cli.commands.loading import (
    columns_of,
    missing_notice,
    missing_policy,
    request_of,
    table_of,
)
from catoni_cli.commands.options import Options
from catoni_cli.errors import InputError
from catoni_cli.intervals.sample import Sample
from catoni_cli.numerics.arrays import Array
from catoni_cli.numerics.blocks import blocks
from catoni_cli.reading.settings import Batch, Request
from catoni_cli.reading.table import Table


class Series(NamedTuple):
    """`low` gives the lower end and `high` the upper. They differ only under --missing worst."""

    column: str | None
    group: str | None
    missing: int
    low: Sample | None
    high: Sample | None


class Selection:
    """Which columns a command averages, and how a batch of rows becomes their values."""

    def __init__(self, table: Table, options: Options) -> None:
        minus = [] if options.minus is None else [table.find(options.minus)]
        by = [] if options.by is None else [table.find(options.by)]
        columns = columns_of(table, options, [*minus, *by])
        if set(columns) & set(minus):
            raise InputError(
                "--minus names the column that -c does; choose two different columns"
            )
        self.names = [
            " - ".join(table.names[index] for index in (column, *minus))
            for column in columns
        ]
        self.request: Request = request_of(table, options, [*columns, *minus], by)
        self.worst = missing_policy(options) == "worst"
        self._paired = bool(minus)

    def values(self, batch: Batch) -> Iterator[tuple[Array, Array, Array | None]]:
        """For each name: the values for the lower end, those for the upper, and which were filled in."""
        low, high = self.request.numbers[0].low, self.request.numbers[0].high
        other = batch.numbers[-1]
        for own in batch.numbers[: len(self.names)]:
            if not self.worst:
                values = own - other if self._paired else own
                yield values, values, None
            elif self._paired:
                least = np.nan_to_num(own, nan=low) - np.nan_to_num(other, nan=high)
                yield (
                    least,
                    np.nan_to_num(own, nan=high) - np.nan_to_num(other, nan=low),
                    np.isnan(own + other),
                )
            else:
                yield (
                    np.nan_to_num(own, nan=low),
                    np.nan_to_num(own, nan=high),
                    np.isnan(own),
                )


def _present(values: Array) -> Array:
    """Drop the missing values in place, so that memory does not double."""
    if not np.isnan(values.min()):
        return values
    end = 0
    for block in blocks(values):
        kept = block[block == block]
        values[end : end + kept.size] = kept
        end += kept.size
    return values[:end]


def _in_groups(values: Array, codes: Array | None, count: int) -> list[Array]:
    """A counting sort, a block at a time."""
    if codes is None:
        return [values]
    size = max(1 << 18, 4 * count)
    sizes = sum(np.bincount(block, minlength=count) for block in blocks(codes, size))
    ends = np.cumsum(sizes)
    free, arranged = ends - sizes, np.empty_like(values)
    for block, own in zip(blocks(values, size), blocks(codes, size), strict=True):
        order = np.argsort(
            own.astype(np.uint16) if count <= 1 << 16 else own, kind="stable"
        )
        here = np.bincount(own, minlength=count)
        arranged[
            np.repeat(free - (np.cumsum(here) - here), here) + np.arange(own.size)
        ] = block[order]
        free += here
    return np.split(arranged, ends[:-1])


def _natural(label: str) -> tuple[list[tuple[int, str]], str]:
    """Sorts day 2 before day 10."""
    parts = re.split(r"([0-9]+)", label.casefold())
    return [
        (len(part.lstrip("0")), part.lstrip("0")) if index % 2 else (0, part)
        for index, part in enumerate(parts)
    ], label


def series_of(options: Options) -> list[Series]:
    with table_of(options) as table:
        selection = Selection(table, options)
        batch = table.read(selection.request)
        labels: list[str | None] = [*table.labels[0].names] if table.labels else [None]
        codes = batch.codes[0] if batch.codes else None
        check_record_count(len(labels) * len(selection.names))
        order = sorted(
            range(len(labels)), key=lambda code: _natural(labels[code] or "")
        )
        found = []
        for name, (least, most, filled) in zip(
            selection.names, selection.values(batch), strict=True
        ):
            lows = _in_groups(least, codes, len(labels))
            if filled is not None:
                highs, gaps = (
                    _in_groups(values, codes, len(labels)) for values in (most, filled)
                )
            for code in order:
                values = _present(lows[code])
                low = high = Sample(values, overwrite=True) if values.size else None
                missing = lows[code].size - values.size
                if filled is not None and (missing := int(gaps[code].sum())):
                    high = Sample(highs[code], overwrite=True)
                found.append(Series(name, labels[code], missing, low, high))
        if not any(series.low for series in found):
            raise InputError(
                f"every cell of {selection.names[0]!r} is missing; choose another column with -c"
            )
        if missing := sum(series.missing for series in found):
            table.notices.append(missing_notice(missing, filled=selection.worst))
    return found
