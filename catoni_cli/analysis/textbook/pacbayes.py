"""Choose the bounds that `catoni pacbayes` applies, from its assumptions and flags.

A posterior is a distribution over hypotheses, and KL is its Kullback-Leibler divergence
from a prior. There are two kinds of bound. A certificate is an upper confidence limit on
one posterior's true risk, given its empirical risk. A uniform deviation bounds the gap
between those two risks, for every posterior within a given KL at once. See "PAC-Bayes" in
docs/theorems/learning.md.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.analysis.textbook.by_name import choose_by_name
from catoni_cli.analysis.textbook.inequalities import require_distribution_alone
from catoni_cli.analysis.textbook.solving import (
    GivenValues,
    SolvedGrid,
    SweepPoint,
    solve_grid,
)
from catoni_cli.bounds import allowed_bounds
from catoni_cli.bounds.certificate import (
    CERTIFICATES,
    BennettCertificate,
    CatoniCertificate,
    Certificate,
    KlBennettCertificate,
)
from catoni_cli.bounds.inequality import Tail
from catoni_cli.bounds.uniform_deviation import CUMULANT_BASED_BOUNDS, UniformDeviation
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import MethodFamily
from catoni_cli.model.supported_ranges import DEFAULT_EPS
from catoni_cli.numerics.arrays import Array, floats, padded, require

_BOUND_NEEDS_VARIANCE = "--bound needs a variance (--variance or --sigma)"


def choose_certificate_makers(
    assumptions: Assumptions,
    method_flag: str | None,
    tilt: float | None,
    draws: float | None,
) -> list[Callable[..., Certificate]]:
    """Return, for each method asked for, a function from a risk and a KL to its certificate.

    `tilt` is --lambda, the free parameter of Catoni's certificate. `draws` is --mc-draws:
    the number of draws from the posterior by which the risk was estimated, if it was.
    """
    makers = _available_makers(assumptions, tilt, draws)
    if method_flag is None and tilt is not None and assumptions.variance is None:
        method_flag = "catoni"  # the only method that takes a tilt
    names = choose_by_name(list(makers), method_flag, list(makers))
    require(tilt is None or "catoni" in names, "--lambda is for --method catoni")
    require(
        assumptions.variance is None or not {"bennett", "kl+bennett"}.isdisjoint(names),
        "a variance is for --method bennett or kl+bennett",
    )
    return [makers[name] for name in names]


def _available_makers(
    assumptions: Assumptions, tilt: float | None, draws: float | None
) -> dict[str, Callable[..., Certificate]]:
    """Return a maker for each certificate that the assumptions allow. The default is first."""
    low, high = assumptions.low, assumptions.high
    makers: dict[str, Callable[..., Certificate]] = {}
    if assumptions.variance is None:
        require(assumptions.bound is None, _BOUND_NEEDS_VARIANCE)
        require(
            assumptions.bounded,
            "pacbayes needs the loss's --range, with two finite endpoints, or --risk with a variance and a --bound",
        )
    else:
        require(
            assumptions.max_deviation < np.inf,
            "a variance needs a --bound, or a finite --range",
        )
        require(
            draws is None, "--mc-draws does not go with a variance; give the exact risk"
        )
        with_variance = [BennettCertificate]
        if assumptions.bounded:
            with_variance.insert(0, KlBennettCertificate)
        for bennett_kind in with_variance:
            makers[bennett_kind.method] = partial(
                bennett_kind,
                variance=assumptions.variance,
                shortfall=assumptions.max_deviation,
                low=low,
                high=high,
            )
    if assumptions.bounded:
        for kind in CERTIFICATES:
            options: dict[str, Any] = (
                {"tilt": tilt} if kind is CatoniCertificate else {}
            )
            makers[kind.method] = partial(
                kind, low=low, high=high, draws=draws, **options
            )
    return makers


def uniform_bounds(
    assumptions: Assumptions, tail: Tail, method_flag: str | None, kl: float
) -> list[UniformDeviation]:
    """Return the bounds asked for on the deviation of every posterior with at most this KL."""
    require_distribution_alone(assumptions)
    require(
        assumptions.bound is None or assumptions.variance is not None,
        _BOUND_NEEDS_VARIANCE,
    )
    family: MethodFamily = "hoeffding" if assumptions.variance is None else "bennett"
    if assumptions.law:
        family = "chernoff"
    # The theorem extends only the inequalities that come from a cumulant generating function.
    inequalities = [
        inequality
        for inequality in allowed_bounds(assumptions, tail, family)
        if type(inequality) in CUMULANT_BASED_BOUNDS
    ]
    require(
        bool(inequalities),
        "pacbayes needs --risk R for a certificate, or else a --range, "
        "a variance with a --bound, or --dist",
    )
    names = [inequality.method for inequality in inequalities]
    # The KL may be a rounded logarithm, and a larger one errs on the safe side.
    return [
        UniformDeviation(inequality, float(padded(kl, 0.01)))
        for inequality in choose_by_name(inequalities, method_flag, names)
    ]


class _ExpectedDeviation(UniformDeviation):
    """Gives the expected largest deviation as its `deviation`, so that a grid can be solved."""

    def deviation(self, n: ArrayLike, eps: ArrayLike = DEFAULT_EPS) -> Array:
        return self.expected(n)


def solve_expected_deviation(sweep: list[SweepPoint], given: GivenValues) -> SolvedGrid:
    """Solve for the mean, over samples, of the largest deviation of any posterior (--expected).

    The bounds in `sweep` are those of `uniform_bounds`. An expectation has no error
    probability, so the grid is solved at a placeholder eps, which is then blanked out.
    """
    expected_sweep = []
    for bounds, swept in sweep:
        expected_bounds = [
            _ExpectedDeviation(bound.base, bound.kl)
            for bound in bounds
            if isinstance(bound, UniformDeviation)
        ]
        expected_sweep.append(SweepPoint(expected_bounds, swept))
    solution = solve_grid(expected_sweep, replace(given, eps=floats([DEFAULT_EPS])))
    note = np.array("no bound at so small an n; use --method legendre", dtype=object)
    return replace(
        solution,
        axes=solution.axes._replace(columns=floats([np.nan])),
        eps=np.full_like(solution.eps, np.nan),
        log_eps=np.zeros_like(solution.eps),
        note=np.where(np.isnan(solution.deviation), note, np.array(None)),
    )
