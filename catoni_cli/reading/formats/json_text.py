"""Read JSON Lines and JSON documents. A nested field is named a.b."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.reading.cells import name_key
from catoni_cli.reading.formats.json_frames import frame_of, is_frame
from catoni_cli.reading.formats.json_paths import (
    Path,
    as_cell,
    as_cells,
    as_text,
    leaves,
    spellings,
    spread,
)
from catoni_cli.reading.layout.roles import RecordLedger
from catoni_cli.reading.lines import SMALL_PIECE, Head, Piece, whole_rows
from catoni_cli.reading.numbers import NumberColumn
from catoni_cli.reading.rows import Cells, Rows, Texts
from catoni_cli.reading.settings import MAX_DOCUMENT_BYTES, Request, Settings
from catoni_cli.reading.source import without_marks
from catoni_cli.reading.table import Table, no_such_column

_BETWEEN_DOCUMENTS = re.compile(r"(\s+|```.*)*")
_HEAD_RECORDS = 200
_RECORDS_AT_ONCE = 100_000
_FIELDS_INSPECTED = 20_000


class _Records(NamedTuple):
    values: list[Any]
    places: Sequence[int]
    unnumbered: int = 0


def open_json(head: Head, line: int, settings: Settings) -> Table:
    """`line` is where the JSON starts. An object that is whole there makes JSON Lines."""
    count = line - head.first_line + 1
    first = head.lines(count, longest=MAX_DOCUMENT_BYTES).data.split(b"\n", count - 1)[
        -1
    ]
    blocks = head.blocks_from(line)
    if first.lstrip().startswith(b"{") and first.rstrip().endswith(b"}"):
        # A stream waits for its second line only if its first may be a whole table.
        if settings.live and not is_frame(_record(first, line)):
            return JsonTable(
                _lines_of(head.lines(count), settings), "line", head, line, settings
            )
        piece = head.lines(
            count + (1 if settings.live else _HEAD_RECORDS), MAX_DOCUMENT_BYTES
        )
        if not head.ended or piece.data.split(b"\n", count)[-1].strip():
            return JsonTable(_lines_of(piece, settings), "line", head, line, settings)
        blocks = head.blocks_from(line)
    ledger = _ledger_at(line, head, settings)
    documents = _documents(blocks, line)
    if len(documents) == 1:
        records, unnumbered = frame_of(documents[0], settings.wanted)
    else:
        arrays = (one if isinstance(one, list) else [one] for one in documents)
        records, unnumbered = frame_of([*chain.from_iterable(arrays)], ())
    found = _Records(records, range(1, len(records) + 1), unnumbered)
    table = JsonTable(found, "record", None, line, settings)
    table.notices += ledger.notices
    return table


def _ledger_at(line: int, head: Head, settings: Settings) -> RecordLedger:
    """One that has seen the margins above the JSON."""
    ledger, above = RecordLedger(settings), head.lines(line - head.first_line)
    for number, text in enumerate(io.BytesIO(above.data), above.line):
        ledger.is_record(number, text)
    return ledger


def _record(text: bytes, line: int) -> Any:
    try:
        record = json.loads(text.decode())
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "too large or too deep")
        raise InputError(
            f"line {line} is not one whole JSON object ({cause}); fix or delete it"
        ) from None
    if not isinstance(record, dict):
        raise InputError(f"line {line} is not a JSON object; fix or delete it")
    return record


def _each_line(piece: Piece, ledger: RecordLedger) -> Iterator[tuple[int, Any]]:
    for line, text in enumerate(io.BytesIO(without_marks(piece.data)), piece.line):
        if ledger.is_record(line, text):
            yield line, _record(text, line)


def _lines_of(piece: Piece, settings: Settings) -> _Records:
    found = list(_each_line(piece, RecordLedger(settings)))
    return _Records([record for _, record in found], [line for line, _ in found])


def _all_at_once(piece: Piece) -> _Records | None:
    """One call is far quicker than one a line. None unless each line is one object."""
    lines = range(piece.line, piece.last_line + 1)
    data = piece.data.replace(b"\r\n", b"\n")
    if data.count(b"}\n{") != len(lines) - 1:
        return None
    try:
        values = json.loads("[" + data.decode().replace("}\n{", "},\n{") + "]")
    except (ValueError, RecursionError):
        return None
    whole = len(values) == len(lines) and set(map(type, values)) == {dict}
    return _Records(values, lines) if whole else None


def _documents(blocks: Iterator[bytes], first_line: int) -> list[Any]:
    """One document, or several as cat and jq leave them."""
    data = bytearray()
    for block in blocks:
        data += block
        if len(data) > MAX_DOCUMENT_BYTES:
            raise InputError(
                "the JSON document is past the limit of 256 MiB; write it as JSON Lines"
            )
    text = without_marks(bytes(data)).decode()
    documents, end = [], 0
    while (start := _skip(text, end)) < len(text):
        try:
            document, end = json.JSONDecoder().raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            line = first_line + getattr(error, "lineno", 1) - 1
            cause = getattr(error, "msg", "too large or too deep")
            raise InputError(
                f"line {line} is not valid JSON ({cause}); fix it"
            ) from None
        documents.append(document)
    return documents


def _skip(text: str, place: int) -> int:
    between = _BETWEEN_DOCUMENTS.match(text, place)
    return between.end() if between else place


class JsonTable(Table):
    """`records` are the whole of a document, or the first lines of the text in `head`."""

    def __init__(
        self,
        records: _Records,
        place: str,
        head: Head | None,
        line: int,
        settings: Settings,
    ) -> None:
        self._records, self._place, self._head, self._line = records, place, head, line
        self._examples: dict[Path, list[Any]] = {}
        fields = 0
        for record in records.values[:_HEAD_RECORDS]:
            for path, value in leaves(record):
                self._examples.setdefault(path, []).append(value)
                fields += 1
            if fields > _FIELDS_INSPECTED:
                break
        if not self._examples:
            raise InputError("the JSON has no data rows; check the step that made it")
        # A field may first appear far down, so a name that the head lacks is sought as typed.
        seen = {name_key(".".join(path)) for path in self._examples}
        names = [
            name
            for name in dict.fromkeys(settings.wanted)
            if name_key(name) not in seen and not name.isdecimal()
        ]
        self._unseen = dict(enumerate(names, len(self._examples)))
        self._paths = [*self._examples, *(spellings(name)[0] for name in names)]
        self.unnumbered = records.unnumbered
        columns = [self._examples.get(path, [])[:_HEAD_RECORDS] for path in self._paths]
        height = max(map(len, columns))
        padded = (
            [*map(as_text, column), *[""] * (height - len(column))]
            for column in columns
        )
        sample = [list(row) for row in zip(*padded, strict=True)]
        super().__init__([".".join(path) for path in self._paths], sample, settings)

    def numeric(self, besides: Sequence[int] = ()) -> list[int]:
        """In a stream, a lone counter is no answer: the value may be in the next record."""
        found = super().numeric(besides)
        return [at for at in found if not (self.settings.live and self.counts_rows(at))]

    def beside(self, request: Request) -> Sequence[int]:
        """The plain text fields of the records that hold the values."""
        parent = self._paths[request.number_columns[0]][:-1]
        return [
            index
            for index, path in enumerate(self._paths)
            if path[:-1] == parent
            and any(isinstance(one, str) for one in self._examples.get(path, []))
        ]

    def rows(
        self, request: Request, watched: list[int], columns: list[NumberColumn]
    ) -> Iterator[Rows]:
        if self._head is None:
            values, places, _ = self._records
            self._note_fields(values)
            self._require_fields()
            for start in range(0, len(values), _RECORDS_AT_ONCE):
                window = slice(start, start + _RECORDS_AT_ONCE)
                yield self._carefully(
                    _Records(values[window], places[window]), request, watched
                )
            return
        ledger = _ledger_at(self._line, self._head, self.settings)
        pieces = whole_rows(self._head.blocks_from(self._line), self._line)
        try:
            yield from self._lines(pieces, ledger, request, watched)
        finally:  # a stream may be left before its end
            self.notices += ledger.notices

    def _lines(
        self,
        pieces: Iterator[Piece],
        ledger: RecordLedger,
        request: Request,
        watched: list[int],
    ) -> Iterator[Rows]:
        for piece in pieces:
            if len(piece.data) > SMALL_PIECE and not self._unseen:
                from catoni_cli.reading.formats.json_quick import quick_rows

                examples = self._examples
                if rows := quick_rows(piece, self._paths, examples, request, watched):
                    yield rows
                    continue
            if records := _all_at_once(piece):
                self._note_fields(records.values)
                yield self._carefully(records, request, watched)
                continue
            records = _Records([], lines := [])
            try:
                for line, record in _each_line(piece, ledger):
                    lines.append(line)
                    records.values.append(record)
            except InputError:
                # The rows before the fault.
                yield self._carefully(records, request, watched)
                raise
            self._note_fields(records.values)
            yield self._carefully(records, request, watched)
        self._require_fields()

    def _note_fields(self, records: list[Any]) -> None:
        for index, name in list(self._unseen.items()):
            for path in spellings(name):
                values = spread(records, [path]).columns[0]
                if any(one is not None and not isinstance(one, dict) for one in values):
                    self._paths[index] = path
                    del self._unseen[index]
                    break

    def _require_fields(self) -> None:
        for name in self._unseen.values():
            raise no_such_column(name, self.names[: len(self._examples)])

    def _carefully(
        self, records: _Records, request: Request, watched: list[int]
    ) -> Rows:
        needed = list(dict.fromkeys([*request.number_columns, *request.text_columns]))
        if request.guessed:
            self._refuse_new_numbers(records)
        found = spread(
            records.values, [self._paths[index] for index in needed + watched]
        )
        plain = found
        if watched and not isinstance(found.owners, range):
            plain = spread(records.values, [self._paths[index] for index in needed])
        if len(found.owners) != len(plain.owners):  # a watched column must not add rows
            found, watched = plain, []
        values = dict(zip(needed + watched, found.columns, strict=True))
        for index in (rule.column for rule in request.numbers if rule.kind != "limit"):
            if needed.index(index) in plain.repeated:
                raise InputError(
                    f"{quoted(self.names[index])} would be repeated for each item of an "
                    "array, and counted as many values; use it without that array"
                )

        def cells(index: int) -> Cells:
            # A few cells stay text, so that a message can quote them as they are.
            if self.settings.takes_words or len(values[index]) <= _HEAD_RECORDS:
                return Texts.of(map(as_cell, values[index]))
            return as_cells(values[index])

        return Rows(
            [cells(index) for index in request.number_columns],
            {
                at: Texts.of(map(as_text, values[at]))
                for at in (*request.text_columns, *watched)
            },
            lambda row: f"{self._place} {records.places[found.owners[row]]}",
            lambda row, column: (
                as_text(values[column][row]) if column in values else "?"
            ),
        )

    def _refuse_new_numbers(self, records: _Records) -> None:
        for record, place in zip(records.values, records.places, strict=True):
            for path, value in leaves(record):
                if path not in self._examples and isinstance(value, int | float):
                    raise InputError(
                        f"{self._place} {place}: the field {quoted('.'.join(path))} holds "
                        "numbers too; choose with -c"
                    )
