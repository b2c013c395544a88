"""Read Parquet, a batch of rows at a time. Only the columns in use are converted."""

import io
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import parquet

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.reading.formats import pandas_types
from catoni_cli.reading.formats.ahead import ahead
from catoni_cli.reading.formats.typed import (
    is_numeric,
    is_text,
    labels_of,
    numbers_of,
    value_type,
    why_not_numbers,
)
from catoni_cli.reading.formats.versioned import require_plain_folder
from catoni_cli.reading.numbers import NumberColumn
from catoni_cli.reading.rows import Cells, Rows, Texts
from catoni_cli.reading.settings import Request, Settings
from catoni_cli.reading.table import Table

_HEAD_ROWS = 50
_ROWS_AT_ONCE = 1 << 17


class _Leaf(NamedTuple):
    names: tuple[str, ...]
    positions: tuple[int, ...]  # names may repeat
    type: Any
    # For periods and intervals that are read as their plain storage type.
    pandas_field: Any = None


def _leaves(fields: Any, above: _Leaf) -> Iterator[_Leaf]:
    """The columns of a schema, with each struct replaced by its own fields."""
    for position, field in enumerate(fields):
        kind = value_type(field.type)
        leaf = _Leaf((*above.names, field.name), (*above.positions, position), kind)
        if name := pandas_types.stored_type_name(field):
            # An opaque type is never taken for an integer or a struct.
            yield leaf._replace(
                type=pa.opaque(kind, name, "pandas"), pandas_field=field
            )
        elif pa.types.is_struct(kind):
            yield from _leaves(kind, leaf)
        else:
            yield leaf


@contextmanager
def _faults_reported() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        reason = " ".join(str(error).split())
        # Any other fault may lie with this reader, as with a feature that it lacks.
        if re.search("magic bytes|checksum|Corrupt|file size is", reason):
            cause = "the Parquet file is truncated or damaged; fetch it again"
        else:
            cause = "PyArrow cannot read this as Parquet; write it again, or as CSV"
        raise InputError(f"{cause} ({reason})") from None


def open_file(
    start: bytes, stream: io.BufferedReader, settings: Settings, cleanup: ExitStack
) -> Table:
    source: IO[bytes] = stream
    if not stream.seekable():  # Parquet keeps its index at the end
        source = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        source.write(start)
        shutil.copyfileobj(stream, source)
    with _faults_reported():
        file = parquet.ParquetFile(
            source, pre_buffer=False, page_checksum_verification=True
        )
        return ParquetTable(file.schema_arrow, file.iter_batches, settings)


def open_folder(path: str, settings: Settings) -> Table:
    """The parts in the order of their paths. A folder named KEY=VALUE gives a column."""
    from pyarrow import dataset

    checked = dataset.ParquetFileFormat(page_checksum_verification=True)
    open_dataset = partial(dataset.dataset, path, format=checked)
    with _faults_reported():
        listing = open_dataset(schema=pa.schema([]))  # with a schema, it opens no file
        require_plain_folder(Path(path), listing.files)
        stored = _common_schema(
            {part.path: part.physical_schema for part in listing.get_fragments()}
        )
        # Keys are text, or 007 and 7 would be one. If the files hold a key's column too,
        # as those from polars do, it is read from them, with its own type.
        keys = pa.schema(
            (key, pa.string())
            for key in _partition_keys(path, listing.files)
            if key not in stored.names
        )
        schema = pa.schema([*stored, *keys], stored.metadata)
        whole = open_dataset(schema=schema, partitioning=dataset.HivePartitioning(keys))
        batches = partial(whole.to_batches, batch_readahead=1, fragment_readahead=1)
        return ParquetTable(schema, batches, settings)


def _partition_keys(folder: str, files: list[str]) -> list[str]:
    """Each KEY of the subfolders named KEY=VALUE, outermost first."""
    subfolders = (Path(os.path.relpath(file, folder)).parent for file in files)
    names = (name for subfolder in subfolders for name in subfolder.parts)
    keys = (unquote(name.partition("=")[0]) for name in names if "=" in name)
    return list(dict.fromkeys(keys))


def _common_schema(schemas: dict[str, Any]) -> Any:
    """The schema that holds every part's values unchanged, from each file's schema."""
    if not schemas:
        return pa.schema([])
    common = pa.unify_schemas(list(schemas.values()), promote_options="permissive")
    first = next(iter(schemas.values()))
    for file, schema in schemas.items():
        # PyArrow would fill an absent column with nulls, spoil a float32 0.3 by widening
        # it, and read one part's monthly periods as another's daily ones.
        if set(schema.names) != set(first.names) or any(
            field.type == pa.float32() != common.field(field.name).type
            or _extension_of(field) != _extension_of(first.field(field.name))
            for field in schema
        ):
            raise InputError(
                f"the columns of {file} differ from those of another part; "
                "give the files one by one"
            )
    return common


def _extension_of(field: Any) -> bytes | None:
    """The parameters of an extension type that PyArrow does not know."""
    return (field.metadata or {}).get(b"ARROW:extension:metadata") or None


class ParquetTable(Table):
    def __init__(
        self, schema: Any, read: Callable[..., Iterator[Any]], settings: Settings
    ) -> None:
        self._schema, self._read = schema, read
        self._leaves = list(_leaves(schema, _Leaf((), (), None)))
        if not (self._leaves and (sample := self._head())):
            raise InputError(
                "the Parquet file has no data rows; check the step that made it"
            )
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
            if is_text(leaf.type) or pa.types.is_integer(leaf.type)
        ]
        height, arrays = next(self._batches(wanted or [0], _HEAD_ROWS), (0, {}))
        sample = [[""] * len(self._leaves) for _ in range(height)]
        for index in wanted if height else ():
            for row, value in zip(sample, arrays[index].to_pylist(), strict=True):
                row[index] = "" if value is None else str(value)
        return sample

    def holds_numbers(self, index: int) -> bool:
        kind = self._leaves[index].type
        if self.names[index] in self._index:
            return True  # and `counts_rows` leaves it out
        return is_numeric(kind) or (is_text(kind) and super().holds_numbers(index))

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
        return [index for index, leaf in enumerate(self._leaves) if is_text(leaf.type)]

    def rows(
        self, request: Request, watched: list[int], columns: list[NumberColumn]
    ) -> Iterator[Rows]:
        kinds = [self._leaves[index].type for index in request.number_columns]
        for rule, kind in zip(request.numbers, kinds, strict=True):
            # A column that is only matched, as by --equals, may hold any labels.
            if not rule.text_columns and (cause := why_not_numbers(kind)):
                raise InputError(f"column {quoted(self.names[rule.column])} {cause}")
        if self.settings.decimal and not any(map(is_text, kinds)):
            raise InputError(
                "--decimal has no meaning for Parquet's own numbers; drop it"
            )
        as_text = [
            *request.text_columns,
            *(at for at in watched if is_text(self._leaves[at].type)),
        ]

        def cells(
            batch: tuple[int, dict[int, Any]],
        ) -> tuple[list[Cells], dict[int, Texts]]:
            arrays = batch[1]
            texts = {index: self._labels(index, arrays[index]) for index in as_text}
            numbers = [
                texts[index] if why_not_numbers(kind) else numbers_of(arrays[index])
                for index, kind in zip(request.number_columns, kinds, strict=True)
            ]
            return numbers, texts

        first = 1
        with _faults_reported():
            batches = self._batches([*request.number_columns, *as_text], _ROWS_AT_ONCE)
            for (height, _), (numbers, texts) in ahead(cells, batches):
                yield Rows.numbered(numbers, texts, "row", first)
                first += height

    def _labels(self, index: int, array: Any) -> Texts:
        if (field := self._leaves[index].pandas_field) is not None:
            array = pandas_types.restore(array, field)
        return labels_of(array)

    def _batches(
        self, columns: list[int], size: int
    ) -> Iterator[tuple[int, dict[int, Any]]]:
        leaves = {index: self._leaves[index] for index in columns}
        repeated = len(set(self._schema.names)) < len(self._schema.names)
        names = None if repeated else list({leaf.names[0] for leaf in leaves.values()})
        for batch in filter(len, self._read(batch_size=size, columns=names)):
            arrays = {}
            for index, leaf in leaves.items():
                array = batch.column(leaf.positions[0] if repeated else leaf.names[0])
                for position in leaf.positions[1:]:
                    array = array.flatten()[position]
                arrays[index] = array
            yield len(batch), arrays
