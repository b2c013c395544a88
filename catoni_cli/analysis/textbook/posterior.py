"""The best PAC-Bayes posterior for a table of losses, and its certificate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from catoni_cli.analysis.rows.missing import WORST_FILLED, Matrix
from catoni_cli.analysis.textbook.solving import Given, Setting, Solution, solved
from catoni_cli.bounds.certificate import Certificate
from catoni_cli.bounds.gibbs import gibbs_posterior
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Missing
from catoni_cli.model.wording import counted
from catoni_cli.numerics.arrays import Array, floats


@dataclass(frozen=True)
class BestPosterior:
    solution: Solution
    names: list[str]
    risks: Array
    weights: Array  # of the first certificate's posterior
    caveat: str
    notices: tuple[str, ...]


def best_posterior(
    names: list[str],
    losses: Array,
    known: Assumptions,
    certifiers: Sequence[Callable[..., Certificate]],
    *,
    eps: float,
    prior: Sequence[float] | None,
    missing: Missing | None,
    at_most: float | None,
) -> BestPosterior:
    """`losses` has a row for each hypothesis."""
    filled = int(np.count_nonzero(np.isnan(losses))) if missing == "worst" else 0
    matrix = Matrix.of(
        names, np.nan_to_num(losses, nan=known.high) if filled else losses
    )
    if missing is None:
        matrix.refuse_partial_rows()
    risks = np.clip(matrix.kept().mean(axis=1), known.low, known.high)
    posteriors = [
        gibbs_posterior(risks, matrix.n, eps, prior, make) for make in certifiers
    ]
    given = Given(sizes=floats([matrix.n]), eps=floats([eps]), at_most=at_most)
    return BestPosterior(
        solved([Setting([one.certificate for one in posteriors], {})], given),
        names,
        risks,
        posteriors[0].weights,
        WORST_FILLED if filled else matrix.caveat,
        (f"filled in {counted(filled, 'missing value')}",)
        if filled
        else matrix.notices,
    )
