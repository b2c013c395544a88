"""Find the best PAC-Bayes posterior for a table of losses, and certify its true risk.

The table has the loss of each of several hypotheses on each example. A posterior is a
weight for each hypothesis, and its certificate is an upper confidence limit on the true
risk of a hypothesis drawn by those weights. A certificate holds for all posteriors at
once, so the weights may be tuned on the same data. See "PAC-Bayes" in docs/theorems/learning.md.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from catoni_cli.analysis.rows.missing import WORST_FILLED, ColumnMatrix
from catoni_cli.analysis.textbook.solving import (
    GivenValues,
    SolvedGrid,
    SweepPoint,
    solve_grid,
)
from catoni_cli.bounds.certificate import Certificate
from catoni_cli.bounds.gibbs import gibbs_posterior
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import MissingPolicy
from catoni_cli.model.wording import count_with_noun
from catoni_cli.numerics.arrays import Array, floats


@dataclass(frozen=True)
class BestPosterior:
    """The certificates for a table of losses, and the posterior of the first of them."""

    solution: SolvedGrid  # a record for each kind of certificate
    names: list[str]  # of the hypotheses
    risks: Array  # each hypothesis's mean loss in the table
    weights: Array  # each hypothesis's weight in the first certificate's posterior
    caveat: str  # what is assumed of any missing cells
    notices: tuple[str, ...]  # messages about those cells


def best_posterior(
    names: list[str],
    losses: Array,
    assumptions: Assumptions,
    certificate_makers: Sequence[Callable[..., Certificate]],
    *,
    eps: float,
    prior: Sequence[float] | None,
    missing: MissingPolicy | None,
    at_most: float | None,
) -> BestPosterior:
    """Tune a Gibbs posterior for each kind of certificate, and evaluate the certificates.

    Args:
        names: the name of each hypothesis.
        losses: of shape (hypotheses, examples), with NaN for a missing cell.
        assumptions: the range of a loss.
        certificate_makers: each builds a certificate from a risk and a KL divergence.
        eps: the chance that a certificate is wrong.
        prior: a weight for each hypothesis, or None for equal weights.
        missing: the --missing flag. With "worst", a missing cell is the highest loss.
        at_most: the threshold of a pass/fail test on the certified risk, if any.
    """
    filled_cells = int(np.count_nonzero(np.isnan(losses))) if missing == "worst" else 0
    if filled_cells:
        losses = np.nan_to_num(losses, nan=assumptions.high)
    matrix = ColumnMatrix.from_cells(names, losses)
    if missing is None:  # dropping the losses of other hypotheses has to be asked for
        matrix.refuse_partial_rows()
    # Rounding can put a mean just outside the range of its values.
    risks = np.clip(
        matrix.complete_cells().mean(axis=1), assumptions.low, assumptions.high
    )
    posteriors = [
        gibbs_posterior(risks, matrix.n, eps, prior, make_certificate)
        for make_certificate in certificate_makers
    ]
    certificates = [posterior.certificate for posterior in posteriors]
    given = GivenValues(sizes=floats([matrix.n]), eps=floats([eps]), at_most=at_most)
    solution = solve_grid([SweepPoint(certificates, {})], given)

    caveat, notices = matrix.caveat, matrix.notices
    if filled_cells:
        caveat = WORST_FILLED
        notices = (f"filled in {count_with_noun(filled_cells, 'missing value')}",)
    return BestPosterior(solution, names, risks, posteriors[0].weights, caveat, notices)
