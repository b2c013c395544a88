"""Open a Parquet file, or a folder of them, as a table.

It is read a batch of rows at a time, and only the columns in use are converted. A field of a
struct is a column of its own, named as in `a.b`. See "Formats" in docs/tables.md.
"""

import io
import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import pyarrow as pa
from pyarrow import parquet

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.reading.formats.common import pandas_types
from catoni_cli.reading.formats.common.parallel import map_in_threads
from catoni_cli.reading.formats.common.typed_columns import (
    is_numeric,
    is_text,
    to_labels,
    to_numbers,
    value_type,
    why_not_numbers,
)
from catoni_cli.reading.formats.parquet_files.folder_schema import (
    common_schema,
    partition_keys,
)
from catoni_cli.reading.formats.parquet_files.versioned import require_plain_folder
from catoni_cli.reading.raw_rows import RawColumn, RawRows, TextCells
from catoni_cli.reading.request import ReadRequest
from catoni_cli.reading.settings import ReadSettings
from catoni_cli.reading.table import Table
from catoni_cli.reading.values.numbers import NumberConverter

_SAMPLE_ROWS = 50
_ROWS_AT_ONCE = 1 << 17


class _LeafField(NamedTuple):
    """One column of the table: a field of the schema, or of a struct nested in it."""

    names: tuple[str, ...]  # of the fields that lead to it, outermost first
    positions: tuple[int, ...]  # of the same fields, since names may repeat
    type: Any  # the Arrow type of its cells
    # The Arrow field, if it holds pandas's periods or intervals as their plain storage type.
    pandas_field: Any = None


class _ArrowBatch(NamedTuple):
    """Consecutive rows of some of the columns."""

    row_count: int
    arrays: dict[int, Any]  # by the column's index in the table


def _leaf_fields(fields: Any, parent: _LeafField) -> Iterator[_LeafField]:
    """Yield the columns of a schema, with each struct replaced by its own fields."""
    for position, field in enumerate(fields):
        cell_type = value_type(field.type)
        leaf = _LeafField(
            (*parent.names, field.name), (*parent.positions, position), cell_type
        )
        if type_name := pandas_types.stored_type_name(field):
            # An opaque type is never taken for the integer or the struct that stores it.
            opaque_type = pa.opaque(cell_type, type_name, "pandas")
            yield leaf._replace(type=opaque_type, pandas_field=field)
        elif pa.types.is_struct(cell_type):
            yield from _leaf_fields(cell_type, leaf)
        else:
            yield leaf


@contextmanager
def _arrow_errors_reported() -> Iterator[None]:
    """Turn PyArrow's errors into one line, with a likely cause and a remedy."""
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        reason = " ".join(str(error).split())
        # A download that was cut short gives "Parquet magic bytes not found in footer". With
        # other messages the file may be sound, and use a feature that PyArrow lacks.
        if re.search("magic bytes|checksum|Corrupt|file size is", reason):
            cause = "the Parquet file is truncated or damaged; fetch it again"
        else:
            cause = "PyArrow cannot read this as Parquet; write it again, or as CSV"
        raise InputError(f"{cause} ({reason})") from None


def open_parquet_file(
    start: bytes, stream: io.BufferedReader, settings: ReadSettings, cleanup: ExitStack
) -> Table:
    """Open a Parquet file or pipe, of which the bytes in `start` have been read already.

    Parquet keeps its schema at the end, so a pipe is first copied to a temporary file, which
    `cleanup` deletes.
    """
    source: IO[bytes] = stream
    if not stream.seekable():
        source = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        source.write(start)
        shutil.copyfileobj(stream, source)
    with _arrow_errors_reported():
        file = parquet.ParquetFile(
            source, pre_buffer=False, page_checksum_verification=True
        )
        return ParquetTable(file.schema_arrow, file.iter_batches, settings)


def open_parquet_folder(path: str, settings: ReadSettings) -> Table:
    """Open a folder's files as one table, in the order of their paths.

    A subfolder named KEY=VALUE gives a column called KEY.
    """
    from pyarrow import dataset  # slow to import, and a single file does without it

    file_format = dataset.ParquetFileFormat(page_checksum_verification=True)
    open_dataset = partial(dataset.dataset, path, format=file_format)
    with _arrow_errors_reported():
        listing = open_dataset(schema=pa.schema([]))  # with a schema, it opens no file
        require_plain_folder(Path(path), listing.files)
        stored_schema = common_schema(
            {file.path: file.physical_schema for file in listing.get_fragments()}
        )
        # Keys are text, or 007 and 7 would be one. If the files hold a key's column too,
        # as those from polars do, it is read from them, with its own type.
        key_schema = pa.schema(
            (key, pa.string())
            for key in partition_keys(path, listing.files)
            if key not in stored_schema.names
        )
        schema = pa.schema([*stored_schema, *key_schema], stored_schema.metadata)
        partitioning = dataset.HivePartitioning(key_schema)
        all_files = open_dataset(schema=schema, partitioning=partitioning)
        read_batches = partial(
            all_files.to_batches, batch_readahead=1, fragment_readahead=1
        )
        return ParquetTable(schema, read_batches, settings)


class ParquetTable(Table):
    """A table with an Arrow schema.

    `read_batches(batch_size=..., columns=...)` yields Arrow record batches, starting from the
    first row each time that it is called.
    """

    def __init__(
        self,
        schema: Any,
        read_batches: Callable[..., Iterator[Any]],
        settings: ReadSettings,
    ) -> None:
        self._schema, self._read_batches = schema, read_batches
        self._leaves = list(_leaf_fields(schema, _LeafField((), (), None)))
        if not (self._leaves and (sample := self._read_sample())):
            raise InputError(
                "the Parquet file has no data rows; check the step that made it"
            )
        super().__init__(
            [".".join(leaf.names) for leaf in self._leaves], sample, settings
        )
        pandas_metadata = json.loads((self._schema.metadata or {}).get(b"pandas", "{}"))
        self._pandas_index_names = pandas_metadata.get("index_columns", [])

    def _read_sample(self) -> list[list[str]]:
        """Return the first rows as text, leaving empty the columns whose type says enough.

        Only cells show whether text holds numbers such as "1.5", or integers count the rows.
        """
        inspected = [
            index
            for index, leaf in enumerate(self._leaves)
            if is_text(leaf.type) or pa.types.is_integer(leaf.type)
        ]
        # Some column must be read in any case, to see whether there are rows.
        batch = next(self._read_columns(inspected or [0], _SAMPLE_ROWS), None)
        if batch is None:
            return []
        sample = [[""] * len(self._leaves) for _ in range(batch.row_count)]
        for index in inspected:
            for row, value in zip(sample, batch.arrays[index].to_pylist(), strict=True):
                row[index] = "" if value is None else str(value)
        return sample

    def holds_numbers(self, index: int) -> bool:
        """Whether the column has a numeric type, or is text that starts with numbers."""
        # pandas's index, of any type, passes for a row counter, which is never taken for data.
        if self.names[index] in self._pandas_index_names:
            return True
        cell_type = self._leaves[index].type
        return is_numeric(cell_type) or (
            is_text(cell_type) and super().holds_numbers(index)
        )

    def is_row_counter(self, index: int) -> bool:
        """Whether the column is pandas's index, or an integer counter such as id = 1, 2, 3."""
        is_integer = pa.types.is_integer(self._leaves[index].type)
        return self.names[index] in self._pandas_index_names or (
            is_integer and super().is_row_counter(index)
        )

    def holds_booleans(self, index: int) -> bool:
        """Whether the column is boolean, or is text that starts with only True and False."""
        is_boolean = bool(pa.types.is_boolean(self._leaves[index].type))
        return is_boolean or super().holds_booleans(index)

    def possible_label_columns(self, request: ReadRequest) -> Sequence[int]:
        """Return the columns that could give a row a label such as "Total": those of text."""
        return [index for index, leaf in enumerate(self._leaves) if is_text(leaf.type)]

    def read_raw_rows(
        self, request: ReadRequest, watched: list[int], columns: list[NumberConverter]
    ) -> Iterator[RawRows]:
        """Yield the requested columns, and the `watched` ones of text, a batch at a time."""
        number_types = [self._leaves[index].type for index in request.number_columns]
        self._require_readable_numbers(request, number_types)
        text_columns = [
            *request.text_columns,
            *(index for index in watched if is_text(self._leaves[index].type)),
        ]

        def convert(batch: _ArrowBatch) -> tuple[list[RawColumn], dict[int, TextCells]]:
            """Return the number columns and the text columns. This runs in a worker thread."""
            arrays = batch.arrays
            texts = {
                index: self._to_labels(index, arrays[index]) for index in text_columns
            }
            numbers = [
                texts[index]
                if why_not_numbers(cell_type)
                else to_numbers(arrays[index])
                for index, cell_type in zip(
                    request.number_columns, number_types, strict=True
                )
            ]
            return numbers, texts

        first_row = 1
        with _arrow_errors_reported():
            needed = [*request.number_columns, *text_columns]
            batches = self._read_columns(needed, _ROWS_AT_ONCE)
            for batch, (numbers, texts) in map_in_threads(convert, batches):
                yield RawRows.numbered(numbers, texts, "row", first_row)
                first_row += batch.row_count

    def _require_readable_numbers(
        self, request: ReadRequest, number_types: list[Any]
    ) -> None:
        """Refuse a number column of a type such as dates, and a --decimal that has no effect."""
        for rule, cell_type in zip(request.numbers, number_types, strict=True):
            # A column that is only matched, as by --equals, may hold any labels.
            if not rule.text_columns and (cause := why_not_numbers(cell_type)):
                raise InputError(f"column {quoted(self.names[rule.column])} {cause}")
        if self.settings.decimal and not any(map(is_text, number_types)):
            raise InputError(
                "--decimal has no meaning for Parquet's own numbers; drop it"
            )

    def _to_labels(self, index: int, array: Any) -> TextCells:
        """Return a batch of this column as text."""
        if (field := self._leaves[index].pandas_field) is not None:
            array = pandas_types.restore_extension_type(array, field)
        return to_labels(array)

    def _read_columns(
        self, columns: list[int], batch_size: int
    ) -> Iterator[_ArrowBatch]:
        """Yield these columns from the first row on, in batches that are never empty."""
        leaves = {index: self._leaves[index] for index in columns}
        # PyArrow selects fields by name. If names repeat, read all and pick by position.
        names_repeat = len(set(self._schema.names)) < len(self._schema.names)
        top_names = list({leaf.names[0] for leaf in leaves.values()})
        batches = self._read_batches(
            batch_size=batch_size, columns=None if names_repeat else top_names
        )
        for batch in filter(len, batches):
            arrays = {}
            for index, leaf in leaves.items():
                array = batch.column(
                    leaf.positions[0] if names_repeat else leaf.names[0]
                )
                for position in leaf.positions[1:]:
                    array = array.flatten()[position]
                arrays[index] = array
            yield _ArrowBatch(len(batch), arrays)
