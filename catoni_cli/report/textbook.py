"""The reports that each parameter command adds to the usual one."""

import numpy as np

from catoni_cli.analysis.textbook.posterior import BestPosterior
from catoni_cli.analysis.textbook.solving import Solution
from catoni_cli.bounds.certificate import Certificate
from catoni_cli.bounds.chernoff import cumulant_table
from catoni_cli.bounds.exact import ExactTail
from catoni_cli.bounds.inequality import NOTES, Inequality, eps_from_log
from catoni_cli.model.law import Law
from catoni_cli.model.rounding import rounded
from catoni_cli.numerics.arrays import Array, floats, shown, texts
from catoni_cli.numerics.typed import spelled
from catoni_cli.report.model import (
    Curve,
    Field,
    Heading,
    Picture,
    Records,
    Report,
    records_of,
)
from catoni_cli.report.parameters import (
    claim_about_mean,
    filled,
    parameter_report,
    picture_of,
)

CERTIFIED = (
    "after {n} examples, the randomised predictor's true risk is at most {bound}"
)
_CERTIFIED_GAP = "after {n} examples, the randomised predictor's true risk is at most {x} above its empirical risk"
EXCESS = "the model fitted to {n} examples has a true risk at most {x} above the best model's"

_FLOOR = (
    "floor: a distribution on two values meets the assumptions and does this badly, "
    "so no bound on the sample mean can be lower. It is no guarantee."
)
_NORMAL = (
    "normal (approximate): the central limit theorem at the largest variance allowed. "
    "It is no guarantee."
)
_CATONI = (
    "Bounds on Catoni's estimate, which is not the sample mean, may be below the floor."
)
_GAPS = {
    "both": "the gap between the empirical risk on {n} examples and the true risk",
    "upper": "the empirical risk on {n} examples less the true risk",
    "lower": "the true risk less the empirical risk on {n} examples",
}


def law_report(solution: Solution, law: Law) -> Report:
    exact = [one for one in solution.bounds if isinstance(one, ExactTail)]
    whose = "population's" if exact and exact[0].population else "law's"
    truth = f"the {whose} mean, {spelled(law.mean, percent=law.of_shares)}"
    report = parameter_report(solution, claim_about_mean(solution, truth))
    if exact and solution.axes.unknown == "n":
        report.terms.append(
            "Method exact gives the least n such that this holds for every larger n too."
        )
    return report


def cumulant_report(law: Law, tilts: Array) -> Report:
    table = cumulant_table(law, tilts)
    fields: tuple[Field, ...] = ("lambda", "psi", "dpsi", "d2psi", "v_bar", "v_sup")
    curves = [Curve(name, tilts, table[name]) for name in ("v_bar", "v_sup")]
    return Report(
        records={name: table[name] for name in fields},
        answer=[f"The cumulant function of {law.name}."],
        terms=[
            "psi = log E exp(lambda X); dpsi and d2psi are the mean and variance of the tilted "
            "law; v_bar = 2 (psi - lambda m)/lambda^2, and v_sup is its supremum between 0 "
            "and lambda."
        ],
        headings=[
            Heading("lambda"),
            *(Heading(name, "nearest") for name in fields[1:-1]),
            Heading("v_sup", "up"),
        ],
        explain=lambda: [
            f"The mean is m = {law.mean:.12g} and the variance {law.variance:.12g}.",
            f"Source: {NOTES}, Propositions 1.2 to 1.4.",
        ],
        picture=lambda: Picture(curves, "lambda", "V"),
    )


def ranking_report(
    solution: Solution, floor: Inequality | None, *, named: bool, caption: bool
) -> Report:
    """Every bound beside the floor and the normal approximation; or those `named`, beside the floor."""
    report = parameter_report(solution)
    report.shown = _with_yardsticks(report.records, solution, with_normal=not named)
    if not caption:  # which would have said what the floor is
        methods = report.shown["method"]
        report.shown["method"] = np.where(
            methods == "floor", "floor (no guarantee)", methods
        )
    if Heading("method") not in report.headings and report.across != "method":
        report.headings.insert(0, Heading("method"))
    if np.isnan(report.records["floor"]).all():
        floor = None
    about_floor = [_FLOOR] if floor else []
    if floor and any(bound.subject != floor.subject for bound in solution.bounds):
        about_floor.append(_CATONI)
    report.terms = [*about_floor, *([] if named else [_NORMAL]), *report.terms]
    line = None if solution.swept else floor
    report.picture = lambda: picture_of(
        solution,
        claim_about_mean(solution),
        "",
        about_floor if line else (),
        line,
        thinned=not named,
    )
    return report


def _with_yardsticks(
    records: Records, solution: Solution, *, with_normal: bool
) -> Records:
    """After each cell's bounds come its floor and its approximation."""
    unknown = solution.axes.unknown
    cells = {
        name: values.reshape(-1, solution.bounds_a_cell)
        for name, values in records.items()
    }
    # A table rounds up, which a floor must not be.
    floor = floats(
        [
            float(rounded(x, "down")) if x > 0 else x
            for x in cells["floor"][:, 0].tolist()
        ]
    )
    assert solution.approx_answers is not None
    normal = solution.approx_answers[:: solution.bounds_a_cell]
    if not with_normal:
        normal = np.full_like(normal, np.nan)
    for label, values, logs in (
        ("floor", floor, np.nan),
        (
            "normal (approximate)",
            eps_from_log(normal) if unknown == "eps" else normal,
            normal,
        ),
    ):
        if np.isfinite(values).any():
            own: dict[Field, object] = {
                name: column[:, 0] for name, column in cells.items()
            }
            own |= {
                "method": label,
                "vacuous": False,
                "note": np.array(None),
                "log_eps": logs,
            }
            row = records_of(own | {unknown: values})
            cells = {
                name: np.column_stack([column, row[name]])
                for name, column in cells.items()
            }
    return {name: values.ravel() for name, values in cells.items()}


def _among(of_classes: bool) -> str:
    return "hypotheses" if of_classes else "posteriors within the KL budget"


def uniform_report(solution: Solution, of_classes: bool) -> Report:
    gap = _GAPS[solution.bounds[0].tail]
    claim = f"for all the {_among(of_classes)} at once, {gap} is at most {{x}}"
    return parameter_report(solution, claim)


def expectation_report(solution: Solution, of_classes: bool) -> Report:
    claim = (
        f"Take {_GAPS[solution.bounds[0].tail]}, at its largest among the {_among(of_classes)}. "
        "On average over samples, that is at most {x}."
    )
    n, x = solution.n, solution.deviation
    sentence = filled(claim, x="the number shown")
    if x.size == 1 and np.isfinite(x).all():
        sentence = filled(claim, rounded(n.item(), "exact"), rounded(x.item(), "up"))
    report = parameter_report(solution, claim, sentence=sentence)
    report.answer.append(
        "That is no guarantee for any one sample: for one, drop --expected."
    )
    report.headings[-1] = Heading("deviation", "up", "deviation on average")
    report.picture = None
    return report


def certificate_report(solution: Solution) -> Report:
    first = solution.bounds[0]
    assert isinstance(first, Certificate)
    risk, kl = first.risk, first.kl
    fixed = {
        "risk": f"an empirical risk of {spelled(float(risk))}",
        "kl": f"KL = {shown(kl)}",
    }
    swept = {"kl" if name == "classes" else name for name in solution.swept}
    stated = [words for name, words in fixed.items() if name not in swept]
    preamble = [f"From {' and '.join(stated)}."] if stated else []
    # Where x is given, a table has no column for the bound.
    claim = CERTIFIED if solution.axes.unknown == "deviation" else _CERTIFIED_GAP
    return parameter_report(solution, claim, preamble=preamble)


def posterior_report(best: BestPosterior) -> Report:
    report = parameter_report(best.solution, CERTIFIED, best.caveat)
    report.headings[-1:-1] = [Heading("risk", "nearest"), Heading("kl", "nearest")]
    heaviest = np.argsort(-best.weights, kind="stable")[:5]
    weights = ", ".join(f"{best.names[at]} {best.weights[at]:.3g}" for at in heaviest)
    method = best.solution.bounds[0].method
    report.answer.append(
        f"The {method} posterior's largest weights, of {len(best.names)}: {weights}."
    )
    report.names = best.names
    held = ["At any other n, a curve assumes the same empirical risk and KL."]
    report.picture = lambda: picture_of(best.solution, CERTIFIED, best.caveat, held)
    report.notices += best.notices
    report.side_records = records_of(
        {"column": texts(best.names), "risk": best.risks, "weight": best.weights}
    )
    return report
