"""A solved question about parameters in words, as a table and as a picture."""

from collections.abc import Sequence

import numpy as np

from catoni_cli.analysis.textbook.solving import Given, Solution
from catoni_cli.bounds.inequality import Inequality
from catoni_cli.model.choices import Swept
from catoni_cli.model.claim import confidence
from catoni_cli.model.rounding import rounded, rounded_chance
from catoni_cli.model.working import Working
from catoni_cli.numerics.arrays import Array, texts
from catoni_cli.numerics.typed import spelled
from catoni_cli.report import wording
from catoni_cli.report.model import (
    Field,
    Heading,
    Picture,
    Records,
    Report,
    records_of,
    varies,
)
from catoni_cli.report.parameter_pictures import drawn, result_field
from catoni_cli.report.sweeps import in_general

_MISSES = {
    "both": "within {x} of",
    "upper": "at most {x} above",
    "lower": "at most {x} below",
}
_CELLS: dict[Field, str] = {
    "deviation": "Each cell is the deviation x.",
    "bound": "Each cell is a bound on that risk.",
    "n": "Each cell is the sample size n that this takes, for the deviation x.",
    "eps": "Each cell is eps, a bound on the chance that this fails.",
}
_MIRRORED = "The lower tail of X is the upper tail of -X, so below, X, M and m are those of the negated values."
_EXTRAS = (
    Heading("exact", "up", "exact tail"),
    Heading("distance", "up"),
    Heading("alpha", "nearest"),
)


def filled(
    claim: str, n: str = "n", x: str = "x", bound: str = "the number shown"
) -> str:
    """A claim is what holds with probability 1 - eps: a template over n, x and a certificate's bound."""
    return claim.format(n=n, x=x, bound=bound)


def claim_about_mean(solution: Solution, truth: str = "the true mean") -> str:
    given, misses = solution.given, _MISSES[solution.bounds[-1].tail]
    subjects = {bound.subject for bound in _used(solution)}
    subject = (
        f"{subjects.pop()} of" if len(subjects) == 1 else "each method's estimate from"
    )
    if given.of_sum:
        subject, truth = "the sum of", f"{{n}} times {truth}"
    if given.relative_to is not None:
        misses = misses.replace("{x}", "a share {x}")
    return f"{subject} {{n}} values is {misses} {truth}"


def solution_records(solution: Solution, caveat: str = "") -> Records:
    bounds, unknown = solution.bounds, solution.axes.unknown
    shown, scale = solution.shown, _scale_words(solution.given)
    fields: dict[Field, object] = {
        "method": texts([bound.method for bound in bounds])[solution.bound],
        "n": solution.n,
        "eps": solution.eps,
        "deviation": solution.deviation,
        "tail": bounds[0].tail,
        "vacuous": solution.vacuous,
        "log_eps": solution.log_eps if unknown == "eps" else None,
    }
    fields.update(solution.details.items())
    fields.update(solution.swept.items())
    conditions = texts([bound.conditions + scale + caveat for bound in bounds])
    fields["assumes"] = conditions[solution.bound]
    fields["note"] = solution.note
    fields["verdict"] = (
        None if shown is None else texts(["undecided", "shown"])[shown.astype(int)]
    )
    return records_of(fields)


def _scale_words(given: Given) -> str:
    if given.relative_to is not None:
        return "; the deviation is a share of the mean"
    return "; the deviation is the sum's" if given.of_sum else ""


def parameter_report(
    solution: Solution,
    claim: str = "",
    caveat: str = "",
    sentence: str = "",
    preamble: Sequence[str] = (),
) -> Report:
    records = solution_records(solution, caveat)
    claim = claim or claim_about_mean(solution)
    result = result_field(solution)
    headings, across = _layout(solution, records)
    if across is None:
        extras = [one for one in _EXTRAS if one.field in records]
        headings += [one for one in extras if np.isfinite(records[one.field]).any()]
    if sentence:
        answer = [sentence]
    elif solution.n.size == 1 and np.isfinite(solution.n + solution.deviation).all():
        answer = [_in_one_sentence(solution, claim)]
    else:
        answer = _in_symbols(solution, claim, two_axes=across is not None)
    return Report(
        records=records,
        answer=answer,
        terms=[*preamble, *_terms(solution, _used(solution), caveat)],
        headings=[*headings, Heading(result, "up")],
        across=across,
        verdict=_verdict(solution, result),
        passed=solution.shown is None or bool(solution.shown.all()),
        explain=lambda: _explained(solution),
        picture=lambda: picture_of(solution, claim, caveat, preamble),
    )


def _layout(solution: Solution, records: Records) -> tuple[list[Heading], Field | None]:
    """With two axes or more, the last runs across the table."""
    axes = solution.axes
    methods: list[Field] = ["method"] if solution.bounds_a_cell > 1 else []
    across: list[Field] = [axes.across] if axes.columns.size > 1 else []
    down: list[Field] = [axes.down] if axes.rows.size > 1 else []
    varying: list[Field] = [*down, *solution.swept, *methods, *across]
    if solution.swept and down and not (methods or across):
        settings = solution.n.size // axes.rows.size
        if settings > axes.rows.size:  # the longer one runs down
            varying = [*solution.swept, *down]
    last = varying[-1] if len(varying) > 1 or across else None
    keys: list[Field] = [*solution.swept, axes.down]  # as the records are ordered
    if varies(records["method"]) and (methods or last is None):
        keys.append("method")
    in_the_sentence = last is not None and axes.across == "eps"
    if np.isfinite(axes.columns).all() and not in_the_sentence:
        keys.append(axes.across)
    return [Heading(key) for key in keys if key != last], last


def _opening(solution: Solution, eps: Array) -> str:
    if solution.axes.unknown == "eps":
        return "Except with probability at most eps"
    return wording.with_confidence(eps)


def _in_symbols(solution: Solution, claim: str, *, two_axes: bool) -> list[str]:
    axes, result = solution.axes, result_field(solution)
    key = []
    if two_axes:
        key.append(_CELLS[result])
    elif "{x}" in claim:
        key.append("In the table, x is the deviation.")
    if axes.unknown != "eps" and varies(axes.columns):
        key.append(wording.WHAT_EPS_IS)
    sentence = f"{_opening(solution, axes.columns)}, {filled(claim)}."
    return [sentence, " ".join(key)] if key else [sentence]


def _in_one_sentence(solution: Solution, claim: str) -> str:
    n, eps, x = (
        values.item() for values in (solution.n, solution.eps, solution.deviation)
    )
    unknown = solution.axes.unknown
    deviation = rounded(x, "up" if unknown == "deviation" else "exact")
    bound = rounded(solution.gated.item(), "up")
    if deviation.endswith("%") and solution.given.relative_to is None:
        deviation = f"{deviation[:-1]} percentage points"
    held = filled(claim, size := rounded(n, "exact"), deviation, bound)
    if unknown == "n":
        return f"It takes {size} values: with {confidence(eps)}, {held}."
    if unknown == "deviation":
        return f"With {confidence(eps)}, {held}."
    if eps == 0:
        return f"It is certain that {held}."
    chance = rounded_chance(eps, solution.log_eps.item())
    return f"Except with probability at most {chance}, {held}."


def _used(solution: Solution) -> list[Inequality]:
    return [
        solution.bounds[place] for place in np.flatnonzero(np.bincount(solution.bound))
    ]


def _assumptions(solution: Solution, used: list[Inequality], caveat: str) -> list[str]:
    """True of every cell: a swept parameter appears by name, or else each value has a line."""
    cases: dict[str, list[tuple[str, dict[Swept, float]]]] = {
        bound.method: [] for bound in used
    }
    for bound, setting in zip(solution.bounds, solution.swept_at, strict=True):
        if bound.method in cases:
            cases[bound.method].append((bound.conditions + caveat, setting))
    pairs = []
    for method, own in cases.items():
        conditions, settings = zip(*own, strict=True)
        if general := in_general(conditions, settings):
            pairs.append((method, general))
        else:
            pairs += [(f"{method}{_at(setting)}", text) for text, setting in own]
    return wording.assumption_lines(pairs)


def _at(setting: dict[Swept, float]) -> str:
    values = " and ".join(
        f"{name} = {spelled(value)}" for name, value in setting.items()
    )
    return f" at {values}" if values else ""


def _terms(solution: Solution, used: list[Inequality], caveat: str) -> list[str]:
    first = solution.bounds[0]
    sides = "one-sided" if first.one_sided else wording.sidedness(first.tail)
    if first.tail != "both" and not first.one_sided:
        sides += f" ({first.tail} tail)"
    return [
        *_assumptions(solution, used, caveat),
        wording.method_line((bound.method for bound in used), sides),
    ]


def _verdict(solution: Solution, result: Field) -> str:
    if (shown := solution.shown) is None:
        return ""
    limit = f"at most {spelled(solution.given.at_most or 0)}"
    if shown.all():
        return f"Shown: the {result} is {limit}."
    where = "" if shown.size == 1 else f" in {(~shown).sum()} of {shown.size} cases"
    return f"Undecided: the {result} is not shown to be {limit}{where}; more samples may show it."


def _explained(solution: Solution) -> list[str]:
    """Each method once, in the first cell where it has an answer."""
    lines, answered = [], np.isfinite(solution.n + solution.deviation)
    methods = texts([bound.method for bound in solution.bounds])[solution.bound]
    mirrored = solution.bounds[0].tail == "lower" and not solution.bounds[0].one_sided
    for method in dict.fromkeys(bound.method for bound in _used(solution)):
        own = methods == method
        index = int(np.argmax(own & answered if (own & answered).any() else own))
        bound = solution.bounds[solution.bound[index]]
        numbers = {
            **bound.symbols,
            "n": solution.n[index],
            "x": solution.of_mean[index],
            "L": np.log(bound.sides) - solution.log_eps[index],
        }
        if mirrored and "m" in numbers:
            numbers["m"] = -numbers["m"]
        lines += wording.explanation(Working(bound, numbers), _result(solution, index))
    return [*[_MIRRORED] * mirrored, *lines, wording.NOTATION]


def _result(solution: Solution, index: int) -> str:
    n, eps, x = (
        values.item(index) for values in (solution.n, solution.eps, solution.deviation)
    )
    if not np.isfinite(n + x + eps):
        return ""
    unknown, bound = solution.axes.unknown, solution.bounds[solution.bound[index]]
    name = "deviation"
    if result_field(solution) == "bound":
        name, x = "bound", solution.gated.item(index)
    chance = rounded(eps, "exact")
    if unknown == "eps":
        chance = rounded_chance(eps, solution.log_eps.item(index))
    size = rounded(x, "up" if unknown == "deviation" else "exact")
    where = _at({name: values.item(index) for name, values in solution.swept.items()})
    tails = ", counting both tails" if bound.sides == 2 else ""
    return f"So for n = {n:.0f}{where}, the {name} is {size} and eps = {chance}{tails}."


def picture_of(
    solution: Solution,
    claim: str,
    caveat: str = "",
    preamble: Sequence[str] = (),
    reference: Inequality | None = None,
    *,
    thinned: bool = False,
) -> Picture:
    """With a title and notes that speak only of the curves that are drawn."""
    records = solution_records(solution)
    picture, bounds, eps = drawn(solution, records, _used(solution), reference, thinned)
    return picture._replace(
        title=f"{_opening(solution, eps)}, {filled(claim)}.",
        notes=[*preamble, *_terms(solution, bounds, caveat)],
    )
