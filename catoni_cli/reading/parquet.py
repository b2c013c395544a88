"""Read Parquet, a batch of rows at a time."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import pyarrow as pa
from pyarrow import parquet

from catoni_cli.errors import InputError
from catoni_cli.reading import arrow
from catoni_cli.reading.settings import Batch, Request, Settings
from catoni_cli.reading.table import Table


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"the Parquet file is truncated or damaged; fetch it again ({error})"
        ) from None


def _leaves(fields: Any, above: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for field in fields:
        if pa.types.is_struct(field.type):
            yield from _leaves(field.type, (*above, field.name))
        else:
            yield (*above, field.name)


class ParquetTable(Table):
    place = "row"

    def __init__(
        self, stream: io.BufferedReader, settings: Settings, cleanup: ExitStack
    ) -> None:
        source: IO[bytes] = stream
        if not stream.seekable():  # Parquet keeps its index at the end
            source = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(stream, source)
        with _damage_reported():
            self._file = parquet.ParquetFile(source, pre_buffer=False)
            self._paths = list(_leaves(self._file.schema_arrow))
            head = next(self._file.iter_batches(50), None)
            if head is None or not self._paths:
                raise InputError(
                    "the Parquet file has no data rows; check the step that made it"
                )
            columns = [
                list(map(arrow.label_text, self._values(arrow.nested(head, path))))
                for path in self._paths
            ]
        super().__init__(
            [".".join(path) for path in self._paths],
            list(map(list, zip(*columns, strict=True))),
            settings,
        )

    @staticmethod
    def _values(array: Any) -> Any:
        return (
            array.cast(pa.string())
            if pa.types.is_temporal(array.type) and not pa.types.is_duration(array.type)
            else array
        ).to_pylist()

    def _batches(self, request: Request) -> Iterator[Batch]:
        first = 1
        with _damage_reported():
            for rows in self._file.iter_batches(
                1 << 17,
                columns=list({self._paths[index][0] for index in request.columns}),
            ):
                arrays = [
                    arrow.nested(rows, self._paths[index]) for index in request.columns
                ]
                try:
                    numbers = [
                        arrow.numbers_of(array, column)
                        for array, column in zip(arrays, self._columns, strict=False)
                    ]
                except arrow.TROUBLE:
                    cells = [
                        [
                            cell if isinstance(cell, float) else arrow.label_text(cell)
                            for cell in self._values(array)
                        ]
                        for array in arrays[: len(self._columns)]
                    ]
                    numbers = self._from_cells(
                        range(first, first + len(rows)), cells, None
                    ).numbers
                yield Batch(
                    numbers,
                    None
                    if request.label is None
                    else self._coded(*arrow.texts_of(arrays[-1])),
                )
                first += len(rows)
