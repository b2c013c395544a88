"""catoni pacbayes"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from catoni_cli.bounds import Assumptions, allowed_bounds
from catoni_cli.bounds.certificate import CERTIFICATES, CatoniCertificate, Certificate
from catoni_cli.bounds.uniform import FROM_CUMULANTS, UniformDeviation
from catoni_cli.commands import wording
from catoni_cli.commands.flags import (
    assumptions_of,
    chosen,
    has_sample,
    has_table,
    single_eps,
)
from catoni_cli.commands.options import LEVEL, VARIANCE, Options
from catoni_cli.commands.parameter_report import answer, gate_on, report_of
from catoni_cli.commands.questions import Question, question_of, solved
from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import floats, padded
from catoni_cli.report.model import Column, Report, records_of, texts

_CERTIFIED = "the randomised predictor's true risk is at most the bound (its empirical risk plus the deviation)"
_NOT_FOR_CERTIFICATES = f"tail expected dist bound {VARIANCE}"


class _Certifier(NamedTuple):
    method: str
    make: Callable[..., Certificate]


def run(options: Options) -> Report:
    if has_table(options) or options.risk is not None:
        options.refuse(
            _NOT_FOR_CERTIFICATES,
            "does not go with a certificate, which is one-sided and needs only the loss's --range",
        )
    if has_sample(options):
        return _from_losses(options)
    if options.risk is None:
        options.refuse("tilt mc_draws", "is for a certificate, which needs --risk")
        return _uniform(options)
    certifiers = _certifiers(options, assumptions_of(options, (0, 1)))
    kl = _budget(options)
    report = answer(
        options, [make(risk=options.risk, kl=kl) for _, make in certifiers], _CERTIFIED
    )
    report.heading[0] += f"; empirical risk {options.risk:.12g}, KL {kl:.12g}"
    return report


def _budget(options: Options) -> float:
    options.at_most_one("kl classes")
    if options.classes is not None:
        return math.log(options.classes)
    if options.kl is None:
        raise InputError("pacbayes needs --kl K or --classes K, or a table of losses")
    return options.kl


def _certifiers(options: Options, known: Assumptions) -> list[_Certifier]:
    shared: dict[str, Any] = {
        "low": known.low,
        "high": known.high,
        "draws": options.mc_draws,
    }
    own: dict[type, dict[str, Any]] = {CatoniCertificate: {"tilt": options.tilt}}
    kinds = CERTIFICATES if known.bounded else ()
    allowed = [
        _Certifier(kind.method, partial(kind, **shared, **own.get(kind, {})))
        for kind in kinds
    ]
    if options.tilt is not None and options.method is None:
        allowed = allowed[-1:]
    elif options.method not in ("catoni", "all"):
        options.refuse("tilt", "is for --method catoni")
    return chosen(options, allowed, "the loss's --range, with two finite ends")


def _uniform(options: Options) -> Report:
    known, kl = assumptions_of(options), _budget(options)
    if known.law:
        options.refuse(
            f"range bound {VARIANCE}",
            "does not go with --dist; give one kind of assumption",
        )
    family = (
        "chernoff"
        if known.law
        else "hoeffding"
        if known.variance is None
        else "bennett"
    )
    bases = [
        base
        for base in allowed_bounds(known, options.tail or "both", family)
        if type(base) in FROM_CUMULANTS
    ]
    needs = "--risk R for a certificate, or else a --range, a variance with a --bound, or --dist"
    bounds = chosen(
        options,
        [UniformDeviation(base, float(padded(kl, 0.01))) for base in bases],
        needs,
    )
    gap = {"both": "|M - m|", "upper": "M - m", "lower": "m - M"}[bounds[0].tail]
    averaged = (
        f"{gap}, for the sample mean M and the true mean m averaged over the posterior,"
    )
    if not options.expected:
        return answer(
            options,
            bounds,
            f"for all posteriors within the budget at once, {averaged} is at most the deviation",
        )
    options.refuse(
        f"{LEVEL} deviation", "does not go with --expected, which takes only -n"
    )
    sizes = question_of(options, len(bounds), step=bounds[0].size_step).rows
    x = np.column_stack([bound.expected(sizes) for bound in bounds])
    fields = {
        "method": texts([bound.method for bound in bounds]),
        "n": sizes[:, None],
        "eps": np.nan,
        "deviation": x,
    }
    notes = np.where(
        np.isnan(x),
        texts(["no bound at so small an n; use --method legendre"]),
        texts([None]),
    )
    records = records_of(
        fields
        | {
            "tail": bounds[0].tail,
            "vacuous": bounds[0].vacuous(x),
            "assumes": bounds[0].assumes,
            "note": notes,
        }
    )
    report = Report(
        records=records,
        heading=[
            wording.title(
                records["method"],
                f"{wording.sidedness(bounds[0].tail)}, in expectation",
            ),
            f"The largest {averaged} among the posteriors within the budget is at most the deviation on average.",
            f"Assumes {bounds[0].assumes}.",
        ],
        columns=[
            Column("n"),
            *[Column("method")] * (len(bounds) > 1),
            Column("deviation", "up"),
        ],
        explain=lambda: [
            line
            for bound, own in zip(bounds, x[0], strict=True)
            for line in wording.explanation(
                bound,
                {**bound.symbols, "n": sizes[0], "x": own, "L": math.log(bound.sides)},
            )
        ],
    )
    gate_on(report, options, "deviation")
    return report


def _from_losses(options: Options) -> Report:
    from catoni_cli.bounds.gibbs import gibbs_posterior
    from catoni_cli.commands.loading import (
        PRESENT_ONLY,
        columns_of,
        matrix_of,
        table_of,
    )

    options.refuse("mc_draws", "does not go with a table, whose risks are exact")
    known, eps = assumptions_of(options), single_eps(options)
    certifiers = _certifiers(options, known)
    if options.weights and len(certifiers) > 1:
        raise InputError(
            "--weights needs a single --method, since each has its own posterior"
        )
    with table_of(options, several=True) as table:
        matrix = matrix_of(
            table, options, columns_of(table, options, several=True), fill=known.high
        )
    risks, n = (
        np.clip([column.mean() for column in matrix.kept()], known.low, known.high),
        matrix.n,
    )
    posteriors = [
        gibbs_posterior(risks, n, eps, options.prior, make) for _, make in certifiers
    ]
    bounds, question = (
        [posterior.certificate for posterior in posteriors],
        Question("n", floats([n]), "eps", floats([eps]), "deviation"),
    )
    records = solved(bounds, question)
    report = report_of(options, bounds, question, records, _CERTIFIED)
    if matrix.dropped:
        records["assumes"] += PRESENT_ONLY
        report.heading[2:] = wording.assumption_lines(
            zip(records["method"], records["assumes"], strict=True)
        )
    report.columns[-1:-1] = [Column("risk", "nearest"), Column("kl", "nearest")]
    weights = posteriors[0].weights
    heaviest = [
        f"{matrix.names[index]} {weights[index]:.3g}"
        for index in np.argsort(-weights, kind="stable")[:5]
    ]
    report.footer = [
        f"The {bounds[0].method} posterior's largest weights, of {weights.size}: {', '.join(heaviest)}."
    ]
    if options.weights:
        report.files[options.weights] = records_of(
            {"column": texts(matrix.names), "risk": risks, "weight": weights}
        )
    return report
