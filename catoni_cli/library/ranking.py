"""Select the best of several candidates, such as models, by their true means.

This is `catoni fit select` for Python. It accepts the candidates as columns, groups or counts of
successes, and passes them to the analysis in `analysis/ranking/`.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.ranking.candidates import (
    candidates_from_counts,
    candidates_from_rows,
)
from catoni_cli.analysis.ranking.selection import Selection, select_best
from catoni_cli.analysis.rows.chunks.open_rows import open_rows
from catoni_cli.intervals.sample import Successes
from catoni_cli.library.observations import as_row_input, build_table_and_steps
from catoni_cli.model.assumptions import NO_ASSUMPTIONS, Assumptions
from catoni_cli.model.supported_ranges import DEFAULT_EPS
from catoni_cli.numerics.arrays import require


def select(
    columns: Any,
    known: Assumptions = NO_ASSUMPTIONS,
    eps: float = DEFAULT_EPS,
    *,
    maximize: bool = False,
    ranks: bool = False,
) -> Selection:
    """Find which candidate has the smallest true mean, and which are ruled out.

    With probability at least 1 - eps, all the confidence intervals hold at once. Also with
    probability at least 1 - eps, a best candidate is not ruled out, and each candidate's true
    mean is within its `excess` of the best. The result's `candidates` are ordered best first.

    Args:
        columns: a column for each candidate, in any form that `Observations` takes; or
            `Observations`, whose groups may be the candidates; or a dict or a list of
            `Successes`, from unrelated samples.
        known: the `Assumptions`, for each candidate's values.
        eps: the chance of being wrong (alpha).
        maximize: the values are scores, so choose the largest mean.
        ranks: give each candidate confidence limits for its true rank, `rank_lower` and
            `rank_upper`, where 1 is best. They all hold together with the excesses, and a
            candidate is then ruled out only if it cannot be first.

    >>> result = select({"old": [1, 0] * 20, "new": [0] * 40}, Assumptions(binary=True))
    >>> [(entry.interval.column, entry.ruled_out) for entry in result.candidates]
    [('new', False), ('old', True)]
    >>> losses = {"a": [1, 0] * 20, "b": [0, 1] * 20, "c": [0] * 40}
    >>> result = select(losses, Assumptions(binary=True), ranks=True)
    >>> result.rank_lower.tolist(), result.rank_upper.tolist()
    ([2, 2, 1], [3, 3, 1])
    """
    question = Question(assumptions=known, eps=(eps,), joint=True)
    has_names = isinstance(columns, Mapping)
    samples = list(columns.values()) if has_names else columns
    if isinstance(samples, list | tuple) and any(
        isinstance(sample, Successes) for sample in samples
    ):
        require(
            all(isinstance(sample, Successes) for sample in samples),
            "give every candidate as Successes, or none",
        )
        names = list(map(str, columns)) if has_names else []
        candidates = candidates_from_counts([*samples], question, names)
        return select_best(candidates, question, maximize, ranks)
    table, steps = build_table_and_steps(columns, question)
    steps = replace(steps, all_columns=True)
    with open_rows([as_row_input(table)], steps, question) as source:
        return select_best(
            candidates_from_rows(source, question), question, maximize, ranks
        )
