"""Which PAC-Bayes bound answers a question about a trained model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.analysis.textbook.by_name import chosen
from catoni_cli.analysis.textbook.inequalities import require_law_alone
from catoni_cli.analysis.textbook.solving import Given, Setting, Solution, solved
from catoni_cli.bounds import allowed_bounds
from catoni_cli.bounds.certificate import (
    CERTIFICATES,
    BennettCertificate,
    CatoniCertificate,
    Certificate,
)
from catoni_cli.bounds.inequality import Tail
from catoni_cli.bounds.uniform import FROM_CUMULANTS, UniformDeviation
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Family
from catoni_cli.model.limits import DEFAULT_EPS
from catoni_cli.numerics.arrays import Array, floats, padded, require

_BOUND_ALONE = "--bound needs a variance (--variance or --sigma)"


def certifiers(
    known: Assumptions, name: str | None, tilt: float | None, draws: float | None
) -> list[Callable[..., Certificate]]:
    """Each makes a certificate from a risk and a KL."""
    makers: dict[str, Callable[..., Certificate]] = {}
    if known.variance is None:
        require(known.bound is None, _BOUND_ALONE)
        require(
            known.bounded,
            "pacbayes needs the loss's --range, with two finite ends, or --risk with a variance and a --bound",
        )
    else:
        require(known.reach < np.inf, "a variance needs a --bound, or a finite --range")
        require(
            draws is None, "--mc-draws does not go with a variance; give the exact risk"
        )
        makers["bennett"] = partial(
            BennettCertificate,
            variance=known.variance,
            shortfall=known.reach,
            low=known.low,
            high=known.high,
        )
    for kind in CERTIFICATES if known.bounded else ():
        own: dict[str, Any] = {"tilt": tilt} if kind is CatoniCertificate else {}
        makers[kind.method] = partial(
            kind, low=known.low, high=known.high, draws=draws, **own
        )
    default = "catoni" if tilt is not None and known.variance is None else None
    names = chosen(list(makers), default if name is None else name, list(makers))
    require(tilt is None or "catoni" in names, "--lambda is for --method catoni")
    require(
        known.variance is None or "bennett" in names,
        "a variance is for --method bennett",
    )
    return [makers[one] for one in names]


def uniform_bounds(
    known: Assumptions, tail: Tail, name: str | None, kl: float
) -> list[UniformDeviation]:
    family: Family = "hoeffding" if known.variance is None else "bennett"
    require_law_alone(known)
    require(known.bound is None or known.variance is not None, _BOUND_ALONE)
    bases = [
        base
        for base in allowed_bounds(known, tail, "chernoff" if known.law else family)
        if type(base) in FROM_CUMULANTS
    ]
    require(
        bool(bases),
        "pacbayes needs --risk R for a certificate, or else a --range, "
        "a variance with a --bound, or --dist",
    )
    bases = chosen(bases, name, [base.method for base in bases])
    return [UniformDeviation(base, float(padded(kl, 0.01))) for base in bases]


class _Expected(UniformDeviation):
    def deviation(self, n: ArrayLike, eps: ArrayLike = DEFAULT_EPS) -> Array:
        return self.expected(n)


def in_expectation(settings: list[Setting], given: Given) -> Solution:
    """The expected supremum of each uniform deviation. There is no eps."""
    averaged = []
    for bounds, swept in settings:
        uniform = [one for one in bounds if isinstance(one, UniformDeviation)]
        averaged.append(
            Setting([_Expected(one.base, one.kl) for one in uniform], swept)
        )
    found = solved(averaged, replace(given, eps=floats([DEFAULT_EPS])))
    note = np.array("no bound at so small an n; use --method legendre", dtype=object)
    return replace(
        found,
        axes=found.axes._replace(columns=floats([np.nan])),
        eps=np.full_like(found.eps, np.nan),
        log_eps=np.zeros_like(found.eps),
        note=np.where(np.isnan(found.deviation), note, np.array(None)),
    )
