"""Open a run's tables, in files or in memory, as one stream of chunks of rows.

The rows behind a confidence interval come in through `open_rows`. The first table decides the
columns' names, whether the cells are True and False, and whether they are percentages. Later
tables are opened one at a time, and must have the same columns.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from itertools import islice
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.chunks.find_columns import locate_filters, resolve_columns
from catoni_cli.analysis.rows.chunks.history import ReadingHistory, start_history
from catoni_cli.analysis.rows.chunks.percentages import in_percentage_points
from catoni_cli.analysis.rows.chunks.requests import build_request
from catoni_cli.analysis.rows.chunks.row_source import LabelDecoder, RowChunk, RowSource
from catoni_cli.analysis.rows.roles import (
    CLUSTER_ROLES,
    GROUP_ROLES,
    NUMBER_ROLES,
    OPERAND_ROLES,
    ColumnRole,
    TableColumns,
)
from catoni_cli.analysis.rows.steps import RowSteps
from catoni_cli.errors import InputError
from catoni_cli.model.wording import quote_list
from catoni_cli.numerics.arrays import Array, require
from catoni_cli.reading.request import ConvertedRows
from catoni_cli.reading.table import Table
from catoni_cli.reading.values.cells import name_key
from catoni_cli.reading.values.labels import JointEncoder


class TableInput(NamedTuple):
    """A table that has not been opened yet, and the name that its group would have."""

    name: str
    open_table: Callable[[], AbstractContextManager[Table]]


@contextmanager
def open_rows(
    inputs: Sequence[TableInput],
    steps: RowSteps,
    question: Question,
    history: ReadingHistory | None = None,
) -> Iterator[RowSource]:
    """Open the inputs as one source of rows, and close them afterwards.

    If there are several, each is a group. Pass the `history` of an earlier batch of the same
    stream to carry on with its label codes and its units.
    """
    require(
        len({table_input.name for table_input in inputs}) == len(inputs),
        "a FILE is given twice; each is a group of its own, so give it once",
    )
    with ExitStack() as cleanup:
        with _errors_naming_input(inputs, 0):
            first_table = cleanup.enter_context(inputs[0].open_table())
            reader = _ChunkReader(inputs, first_table, steps, question, history)
        yield RowSource(
            chunks=cleanup.enter_context(closing(reader.read_chunks())),
            steps=reader.steps,
            columns=reader.columns,
            holds_booleans=reader.holds_booleans,
            label_decoders=reader.label_decoders(),
            notices=reader.notices,
            question=reader.question,
            history=reader.history,
            decimal_marks=first_table.decimal_marks,
        )


class _ChunkReader:
    """Reads the inputs in turn, and turns their batches of cells into chunks of rows."""

    def __init__(
        self,
        inputs: Sequence[TableInput],
        first_table: Table,
        steps: RowSteps,
        question: Question,
        history: ReadingHistory | None,
    ) -> None:
        self._inputs, self._first_table = inputs, first_table
        self.columns = columns = resolve_columns(first_table, steps)
        self.holds_booleans = _holds_booleans(first_table, columns, steps)
        self.history = history or start_history(
            first_table, columns, steps, question.versus
        )
        self.notices: list[str] = []

        self._as_typed = question, steps
        if _holds_percentages(first_table, columns, steps, self.history):
            question, steps = in_percentage_points(question, steps)
        self.question, self.steps = question, steps
        self._cell_assumptions = steps.assumptions_of_cells(
            question.assumptions, are_booleans=self.holds_booleans
        )

        # A batch lists its columns in the order of their roles, so counts can split it up.
        self._number_columns_by_role = {
            role: len(columns.by_role[role])
            for role in NUMBER_ROLES
            if role in columns.by_role
        }
        self._key_columns = len(columns.having(*GROUP_ROLES, ColumnRole.CLASS))
        self._cluster_coder = JointEncoder(len(columns.having(*CLUSTER_ROLES)))
        self._labels = [column.labels for column in self.history.label_columns]

    def label_decoders(self) -> tuple[LabelDecoder, ...]:
        """Return a decoder for each array of a chunk's label codes."""

        def input_names(codes: Array) -> list[str]:
            return [self._inputs[code].name for code in codes]

        decoders = tuple(labels.decode for labels in self._labels[: self._key_columns])
        return decoders if len(self._inputs) == 1 else (input_names, *decoders)

    def read_chunks(self) -> Generator[RowChunk, None, None]:
        """Yield the rows of every input in turn."""
        for index, table_input in enumerate(self._inputs):
            with _errors_naming_input(self._inputs, index), ExitStack() as cleanup:
                table, columns = self._first_table, self.columns
                if index > 0:
                    table = cleanup.enter_context(table_input.open_table())
                    columns = resolve_columns(table, self.steps)
                    self._require_same_columns(table, columns)
                yield from self._read_table(table, columns, index)
        self.history.refuse_case_variants(is_complete=True)

    def _read_table(
        self, table: Table, columns: TableColumns, input_index: int
    ) -> Iterator[RowChunk]:
        """Yield the rows of one input, and keep its notices."""
        name = self._inputs[input_index].name
        request = build_request(
            table, name, columns, self.steps, self._cell_assumptions, self.history
        )
        try:
            for batch in table.read_batches(request, self._labels):
                self._require_units_as_assumed()
                if table.settings.live:  # A stream may never end, so check as it goes.
                    self.history.refuse_case_variants(is_complete=False)
                yield self._chunk_from(batch, input_index)
        finally:  # A stream may be left before its end.
            self.notices += [
                _with_input_name(self._inputs, input_index, notice)
                for notice in table.notices
            ]

    def _chunk_from(self, batch: ConvertedRows, input_index: int) -> RowChunk:
        """Sort a batch's columns by role."""
        numbers = iter(batch.numbers)
        cells = {
            role: list(islice(numbers, count))
            for role, count in self._number_columns_by_role.items()
        }
        if self.steps.rows_are_totals:
            # 9 successes of 10 become the value 0.9 with a count of 10.
            (successes,), (trials,) = cells[ColumnRole.VALUE], cells[ColumnRole.COUNT]
            cells[ColumnRole.VALUE] = [successes / np.maximum(trials, 1)]
        label_codes = batch.codes[: self._key_columns]
        if len(self._inputs) > 1:
            rows = cells[ColumnRole.VALUE][0].size
            label_codes.insert(0, np.full(rows, input_index, dtype=np.int32))
        cluster_codes = self._cluster_coder.encode(batch.codes[self._key_columns :])
        return RowChunk(cells, tuple(label_codes), cluster_codes)

    def _require_same_columns(self, table: Table, columns: TableColumns) -> None:
        """Refuse a later table whose columns differ from the first's, in number or by header."""
        first_table = self._first_table
        expected = [first_table.names[i] for i in self.columns.positions(*ColumnRole)]
        actual = [table.names[i] for i in columns.positions(*ColumnRole)]
        are_same = len(actual) == len(expected)
        if table.has_header and first_table.has_header:
            are_same = list(map(name_key, actual)) == list(map(name_key, expected))
        require(
            are_same,
            f"its columns in use are {quote_list(actual)}, not {quote_list(expected)}; "
            "name them with -c, or rename them",
        )

    def _require_units_as_assumed(self) -> None:
        """Refuse rows in a unit that changes what the flags mean, or cannot be compared.

        The first rows settled whether `--above 90%` is 90 or 0.9.
        """
        for unit in self.history.unit_names:
            question, steps = self._as_typed
            if unit == "%":
                question, steps = in_percentage_points(question, steps)
            require(
                (question.assumptions, question.gate, steps.above)
                == (self.question.assumptions, self.question.gate, self.steps.above),
                "some values are percentages and the first are not, or the reverse, so a % "
                "sign in a flag is ambiguous; write its number in the data's own units",
            )
        if self.question.versus is not None:
            self.history.require_comparable_units(self.question.versus)


def _holds_booleans(table: Table, columns: TableColumns, steps: RowSteps) -> bool:
    """Whether the values are True and False, and so are known to be 0 or 1."""
    if steps.values_are_matches or steps.has(ColumnRole.PER, ColumnRole.LABEL):
        return False
    positions = columns.positions(*OPERAND_ROLES, ColumnRole.PROXY)
    return all(map(table.holds_booleans, positions))


def _holds_percentages(
    table: Table, columns: TableColumns, steps: RowSteps, history: ReadingHistory
) -> bool:
    """Whether the first values that --where keeps are written like `44.7%`."""
    where = locate_filters(table, history.filters)
    if steps.values_are_matches or steps.rows_are_totals:
        return False
    return table.first_unit(columns.positions(ColumnRole.VALUE)[0], where) == "%"


def _with_input_name(inputs: Sequence[TableInput], index: int, message: str) -> str:
    """Return the message, with the name of its input in front if there are several."""
    # "cannot read a.csv" names its file already.
    if len(inputs) == 1 or message.startswith("cannot read"):
        return message
    return f"{inputs[index].name}: {message}"


@contextmanager
def _errors_naming_input(inputs: Sequence[TableInput], index: int) -> Iterator[None]:
    """Make any `InputError` that is raised inside say which input it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(_with_input_name(inputs, index, error.message)) from None
