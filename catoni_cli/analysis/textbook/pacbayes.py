"""Which PAC-Bayes bound answers a question about a trained model."""

from collections.abc import Callable
from functools import partial

import numpy as np

from catoni_cli.analysis.textbook.by_name import chosen
from catoni_cli.analysis.textbook.solving import Axes, Given, Setting, Solution, axes_of
from catoni_cli.bounds import allowed_bounds
from catoni_cli.bounds.certificate import CERTIFICATES, CatoniCertificate, Certificate
from catoni_cli.bounds.inequality import Tail
from catoni_cli.bounds.uniform import FROM_CUMULANTS, UniformDeviation
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Family
from catoni_cli.numerics.arrays import floats, padded, require


def certifiers(
    known: Assumptions, name: str | None, tilt: float | None, draws: float | None
) -> list[Callable[..., Certificate]]:
    """Each makes a certificate from a risk and a KL."""
    require(known.bounded, "pacbayes needs the loss's --range, with two finite ends")
    if tilt is not None:
        require(name in (None, "catoni", "all"), "--lambda is for --method catoni")
        name = name or "catoni"
    makers: list[Callable[..., Certificate]] = []
    for kind in chosen(CERTIFICATES, name, [kind.method for kind in CERTIFICATES]):
        maker = partial(kind, low=known.low, high=known.high, draws=draws)
        makers.append(partial(maker, tilt=tilt) if kind is CatoniCertificate else maker)
    return makers


def uniform_bounds(
    known: Assumptions, tail: Tail, name: str | None, kl: float
) -> list[UniformDeviation]:
    family: Family = "hoeffding" if known.variance is None else "bennett"
    if known.law:
        stated = (
            known.has_range or known.variance is not None or known.bound is not None
        )
        require(
            not stated,
            "--dist fixes the range and the variance; give one kind of assumption",
        )
        family = "chernoff"
    elif known.bound is not None:
        require(
            known.variance is not None,
            "--bound needs a variance (--variance or --sigma)",
        )
    bases = [
        base
        for base in allowed_bounds(known, tail, family)
        if type(base) in FROM_CUMULANTS
    ]
    require(
        bool(bases),
        "pacbayes needs --risk R for a certificate, or else a --range, "
        "a variance with a --bound, or --dist",
    )
    bases = chosen(bases, name, [base.method for base in bases])
    return [UniformDeviation(base, float(padded(kl, 0.01))) for base in bases]


def in_expectation(settings: list[Setting], given: Given) -> Solution:
    """The expected supremum of each uniform deviation. There is no eps."""
    bounds = [
        one
        for setting in settings
        for one in setting.bounds
        if isinstance(one, UniformDeviation)
    ]
    sizes, per_cell = axes_of(given, bounds[0]).rows, len(settings[0].bounds)
    places = (
        np.arange(len(bounds))
        .reshape(-1, 1, per_cell)
        .repeat(sizes.size, axis=1)
        .ravel()
    )
    rows = np.tile(np.repeat(np.arange(sizes.size), per_cell), len(settings))
    deviations = floats([bound.expected(sizes) for bound in bounds])
    vacuous = np.array(
        [one.vacuous(x) for one, x in zip(bounds, deviations, strict=True)]
    )
    deviation = deviations[places, rows]
    note = np.array("no bound at so small an n; use --method legendre", dtype=object)
    return Solution(
        given=given,
        axes=Axes("n", sizes, "eps", floats([np.nan]), "deviation"),
        bounds=list(bounds),
        bound=places,
        n=sizes[rows],
        eps=np.full(places.size, np.nan),
        log_eps=np.zeros(places.size),
        deviation=deviation,
        vacuous=vacuous[places, rows],
        note=np.where(np.isnan(deviation), note, np.array(None)),
        swept={
            name: np.repeat(
                [dict(one.swept)[name] for one in settings], sizes.size * per_cell
            )
            for name, _ in settings[0].swept
        },
        bounds_a_cell=per_cell,
    )
