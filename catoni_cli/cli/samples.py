"""From flags to the analysis's steps and units."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from catoni_cli.analysis.answer import answer
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.missing import MissingRule
from catoni_cli.analysis.rows.steps import Steps
from catoni_cli.analysis.rows.stretch import Source
from catoni_cli.analysis.sampling import from_rows
from catoni_cli.cli import parsers
from catoni_cli.cli.options.flag import refuse
from catoni_cli.cli.options.successes import Tallies
from catoni_cli.cli.options.tables import SampleOptions
from catoni_cli.model.interval import Intervals
from catoni_cli.numerics.arrays import require

if TYPE_CHECKING:
    from catoni_cli.reading.tap import Tap


@contextmanager
def rows_in(
    paths: list[str],
    sample: SampleOptions,
    question: Question,
    *,
    pair: list[str] | None = None,
    average: list[str] | None = None,
    successes: Tallies | None = None,
    all_columns: bool = False,
    tap: "Tap | None" = None,
    **more: Any,
) -> Iterator[Source]:
    """With a `tap`, rows are handed over as they arrive. `more` are further steps."""
    # Here, so that a question about counts does not load the readers.
    from catoni_cli.analysis.rows.source import Input, opened
    from catoni_cli.cli.loading import Loader

    table, rows, tallies = sample.table, sample.rows, sample.tallies
    # A missing prediction may be a wrong one.
    missing = rows.missing or (None if rows.matches is None else "error")
    columns, count = tuple(table.column or ()), tallies.count
    if successes:
        refuse(
            "does not go with --successes, which names the columns",
            {"-c": table.column, "--count": count},
        )
        require(
            bool(successes.columns), "with a FILE, --successes takes two columns' names"
        )
        columns, count = successes.columns[:1], successes.columns[1]
    steps = Steps(
        **more,
        columns=columns,
        all_columns=all_columns,
        where=tuple(table.where or ()),
        by=tuple(rows.by or ()),
        equals=rows.equals,
        matches=rows.matches,
        literal=table.literal,
        clip=rows.clip,
        minus=rows.minus,
        above=rows.above,
        count=count,
        totals=successes is not None,
        cluster=tuple(tallies.cluster or ()),
        block=tallies.block,
        average=tuple(average or ()),
        pair=tuple(pair or ()),
        independent=tallies.independent,
        missing=MissingRule(missing, bool(question.gate)),
    )
    loader = Loader(
        options=table,
        missing=missing,
        matches_cells=steps.equals is not None
        or steps.classes
        or bool(
            steps.matches or steps.by or steps.unit or steps.strata or question.contrast
        ),
        gated=bool(question.gate),
        tap=tap,
    )
    open_table = partial(
        loader.table,
        named=[*columns, *steps.other_columns] if successes else steps.other_columns,
        several=all_columns,
        words=steps.of_matches,
        equals=steps.equals,
    )
    inputs = [Input(parsers.name(path), partial(open_table, path)) for path in paths]
    with opened(inputs, steps, question) as source:
        yield source


def from_files(
    paths: list[str], sample: SampleOptions, question: Question, **more: Any
) -> Intervals:
    with rows_in(paths, sample, question, **more) as source:
        units = from_rows(source, source.question)
    return answer(units, source.question)
