"""Read JSON Lines. A nested field is named a.b."""

import json
from collections.abc import Iterator
from typing import Any

from catoni_cli.errors import InputError
from catoni_cli.reading.pieces import SMALL_PIECE, Piece, whole_rows
from catoni_cli.reading.settings import Batch, Request, Settings
from catoni_cli.reading.source import decoded
from catoni_cli.reading.table import Table, name_key

Path = tuple[str, ...]


def _records(piece: Piece) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, text in enumerate(decoded(piece.data).split("\n"), piece.line):
        if not text.strip() or text.startswith(("```", "//", "#")):
            continue
        try:
            record = json.loads(text)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too large or too deep")
            raise InputError(
                f"line {line} is not one whole JSON object ({cause}); write one a line, as jq -c does"
            ) from None
        if not isinstance(record, dict):
            raise InputError(
                f"line {line} is not a JSON object; write one a line, as jq -c '.[]' does"
            )
        yield line, record


def _leaves(record: dict[str, Any], above: Path = ()) -> Iterator[tuple[Path, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and len(above) < 50:
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key), value


def _field(record: Any, path: Path) -> Any:
    for key in path:
        record = record.get(key) if isinstance(record, dict) else None
    return record


def _text(value: Any) -> str:
    return (
        ""
        if value is None
        else value
        if isinstance(value, str)
        else json.dumps(value, ensure_ascii=False)
    )


def _cell(value: Any) -> str | float:
    return float(value) if isinstance(value, float | bool) else _text(value)


class JsonLinesTable(Table):
    def __init__(
        self, head: Piece, blocks: Iterator[bytes], settings: Settings
    ) -> None:
        self._pieces = whole_rows(blocks, head.line, None)
        if head.data.lstrip().startswith(b"["):
            raise InputError(
                "the input is a JSON array, not JSON Lines; pipe it through jq -c '.[]'"
            )
        records = [record for _, record in _records(head)]
        self._examples: dict[Path, Any] = {}
        for record in records:
            for path, value in _leaves(record):
                if self._examples.get(path) is None:
                    self._examples[path] = value
        # A field may first appear far down, so a name that the head lacks is looked for as typed.
        seen = {name_key(".".join(path)) for path in self._examples}
        self._unseen = [
            name
            for name in settings.wanted
            if name_key(name) not in seen and not name.isdecimal()
        ]
        self._paths = [
            *self._examples,
            *(tuple(name.split(".")) for name in self._unseen),
        ]
        sample = [
            [_text(_field(record, path)) for path in self._paths]
            for record in records[: 1 + 20_000 // (len(self._paths) + 100)]
        ]
        super().__init__([".".join(path) for path in self._paths], sample, settings)
        if not self.names:
            raise InputError(
                "the JSON records have no fields; check the step that made them"
            )

    def _batches(self, request: Request) -> Iterator[Batch]:
        unseen = {name: tuple(name.split(".")) for name in self._unseen}
        for piece in self._pieces:
            if (
                not unseen
                and len(piece.data) > SMALL_PIECE
                and (batch := self._quickly(piece, request))
            ):
                yield batch
                continue
            lines, records = (
                zip(*found, strict=True)
                if (found := list(_records(piece)))
                else ((), ())
            )
            unseen = {
                name: path
                for name, path in unseen.items()
                if all(_field(one, path) is None for one in records)
            }
            cells = [
                [_cell(_field(one, self._paths[index])) for one in records]
                for index in request.numbers
            ]
            labels = (
                None
                if request.label is None
                else [_text(_field(one, self._paths[request.label])) for one in records]
            )
            yield self._from_cells(lines, cells, labels)
        for name in unseen:
            Table(self.names[: len(self._examples)], [], self.settings).find(name)

    def _quickly(self, piece: Piece, request: Request) -> Batch | None:
        import pyarrow as pa
        from pyarrow import json as arrow_json

        from catoni_cli.reading import arrow

        types = {bool: pa.bool_(), str: pa.string()}
        tree: dict[str, Any] = {}
        for index in request.columns:
            *parents, leaf = path = self._paths[index]
            branch = tree
            for key in parents:
                branch = branch.setdefault(key, {})
                if not isinstance(branch, dict):
                    return None
            example = type(self._examples.get(path))
            if index == request.label and example not in (str, int):
                return None
            branch[leaf] = types.get(
                example, pa.int64() if index == request.label else pa.float64()
            )

        def fields(branch: dict[str, Any]) -> list[Any]:
            return [
                (key, pa.struct(fields(kind)) if isinstance(kind, dict) else kind)
                for key, kind in branch.items()
            ]

        try:
            table = arrow_json.read_json(
                pa.BufferReader(piece.data),
                arrow_json.ReadOptions(block_size=1 << 19),
                arrow_json.ParseOptions(
                    explicit_schema=pa.schema(fields(tree)),
                    unexpected_field_behavior="ignore",
                ),
            )
            arrays = [
                arrow.nested(table, self._paths[index]) for index in request.columns
            ]
            numbers = [
                arrow.numbers_of(array, column)
                for array, column in zip(arrays, self._columns, strict=False)
            ]
            return Batch(
                numbers,
                None
                if request.label is None
                else self._coded(*arrow.texts_of(arrays[-1])),
            )
        except (*arrow.TROUBLE, UnicodeError):
            return None
