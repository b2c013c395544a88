"""Read Parquet, a batch of rows at a time. Only the columns in use are converted."""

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
from catoni_cli.numerics.arrays import require
from catoni_cli.reading.formats.ahead import ahead
from catoni_cli.reading.formats.typed import is_numeric, is_text, labels_of, numbers_of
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

    for log in Path(path).glob("_*/"):  # PyArrow passes over these
        require(
            not log.is_dir(),
            f"{log} may say that some parts are out of date; export the table first",
        )
    checked = dataset.ParquetFileFormat(page_checksum_verification=True)
    opened = partial(dataset.dataset, path, format=checked, partitioning="hive")
    with _faults_reported():
        parts = opened()
        own = {part.path: part.physical_schema for part in parts.get_fragments()}
        schemas = [parts.schema, *own.values()]
        schema = pa.unify_schemas(schemas, promote_options="permissive")
        for name, other in own.items():
            # PyArrow would fill an absent column with nulls, and spoil a float32 0.3.
            widened = any(
                field.type == pa.float32() != schema.field(field.name).type
                for field in other
            )
            if widened or set(other.names) != set(schemas[1].names):
                raise InputError(
                    f"the columns of {name} differ from those of another part; "
                    "give the files one by one"
                )
        whole = opened(schema=schema)
        batches = partial(whole.to_batches, batch_readahead=1, fragment_readahead=1)
        return ParquetTable(schema, batches, settings)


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
        for index, kind in zip(request.number_columns, kinds, strict=True):
            if not (is_numeric(kind) or is_text(kind) or pa.types.is_null(kind)):
                raise InputError(
                    f"column {quoted(self.names[index])} holds {kind}, not numbers; "
                    "choose another with -c, or save it as numbers"
                )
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
            numbers = [numbers_of(arrays[index]) for index in request.number_columns]
            return numbers, {index: labels_of(arrays[index]) for index in as_text}

        first = 1
        with _faults_reported():
            batches = self._batches([*request.number_columns, *as_text], _ROWS_AT_ONCE)
            for (height, _), (numbers, texts) in ahead(cells, batches):
                yield Rows.numbered(numbers, texts, "row", first)
                first += height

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
