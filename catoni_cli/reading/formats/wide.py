"""Very many columns of plain numbers, read as one block and not column by column."""

from collections.abc import Callable, Iterator
from itertools import chain
from operator import itemgetter

import numpy as np
import pyarrow as pa
from pyarrow import csv

from catoni_cli.errors import InputError
from catoni_cli.reading.formats import arrow
from catoni_cli.reading.layout.dialect import Row
from catoni_cli.reading.rows import Rows, Texts
from catoni_cli.reading.settings import Array

_CELLS_AT_ONCE = 1 << 24


def in_blocks(
    rows: Iterator[Row],
    numbers: list[int],
    texts: list[int],
    otherwise: Callable[[Iterator[Row]], Iterator[Rows]],
) -> Iterator[Rows]:
    """From the first row that is not plain, `otherwise` takes over."""
    pick = itemgetter(*numbers)
    taken: list[tuple[int, list[str], Array]] = []
    rest: list[Row] = []
    try:
        for row in rows:
            if (values := _plain_values(pick(row.cells))) is None:
                rest.append(row)
                break
            taken.append((row.line, [row.cells[at] for at in texts], values))
            if len(taken) * len(numbers) >= _CELLS_AT_ONCE:
                yield _block(taken, texts)
    except InputError:
        if taken:  # a fault in these rows comes first
            yield _block(taken, texts)
        raise
    if taken:
        yield _block(taken, texts)
    yield from otherwise(chain(rest, rows))


def _plain_values(cells: tuple[str, ...]) -> Array | None:
    """PyArrow reads the row as one column."""
    data = "\n".join([*cells, ""]).encode(errors="replace")
    try:
        (column,) = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(
                column_names=["x"], use_threads=False, block_size=len(data) + 1
            ),
            csv.ParseOptions(quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types={"x": pa.float64()}, null_values=arrow.NULLS
            ),
        ).columns
    except pa.ArrowException:
        return None
    if len(column) != len(cells) or arrow.has_nan(column):
        return None
    return arrow.view(arrow.one_chunk(column), np.float64, np.nan)


def _block(taken: list[tuple[int, list[str], Array]], texts: list[int]) -> Rows:
    """Empties `taken`, so that the values are not held twice."""
    lines, labels, values = zip(*taken, strict=True)
    taken.clear()
    columns = dict(zip(texts, map(Texts.of, zip(*labels, strict=True)), strict=True))
    return Rows(
        np.ascontiguousarray(np.array(values).T),
        columns,
        lambda row: f"line {lines[row]}",
        lambda row, column: str(columns[column].at(row)),
    )
