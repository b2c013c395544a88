"""Very many columns of plain numbers, read as one block and not column by column."""

from collections.abc import Callable, Iterator
from itertools import chain
from operator import itemgetter

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.reading.cells import MISSING
from catoni_cli.reading.layout.dialect import Row
from catoni_cli.reading.rows import Rows, Texts
from catoni_cli.reading.settings import Array

_CELLS_AT_ONCE = 1 << 24
_NANS = dict.fromkeys((*MISSING, "nan", "NULL"), "nan")
_PLAIN = b"0123456789.eE+- "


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
    # float() also knows inf, 1_0 and more, so the characters are checked first.
    values = _floats(cells) if _has_plain_characters(cells) else None
    if values is None and _has_plain_characters(tuple(set(cells) - _NANS.keys())):
        values = _floats(tuple(map(_NANS.get, cells, cells)))
    return values


def _has_plain_characters(cells: tuple[str, ...]) -> bool:
    return not "".join(cells).encode(errors="replace").translate(None, _PLAIN)


def _floats(cells: tuple[str, ...]) -> Array | None:
    try:
        return np.fromiter(map(float, cells), np.float64, len(cells))
    except ValueError:
        return None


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
