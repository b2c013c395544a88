"""The fast path for delimited text. It gives the careful path's answer, or declines."""

from typing import Any, NamedTuple

import numpy as np

from catoni_cli.reading.cells import MISSING, NumberColumn
from catoni_cli.reading.pieces import SMALL_PIECE, squeezed
from catoni_cli.reading.settings import Column, Request


class QuickRows(NamedTuple):
    numbers: list[Column]
    labels: tuple[list[str], Column] | None
    trailing_blanks: int


class QuickParser:
    def __init__(
        self, delimiter: str, width: int, request: Request, columns: list[NumberColumn]
    ) -> None:
        self._delimiter, self._width, self._request, self._columns = (
            delimiter,
            width,
            request,
            columns,
        )

    def parse(self, data: bytes) -> QuickRows | None:
        if len(data) <= SMALL_PIECE:
            return None
        from catoni_cli.reading import arrow

        data = squeezed(data) if self._delimiter == " " else data
        if (
            b'"' in data
            and self._delimiter != " "
            and f'{self._delimiter} "'.encode() in data
        ):
            return None  # PyArrow does not see a quote after a space
        end = (
            len(data) - 1 if data[-2:-1] not in b"\r\n" else len(data.rstrip(b"\r\n"))
        )  # stripping makes a copy
        for as_text in (
            False,
            True,
        ):  # as text, for spellings that PyArrow does not know
            try:
                table = self._read(
                    memoryview(data)[:end],
                    as_text or b"0x" in data[: end * self._integers],
                )
                numbers = [
                    arrow.numbers_of(table[str(index)], column)
                    for index, column in zip(
                        self._request.numbers, self._columns, strict=True
                    )
                ]
            except arrow.TROUBLE:
                continue
            if not table.num_rows or self._has_empty_rows(data, numbers):
                return None
            label = self._request.label
            labels = None if label is None else arrow.texts_of(table[str(label)])
            return QuickRows(numbers, labels, data.count(b"\n", end) - 1)
        return None

    @property
    def _integers(self) -> bool:
        return any(column.mark is None for column in self._columns)

    def _read(self, data: memoryview, as_text: bool) -> Any:
        import pyarrow as pa
        from pyarrow import csv

        from catoni_cli.reading.arrow import CODED_BYTES

        marks = [column.mark for column in self._columns]
        mark = "," if "," in marks else "."
        # Until a column has shown its decimal mark, only whole numbers are beyond doubt.
        types = {
            str(index): CODED_BYTES
            if as_text or own not in (None, mark)
            else pa.float64()
            if own
            else pa.int64()
            for index, own in zip(self._request.numbers, marks, strict=True)
        }
        if self._request.label is not None:
            types[str(self._request.label)] = CODED_BYTES
        tokens = [
            *MISSING,
            *self._columns[0].tokens,
            "nan",
            "n/a",
            "NULL",
            *(sign * k for sign in "-*" for k in (1, 2, 3)),
        ]
        return csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)),
            csv.ReadOptions(
                column_names=list(map(str, range(self._width))),
                use_threads=False,
                block_size=len(data) + 1,
            ),
            csv.ParseOptions(
                delimiter=self._delimiter,
                newlines_in_values=True,
                ignore_empty_lines=self._width > 1,
            ),
            csv.ConvertOptions(
                include_columns=list(types),
                column_types=types,
                decimal_point=mark,
                null_values=[*tokens, *(f" {token}" for token in tokens)],
            ),
        )

    def _has_empty_rows(self, data: bytes, numbers: list[Column]) -> bool:
        """A row of bare separators is blank, where PyArrow would see missing values."""
        if self._width == 1 or not np.isnan(numbers[0].min()):
            return False
        raw = np.frombuffer(data, np.uint8)
        padding = np.zeros(256, dtype=bool)
        padding[list(b' "\r' + self._delimiter.encode())] = True
        # Follow each line for as long as it holds only padding.
        places = np.r_[0, np.flatnonzero(raw[:-1] == 10) + 1]
        for length in range(4 * self._width + 2):
            if (
                length
                and (
                    (raw[places] == 10) & ((length > 1) | (raw[places - 1] != 13))
                ).any()
            ):
                return True
            places = places[padding[raw[places]]] + 1
            if not places.size:
                return False
        return True
