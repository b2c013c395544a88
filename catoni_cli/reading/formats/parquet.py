"""Read Parquet, a batch of rows at a time. Only the columns in use are converted."""

import io
import json
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.reading.formats import arrow
from catoni_cli.reading.formats.ahead import ahead
from catoni_cli.reading.numbers import NumberColumn
from catoni_cli.reading.rows import Cells, Pool, Rows, Texts
from catoni_cli.reading.settings import Request, Settings
from catoni_cli.reading.table import Table

_HEAD_ROWS = 50
_ROWS_AT_ONCE = 1 << 17


class _Leaf(NamedTuple):
    names: tuple[str, ...]
    positions: tuple[int, ...]  # names may repeat
    type: Any


def _leaves(fields: Any, above: _Leaf) -> Iterator[_Leaf]:
    for position, field in enumerate(fields):
        kind = (
            field.type.value_type if pa.types.is_dictionary(field.type) else field.type
        )
        leaf = _Leaf((*above.names, field.name), (*above.positions, position), kind)
        if pa.types.is_struct(kind):
            yield from _leaves(kind, leaf)
        else:
            yield leaf


def _is_text(kind: Any) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _is_numeric(kind: Any) -> bool:
    checks = (
        pa.types.is_integer,
        pa.types.is_floating,
        pa.types.is_decimal,
        pa.types.is_boolean,
    )
    return any(check(kind) for check in checks)


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"the Parquet file is truncated or damaged; fetch it again ({error})"
        ) from None


class ParquetTable(Table):
    def __init__(
        self,
        start: bytes,
        stream: io.BufferedReader,
        settings: Settings,
        cleanup: ExitStack,
    ) -> None:
        source: IO[bytes] = stream
        if not stream.seekable():  # Parquet keeps its index at the end
            source = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            source.write(start)
            shutil.copyfileobj(stream, source)
        with _damage_reported():
            self._file = parquet.ParquetFile(source, pre_buffer=False)
            self._schema = self._file.schema_arrow
            self._leaves = list(_leaves(self._schema, _Leaf((), (), None)))
            if not (self._file.metadata.num_rows and self._leaves):
                raise InputError(
                    "the Parquet file has no data rows; check the step that made it"
                )
            sample = self._head()
        super().__init__(
            [".".join(leaf.names) for leaf in self._leaves], sample, settings
        )
        recorded = json.loads((self._schema.metadata or {}).get(b"pandas", "{}"))
        self._index = recorded.get("index_columns", [])

    def _head(self) -> list[list[str]]:
        """The first rows of the columns that a guess could need."""
        wanted = [
            index
            for index, leaf in enumerate(self._leaves)
            if _is_text(leaf.type) or pa.types.is_integer(leaf.type)
        ]
        height, arrays = next(self._batches(wanted, _HEAD_ROWS)) if wanted else (1, {})
        sample = [[""] * len(self._leaves) for _ in range(height)]
        for index, array in arrays.items():
            for row, value in zip(sample, array.to_pylist(), strict=True):
                row[index] = "" if value is None else str(value)
        return sample

    def holds_numbers(self, index: int) -> bool:
        kind = self._leaves[index].type
        if self.names[index] in self._index:
            return True  # and `counts_rows` leaves it out
        return _is_numeric(kind) or (_is_text(kind) and super().holds_numbers(index))

    def counts_rows(self, index: int) -> bool:
        whole = pa.types.is_integer(self._leaves[index].type)
        return self.names[index] in self._index or (
            whole and super().counts_rows(index)
        )

    def holds_truths(self, index: int) -> bool:
        return bool(
            pa.types.is_boolean(self._leaves[index].type)
        ) or super().holds_truths(index)

    def beside(self, request: Request) -> Sequence[int]:
        return [index for index, leaf in enumerate(self._leaves) if _is_text(leaf.type)]

    def rows(
        self, request: Request, watched: list[int], columns: list[NumberColumn]
    ) -> Iterator[Rows]:
        kinds = [self._leaves[index].type for index in request.number_columns]
        for index, kind in zip(request.number_columns, kinds, strict=True):
            if not (_is_numeric(kind) or _is_text(kind) or pa.types.is_null(kind)):
                raise InputError(
                    f"column {quoted(self.names[index])} holds {kind}, not numbers; "
                    "choose another with -c, or save it as numbers"
                )
        if self.settings.decimal and not any(map(_is_text, kinds)):
            raise InputError(
                "--decimal has no meaning for Parquet's own numbers; drop it"
            )
        as_text = [
            *request.text_columns,
            *(at for at in watched if _is_text(self._leaves[at].type)),
        ]

        def cells(
            batch: tuple[int, dict[int, Any]],
        ) -> tuple[list[Cells], dict[int, Texts]]:
            arrays = batch[1]
            numbers = [_numbers(arrays[index]) for index in request.number_columns]
            return numbers, {index: _labels(arrays[index]) for index in as_text}

        first = 1
        with _damage_reported():
            batches = self._batches([*request.number_columns, *as_text], _ROWS_AT_ONCE)
            for (height, _), (numbers, texts) in ahead(cells, batches):
                yield _rows(numbers, texts, first)
                first += height

    def _batches(
        self, columns: list[int], size: int
    ) -> Iterator[tuple[int, dict[int, Any]]]:
        leaves = {index: self._leaves[index] for index in columns}
        repeated = len(set(self._schema.names)) < len(self._schema.names)
        names = None if repeated else list({leaf.names[0] for leaf in leaves.values()})
        for batch in self._file.iter_batches(size, columns=names):
            arrays = {}
            for index, leaf in leaves.items():
                array = batch.column(leaf.positions[0] if repeated else leaf.names[0])
                for position in leaf.positions[1:]:
                    array = array.flatten()[position]
                arrays[index] = array
            yield len(batch), arrays


def _rows(numbers: list[Cells], texts: dict[int, Texts], first: int) -> Rows:
    return Rows(
        numbers,
        texts,
        lambda row: f"row {first + row}",
        lambda row, column: str(texts[column].at(row)),
    )


def _numbers(array: Any) -> Cells:
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if _is_text(array.type) or pa.types.is_boolean(array.type):
        return _labels(array)
    if array.type == pa.float16():
        halves, indices = np.unique(
            arrow.view(array, np.float16, np.nan), return_inverse=True
        )
        return np.asarray(halves.astype(str).astype(float)[indices])
    if array.type == pa.float32() or pa.types.is_decimal(array.type):
        array = array.cast(pa.string())  # so that 0.3 is 0.3, and not 0.30000001
    return arrow.cells_of(array.cast(pa.float64(), safe=False))


def _labels(array: Any) -> Texts:
    if pa.types.is_nested(array.type):
        raise InputError(f"a column of {array.type} gives no labels; choose another")
    is_uuid = getattr(array.type, "extension_name", "") == "arrow.uuid"
    if isinstance(array, pa.ExtensionArray):
        array = array.storage
    if array.type == pa.string_view() or pa.types.is_null(array.type):
        array = array.cast(pa.string())
    coded = array if pa.types.is_dictionary(array.type) else array.dictionary_encode()
    values = coded.dictionary
    if _is_text(values.type) or values.type in (pa.binary(), pa.large_binary()):
        return arrow.texts_of(coded)
    if pa.types.is_temporal(values.type):
        labels = _times(values)
    elif pa.types.is_fixed_size_binary(values.type):
        labels = [
            str(uuid.UUID(bytes=one)) if is_uuid else one.hex()
            for one in values.to_pylist()
        ]
    else:
        labels = list(map(str, values.to_pylist()))
    entries = arrow.view(coded.indices.cast(pa.int32()), np.int32, len(labels))
    return Texts(Pool([*labels, ""]), entries)


def _times(values: Any) -> list[str]:
    """Through text, since Python's own times stop at microseconds."""
    try:
        texts = values.cast(pa.string()).to_pylist()
    except pa.ArrowInvalid:  # a time zone that this machine does not know
        in_utc = values.cast(pa.timestamp(values.type.unit)).cast(pa.string())
        texts = [f"{text}+0000" for text in in_utc.to_pylist()]
    return [re.sub(r"\.0+(?!\d)", "", text) for text in texts]
