"""Read a table with thousands of columns of plain numbers, as 2-D arrays.

The other readers do a fixed amount of work for each column of each batch, which dominates
when the columns are many and short. Here Python splits each line, and PyArrow converts all
the numbers of that line in one call. The decimal mark must be a point.
"""

from collections.abc import Callable, Iterator
from itertools import chain
from operator import itemgetter
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from pyarrow import csv

from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.formats.common import arrow
from catoni_cli.reading.layout.dialect import TextRow
from catoni_cli.reading.raw_rows import RawRows, TextCells

_CELLS_AT_ONCE = 1 << 24  # 128 MiB of floats

# A row's line number, the cells of its text columns, and the values of its number columns.
_ParsedRow: TypeAlias = tuple[int, list[str], Array]


def read_wide_rows(
    rows: Iterator[TextRow],
    number_columns: list[int],
    text_columns: list[int],
    fallback: Callable[[Iterator[TextRow]], Iterator[RawRows]],
) -> Iterator[RawRows]:
    """Yield the rows in batches, whose numbers are one array of shape (columns, rows).

    From the first row with a cell that is not a plain number, such as "25%", all remaining
    rows are passed to `fallback` instead.
    """
    number_cells_of = itemgetter(*number_columns)
    batch: list[_ParsedRow] = []
    declined: list[TextRow] = []
    try:
        for row in rows:
            if (values := _parse_plain_numbers(number_cells_of(row.cells))) is None:
                declined.append(row)
                break
            labels = [row.cells[index] for index in text_columns]
            batch.append((row.line, labels, values))
            if len(batch) * len(number_columns) >= _CELLS_AT_ONCE:
                yield _drain_batch(batch, text_columns)
    except InputError:
        if batch:  # these rows may have an error too, and the earlier one is reported
            yield _drain_batch(batch, text_columns)
        raise
    if batch:
        yield _drain_batch(batch, text_columns)
    yield from fallback(chain(declined, rows))


def _parse_plain_numbers(cells: tuple[str, ...]) -> Array | None:
    """Return the cells as floats, with NaN for missing; None if any is not a plain number."""
    # PyArrow is given the cells as a CSV file of one column.
    data = "\n".join([*cells, ""]).encode(errors="replace")
    try:
        (column,) = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(
                column_names=["x"], use_threads=False, block_size=len(data) + 1
            ),
            csv.ParseOptions(quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types={"x": pa.float64()}, null_values=arrow.NULL_SPELLINGS
            ),
        ).columns
    except pa.ArrowException:
        return None
    # The quoted cell "1\n2" would become two values, and "nan(1)" would pass for missing.
    if len(column) != len(cells) or arrow.has_nan(column):
        return None
    return arrow.to_numpy(arrow.as_one_chunk(column), np.float64, np.nan)


def _drain_batch(batch: list[_ParsedRow], text_columns: list[int]) -> RawRows:
    """Transpose the batch, and empty it so that its values are not held twice."""
    lines, labels, values = zip(*batch, strict=True)
    batch.clear()
    labels_by_column = map(TextCells.from_cells, zip(*labels, strict=True))
    texts = dict(zip(text_columns, labels_by_column, strict=True))
    return RawRows(
        np.ascontiguousarray(np.array(values).T),
        texts,
        lambda row: f"line {lines[row]}",
        lambda row, column: str(texts[column].cell_at(row)),
    )
