"""Answer a question about the rows of open tables. `mean` and `quantile` start here."""

from catoni_cli.analysis.answer import answer
from catoni_cli.analysis.rows.chunks.row_source import RowSource
from catoni_cli.analysis.sampling import samples_from_rows
from catoni_cli.model.interval import Intervals


def answer_from_rows(source: RowSource) -> Intervals:
    """Read the rows, and answer the question that they were opened for."""
    if source.column_runs:  # the columns have ranges of their own
        # Imported here, because few runs need it, and start-up time counts.
        from catoni_cli.analysis.by_column import answer_by_column

        return answer_by_column(source)
    return answer(samples_from_rows(source, source.question), source.question)
