"""`catoni fit select`, for Python."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.ranking.candidates import candidates_of, counted_candidates
from catoni_cli.analysis.ranking.selection import Selection, selection
from catoni_cli.analysis.rows.source import opened
from catoni_cli.intervals.sample import Successes
from catoni_cli.library.observations import as_input, table_of
from catoni_cli.model.assumptions import NOTHING_KNOWN, Assumptions
from catoni_cli.model.limits import DEFAULT_EPS
from catoni_cli.numerics.arrays import require


def select(
    columns: Any,
    known: Assumptions = NOTHING_KNOWN,
    eps: float = DEFAULT_EPS,
    *,
    maximize: bool = False,
    ranks: bool = False,
) -> Selection:
    """Which candidate has the smallest true mean, and which are ruled out.

    With probability at least 1 - eps all the intervals hold. With probability at least
    1 - eps, a best candidate is not ruled out and each is within its `excess` of the best.
    The result's `candidates` are best first.

    Args:
        columns: a column for each candidate, in any form that `Observations` takes; or
            `Observations`, whose groups may be the candidates; or a dict or a list of
            `Successes`, from unrelated samples.
        known: the `Assumptions`, for each candidate's values.
        eps: the chance of being wrong.
        maximize: the values are scores, so choose the largest mean.
        ranks: give each a `rank_lower` and a `rank_upper`, where 1 is best. They all hold
            together with the excesses, and only what cannot be first is ruled out.

    >>> found = select({"old": [1, 0] * 20, "new": [0] * 40}, Assumptions(binary=True))
    >>> [(one.interval.column, one.ruled_out) for one in found.candidates]
    [('new', False), ('old', True)]
    >>> losses = {"a": [1, 0] * 20, "b": [0, 1] * 20, "c": [0] * 40}
    >>> found = select(losses, Assumptions(binary=True), ranks=True)
    >>> found.rank_lower.tolist(), found.rank_upper.tolist()
    ([2, 2, 1], [3, 3, 1])
    """
    question = Question(known=known, eps=(eps,), joint=True)
    named = isinstance(columns, Mapping)
    each = list(columns.values()) if named else columns
    if isinstance(each, list | tuple) and any(
        isinstance(one, Successes) for one in each
    ):
        require(
            all(isinstance(one, Successes) for one in each),
            "give every candidate as Successes, or none",
        )
        names = list(map(str, columns)) if named else []
        return selection(
            counted_candidates([*each], question, names), question, maximize, ranks
        )
    table, steps = table_of(columns, question)
    with opened(
        [as_input(table)], replace(steps, all_columns=True), question
    ) as source:
        return selection(candidates_of(source, question), question, maximize, ranks)
