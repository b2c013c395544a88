"""Open JSON Lines or a JSON document as a table.

Each field is a column, and a nested field is named by its path, as in `a.b`. The columns are
discovered from the first records. A document is parsed whole when it is opened, while JSON
Lines is read a piece (a run of whole lines) at a time. See "Formats" in docs/tables.md.
"""

import io
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.reading.formats.json_files.documents import (
    extract_records,
    may_be_whole_table,
)
from catoni_cli.reading.formats.json_files.parsing import (
    NumberedRecords,
    parse_documents,
    parse_each_line,
    parse_lines_at_once,
    parse_record,
)
from catoni_cli.reading.formats.json_files.paths import (
    FieldPath,
    candidate_paths,
    flatten_records,
    to_cell,
    to_raw_column,
    to_text,
    walk_leaves,
)
from catoni_cli.reading.layout.json_lines import JsonLineClassifier
from catoni_cli.reading.raw_rows import RawColumn, RawRows, TextCells
from catoni_cli.reading.request import ReadRequest
from catoni_cli.reading.settings import MAX_DOCUMENT_BYTES, ReadSettings
from catoni_cli.reading.table import Table, no_such_column_error
from catoni_cli.reading.text.lines import (
    SMALL_PIECE_BYTES,
    TextHead,
    TextPiece,
    split_into_pieces,
)
from catoni_cli.reading.values.cells import name_key
from catoni_cli.reading.values.numbers import NumberConverter

# The columns are discovered from this many records, or fewer if they have very many values.
_HEAD_RECORDS = 200
_VALUES_INSPECTED = 20_000
_RECORDS_AT_ONCE = 100_000


def open_json(head: TextHead, line: int, settings: ReadSettings) -> Table:
    """Open the JSON that starts on this line of the text, below any comments."""
    if (piece := _head_of_json_lines(head, line, settings)) is None:
        return _open_documents(head, line, settings)
    numbered = list(parse_each_line(piece, JsonLineClassifier(settings)))
    records = NumberedRecords(
        [record for _, record in numbered], [number for number, _ in numbered]
    )
    return JsonTable(records, "line", head, line, settings)


def _head_of_json_lines(
    head: TextHead, first_line: int, settings: ReadSettings
) -> TextPiece | None:
    """Return the first lines if the text is JSON Lines, and None if it is a document."""
    line_count = first_line - head.first_line + 1
    through_first_line = head.peek_lines(line_count, longest=MAX_DOCUMENT_BYTES).data
    first_text = through_first_line.split(b"\n", line_count - 1)[-1]
    # An array, or a pretty-printed object whose first line is just "{", is a document.
    if not (
        first_text.lstrip().startswith(b"{") and first_text.rstrip().endswith(b"}")
    ):
        return None
    # A live stream can start from {"x": 1} at once. But {"x": {"0": 1, "1": 2}} may be a
    # whole table from pandas, so it waits to see whether a second line follows.
    if settings.live and not may_be_whole_table(parse_record(first_text, first_line)):
        return head.peek_lines(line_count)
    further_lines = 1 if settings.live else _HEAD_RECORDS
    piece = head.peek_lines(line_count + further_lines, MAX_DOCUMENT_BYTES)
    is_only_line = head.ended and not piece.data.split(b"\n", line_count)[-1].strip()
    return None if is_only_line else piece


def _open_documents(head: TextHead, first_line: int, settings: ReadSettings) -> Table:
    """Parse the rest of the text as one or more documents, and make a table of their records."""
    blocks = head.blocks_from(first_line)
    classifier = _classify_lines_above(first_line, head, settings)
    documents = parse_documents(blocks, first_line)
    if len(documents) == 1:
        values, index_fields = extract_records(documents[0], settings.named_columns)
    else:
        # The output of `jq .` is a run of records, and `cat` may join arrays of them.
        arrays = (
            document if isinstance(document, list) else [document]
            for document in documents
        )
        values, index_fields = extract_records([*chain.from_iterable(arrays)], ())
    records = NumberedRecords(values, range(1, len(values) + 1), index_fields)
    table = JsonTable(records, "record", None, first_line, settings)
    table.notices += classifier.notices
    return table


def _classify_lines_above(
    first_line: int, head: TextHead, settings: ReadSettings
) -> JsonLineClassifier:
    """Return a line classifier that has checked and counted the comments above the JSON."""
    classifier = JsonLineClassifier(settings)
    above = head.peek_lines(first_line - head.first_line)
    for line, text in enumerate(io.BytesIO(above.data), above.line):
        classifier.is_record(line, text)
    return classifier


def _collect_examples(records: list[Any]) -> dict[FieldPath, list[Any]]:
    """Return each field of the first records with its values, in order of first appearance."""
    examples: dict[FieldPath, list[Any]] = {}
    value_count = 0
    for record in records[:_HEAD_RECORDS]:
        for path, value in walk_leaves(record):
            examples.setdefault(path, []).append(value)
            value_count += 1
        if value_count > _VALUES_INSPECTED:
            break
    return examples


class JsonTable(Table):
    """A table whose columns are the fields of JSON records.

    For a document, `records` holds all of it and `head` is None. For JSON Lines, `records`
    holds only the first few, and the rows are read from `head`, starting at `first_line`.
    `row_noun` is what messages call a record: "record" or "line".
    """

    def __init__(
        self,
        records: NumberedRecords,
        row_noun: str,
        head: TextHead | None,
        first_line: int,
        settings: ReadSettings,
    ) -> None:
        self._records, self._row_noun = records, row_noun
        self._head, self._first_line = head, first_line
        self._examples = _collect_examples(records.values)
        if not self._examples:
            raise InputError("the JSON has no data rows; check the step that made it")
        # A field such as "error" may first appear far down. So a name that the user gave is
        # a column even if the first records lack it, and is refused only at the end.
        seen_names = {name_key(".".join(path)) for path in self._examples}
        unseen_names = [
            name
            for name in dict.fromkeys(settings.named_columns)
            if name_key(name) not in seen_names and not name.isdecimal()
        ]
        self._unseen_by_column = dict(enumerate(unseen_names, len(self._examples)))
        self._paths = [
            *self._examples,
            *(candidate_paths(name)[0] for name in unseen_names),
        ]
        self.row_name_column_count = records.index_fields
        names = [".".join(path) for path in self._paths]
        super().__init__(names, self._examples_as_rows(), settings)

    def _examples_as_rows(self) -> list[list[str]]:
        """Return each column's first values as rows of text, padded with empty cells."""
        columns = [self._examples.get(path, [])[:_HEAD_RECORDS] for path in self._paths]
        row_count = max(map(len, columns))
        padded = (
            [*map(to_text, column), *[""] * (row_count - len(column))]
            for column in columns
        )
        return [list(row) for row in zip(*padded, strict=True)]

    def guess_value_columns(self, besides: Sequence[int] = ()) -> list[int]:
        """Return the columns that hold numbers. In a live stream, a row counter never counts.

        After {"step": 1}, the value may be in the next record: {"step": 2, "loss": 0.5}.
        """
        return [
            index
            for index in super().guess_value_columns(besides)
            if not (self.settings.live and self.is_row_counter(index))
        ]

    def possible_label_columns(self, request: ReadRequest) -> Sequence[int]:
        """Return the columns that could label a row: the text fields next to the values.

        For `runs.time`, that includes `runs.name`, but not `machine.name`.
        """
        parent = self._paths[request.number_columns[0]][:-1]
        return [
            index
            for index, path in enumerate(self._paths)
            if path[:-1] == parent
            and any(isinstance(value, str) for value in self._examples.get(path, []))
        ]

    def read_raw_rows(
        self, request: ReadRequest, watched: list[int], columns: list[NumberConverter]
    ) -> Iterator[RawRows]:
        """Yield the requested columns, and the `watched` ones as text, a batch at a time."""
        if self._head is None:
            yield from self._read_document(request, watched)
            return
        classifier = _classify_lines_above(self._first_line, self._head, self.settings)
        pieces = split_into_pieces(
            self._head.blocks_from(self._first_line), self._first_line
        )
        try:
            for piece in pieces:
                yield from self._read_piece(piece, classifier, request, watched)
            self._refuse_unseen_fields()
        finally:  # a stream may be left before its end
            self.notices += classifier.notices

    def _read_document(
        self, request: ReadRequest, watched: list[int]
    ) -> Iterator[RawRows]:
        """Yield the rows of a document, which has been parsed already."""
        values, positions, _ = self._records
        self._look_for_unseen_fields(values)
        self._refuse_unseen_fields()
        for start in range(0, len(values), _RECORDS_AT_ONCE):
            window = slice(start, start + _RECORDS_AT_ONCE)
            batch = NumberedRecords(values[window], positions[window])
            yield self._to_rows(batch, request, watched)

    def _read_piece(
        self,
        piece: TextPiece,
        classifier: JsonLineClassifier,
        request: ReadRequest,
        watched: list[int],
    ) -> Iterator[RawRows]:
        """Yield the rows of a piece of JSON Lines, by the quickest parser that accepts it."""
        # PyArrow needs each column's path, and an unseen "a.b" may be one key or two.
        if len(piece.data) > SMALL_PIECE_BYTES and not self._unseen_by_column:
            # Imported late, since loading PyArrow would slow the start-up for small files.
            from catoni_cli.reading.formats.json_files.fast_path import parse_with_arrow

            rows = parse_with_arrow(
                piece, self._paths, self._examples, request, watched
            )
            if rows:
                yield rows
                return
        records = parse_lines_at_once(piece)
        if records is None:
            lines: list[int] = []
            records = NumberedRecords([], lines)
            try:
                for line, record in parse_each_line(piece, classifier):
                    lines.append(line)
                    records.values.append(record)
            except InputError:
                # The rows above a bad line come out first, as they would from a slow pipe.
                yield self._to_rows(records, request, watched)
                raise
        self._look_for_unseen_fields(records.values)
        yield self._to_rows(records, request, watched)

    def _look_for_unseen_fields(self, records: list[Any]) -> None:
        """Settle the path of each requested field that has its first value in these records."""
        for index, name in list(self._unseen_by_column.items()):
            for path in candidate_paths(name):
                (values,) = flatten_records(records, [path]).columns
                if any(
                    value is not None and not isinstance(value, dict)
                    for value in values
                ):
                    self._paths[index] = path
                    del self._unseen_by_column[index]
                    break

    def _refuse_unseen_fields(self) -> None:
        """Once all records have been seen, refuse a requested field that none of them had."""
        for name in self._unseen_by_column.values():
            raise no_such_column_error(name, self.names[: len(self._examples)])

    def _to_rows(
        self, records: NumberedRecords, request: ReadRequest, watched: list[int]
    ) -> RawRows:
        """Convert records that Python has parsed to columns."""
        if request.columns_are_guessed:
            self._refuse_new_number_fields(records)
        values, record_indices, watched = self._flatten(records, request, watched)

        def number_column(index: int) -> RawColumn:
            # A few cells stay text, so that a message can quote them as they are.
            if self.settings.words_are_values or len(values[index]) <= _HEAD_RECORDS:
                return TextCells.from_cells(map(to_cell, values[index]))
            return to_raw_column(values[index])

        return RawRows(
            [number_column(index) for index in request.number_columns],
            {
                index: TextCells.from_cells(map(to_text, values[index]))
                for index in (*request.text_columns, *watched)
            },
            lambda row: f"{self._row_noun} {records.positions[record_indices[row]]}",
            lambda row, index: to_text(values[index][row]) if index in values else "?",
        )

    def _flatten(
        self, records: NumberedRecords, request: ReadRequest, watched: list[int]
    ) -> tuple[dict[int, list[Any]], Sequence[int], list[int]]:
        """Return each column's values, each row's record, and the watched columns that were kept."""
        needed = list(dict.fromkeys([*request.number_columns, *request.text_columns]))
        needed_paths = [self._paths[index] for index in needed]
        watched_paths = [self._paths[index] for index in watched]
        flattened = flatten_records(records.values, needed_paths + watched_paths)
        # With -c x, watching the tags of {"x": 1, "tags": ["a", "b"]} must not make two rows.
        without_watched = flattened
        met_array = not isinstance(flattened.record_indices, range)
        if watched and met_array:
            without_watched = flatten_records(records.values, needed_paths)
        if len(flattened.record_indices) != len(without_watched.record_indices):
            flattened, watched = without_watched, []
        # With -c x --by tags, that record would count its one value twice. A column that
        # --where merely compares with a limit may be repeated.
        for rule in request.numbers:
            if (
                rule.kind != "limit"
                and needed.index(rule.column) in without_watched.repeated_columns
            ):
                raise InputError(
                    f"{quoted(self.names[rule.column])} would be repeated for each item of an "
                    "array, and counted as many values; use it without that array"
                )
        values = dict(zip(needed + watched, flattened.columns, strict=True))
        return values, flattened.record_indices, watched

    def _refuse_new_number_fields(self, records: NumberedRecords) -> None:
        """Refuse a number in a field that the first records lacked, such as a late "y": 2.

        The number column was guessed because it was the only one, so a second one undoes the guess.
        """
        for record, position in zip(records.values, records.positions, strict=True):
            for path, value in walk_leaves(record):
                if path not in self._examples and isinstance(value, int | float):
                    raise InputError(
                        f"{self._row_noun} {position}: the field {quoted('.'.join(path))} holds "
                        "numbers too; choose with -c"
                    )
