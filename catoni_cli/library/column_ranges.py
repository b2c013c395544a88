"""Open `Observations` whose columns have assumptions of their own, given as a dict."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.chunks.open_rows import open_rows
from catoni_cli.analysis.rows.chunks.row_source import RowSource
from catoni_cli.analysis.rows.roles import ColumnRole
from catoni_cli.intervals.sample import Samples
from catoni_cli.library.observations import as_row_input, build_table_and_steps
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.numerics.arrays import require
from catoni_cli.reading.table import no_such_column_error


def open_with_column_ranges(
    data: Any, known: Mapping[Any, Assumptions], question: Question
) -> AbstractContextManager[RowSource]:
    """Open the data as a source of rows, with the assumptions in `known` for each column.

    A key is the name of a column of values, or "minus" or "per". The key "values" is for the
    columns of values that have no entry, such as an array with no name.
    """
    entries = list(known.values())
    require(
        bool(entries) and all(isinstance(entry, Assumptions) for entry in entries),
        "known must be an Assumptions, or a dict of them by column",
    )
    require(
        not any(entry.says_nothing for entry in entries),
        "each column's Assumptions needs a range, or a bound on its spread",
    )
    require(
        len({entry.population for entry in entries}) == 1,
        "the columns come from the same rows, so give each the same --population",
    )
    require(
        not isinstance(data, Samples), "Successes has no columns; pass one Assumptions"
    )
    table, steps = build_table_and_steps(data, question)
    # A column's variance would be taken for that of the difference, which may be larger.
    require(
        not steps.has(ColumnRole.MINUS)
        or all(entry.has_range and not entry.has_spread for entry in entries),
        "with --minus, each column's Assumptions takes only a range; to bound the spread "
        "of the differences, subtract the columns yourself",
    )
    by_key = {str(key): assumptions for key, assumptions in known.items()}
    by_column: dict[str | int, Assumptions] = {}
    for key, role in ("minus", ColumnRole.MINUS), ("per", ColumnRole.PER):
        if steps.has(role) and key in by_key:
            by_column[steps.named(role)[0]] = by_key.pop(key)
    for position in steps.named(ColumnRole.VALUE):
        if (name := table.names[int(position)]) in by_key:
            by_column[position] = by_key.pop(name)
    if "values" in by_key and not by_column.keys() >= {*steps.named(ColumnRole.VALUE)}:
        others = dict.fromkeys(steps.named(ColumnRole.VALUE), by_key.pop("values"))
        by_column = others | by_column
    # A name may also be that of another argument's Series. If that takes no range, it is refused.
    for name in by_key:
        if name not in table.names:
            raise no_such_column_error(name, table.names)
    by_name = [(table.names.index(name), entry) for name, entry in by_key.items()]
    question = replace(question, column_assumptions=(*by_column.items(), *by_name))
    return open_rows([as_row_input(table)], steps, question)
