"""A solved question about parameters in words, as a table and as a picture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.solving import Axes, Given, Solution, unknown_of
from catoni_cli.bounds.inequality import Inequality, eps_from_log
from catoni_cli.model.claim import confidence
from catoni_cli.model.interval import Working
from catoni_cli.model.rounding import rounded
from catoni_cli.report import wording
from catoni_cli.report.model import (
    Curve,
    Field,
    Heading,
    Picture,
    Records,
    Report,
    records_of,
    texts,
    varies,
)

_MISSES = {
    "both": "within {x} of",
    "upper": "at most {x} above",
    "lower": "at most {x} below",
}
_CELLS = {
    "deviation": "Each cell is the deviation.",
    "n": "Each cell is the sample size n that this takes.",
    "eps": "Each cell is eps, at the deviation x.",
}
_EXTRAS = (
    Heading("exact", "nearest", "exact tail"),
    Heading("distance", "up"),
    Heading("alpha", "nearest"),
)
_MOST_CURVES = 8


class Claim(NamedTuple):
    """What holds with probability 1 - eps, as a template over n, x and a certificate's bound."""

    template: str

    def filled(
        self, n: str = "n", x: str = "the deviation", bound: str = "the bound"
    ) -> str:
        return self.template.format(n=n, x=x, bound=bound)


def claim_about_mean(solution: Solution, truth: str = "the true mean") -> Claim:
    given, bound = solution.given, solution.bounds[-1]
    subject, misses = bound.subject, _MISSES[bound.tail]
    if given.of_sum:
        subject, truth = "the sum", f"{{n}} times {truth}"
    if given.relative_to is not None:
        misses = misses.replace("{x}", "a share {x}")
    return Claim(f"{subject} of {{n}} values is {misses} {truth}")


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
    fields["assumes"] = texts([bound.conditions + scale + caveat for bound in bounds])[
        solution.bound
    ]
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
    solution: Solution, claim: Claim | None = None, caveat: str = "", sentence: str = ""
) -> Report:
    records, axes = solution_records(solution, caveat), solution.axes
    claim = claim or claim_about_mean(solution)
    result: Field = (
        "bound" if "bound" in records and axes.unknown == "deviation" else axes.unknown
    )
    headings, across = _layout(solution, records)
    if across is None:
        extras = [one for one in _EXTRAS if one.field in records]
        headings += [one for one in extras if np.isfinite(records[one.field]).any()]
        if (
            axes.unknown == "eps"
            and ((solution.eps < 1e-300) & (solution.eps > 0)).any()
        ):
            headings.append(Heading("log_eps", "up"))
    if sentence:
        answer = sentence
    elif solution.n.size == 1 and np.isfinite(solution.n + solution.deviation).all():
        answer = _in_one_sentence(solution, claim)
    else:
        opening = "With confidence 1 - eps"
        if axes.unknown != "eps":
            opening = wording.with_confidence(axes.columns)
        cells = "Each cell is the bound." if result == "bound" else _CELLS[axes.unknown]
        answer = f"{opening}, {claim.filled()}." + (f" {cells}" if across else "")
    return Report(
        records=records,
        answer=[answer],
        terms=_terms(solution, caveat),
        headings=[*headings, Heading(result, "up")],
        across=across,
        verdict=_verdict(solution, result),
        passed=solution.shown is None or bool(solution.shown.all()),
        explain=lambda: _explained(solution),
        picture=lambda: picture_of(solution, _used(solution)),
    )


def _layout(solution: Solution, records: Records) -> tuple[list[Heading], Field | None]:
    """With two axes or more, the last runs across the table."""
    axes = solution.axes
    methods: list[Field] = ["method"] if solution.bounds_a_cell > 1 else []
    across: list[Field] = [axes.across] if axes.columns.size > 1 else []
    down: list[Field] = [axes.down] if axes.rows.size > 1 else []
    varying: list[Field] = [*down, *solution.swept, *methods, *across]
    if solution.swept and down and not (methods or across):
        longer = axes.rows.size * axes.rows.size < solution.n.size
        varying = (
            [*solution.swept, *down] if longer else varying
        )  # the longer one runs down
    last = varying[-1] if len(varying) > 1 or across else None
    keys: list[Field] = [axes.down, *solution.swept]
    if varies(records["method"]) and (methods or last is None):
        keys.append("method")
    in_the_sentence = last is not None and axes.across == "eps"
    if np.isfinite(axes.columns).all() and not in_the_sentence:
        keys.append(axes.across)
    return [Heading(key) for key in keys if key != last], last


def _in_one_sentence(solution: Solution, claim: Claim) -> str:
    n, eps, x = (
        values.item() for values in (solution.n, solution.eps, solution.deviation)
    )
    unknown = solution.axes.unknown
    deviation = rounded(x, "up" if unknown == "deviation" else "exact")
    bound = rounded(solution.gated.item(), "up")
    held = claim.filled(f"{n:.0f}", deviation, bound)
    if unknown == "n":
        return f"It takes {n:.0f} values: with {confidence(eps)}, {held}."
    if unknown == "deviation":
        return f"With {confidence(eps)}, {held}."
    if eps == 0:
        return f"It is certain that {held}."
    return f"Except with probability at most {rounded(eps, 'up')}, {held}."


def _used(solution: Solution) -> list[Inequality]:
    return [solution.bounds[place] for place in np.unique(solution.bound)]


def _terms(solution: Solution, caveat: str) -> list[str]:
    used, first = _used(solution), solution.bounds[0]
    by_method = {bound.method: bound.conditions + caveat for bound in reversed(used)}
    lines = wording.assumption_lines(reversed(by_method.items()))
    if solution.swept:
        names = " and ".join(solution.swept)
        lines.append(
            f"That is for the first {names}; each other one takes its place in turn."
        )
    sides = "one-sided" if first.one_sided else wording.sidedness(first.tail)
    if first.tail != "both" and not first.one_sided:
        sides += f" ({first.tail} tail)"
    return [*lines, wording.method_line((bound.method for bound in used), sides)]


def _verdict(solution: Solution, result: Field) -> str:
    if (shown := solution.shown) is None:
        return ""
    limit = f"at most {solution.given.at_most:.12g}"
    if shown.all():
        return f"Shown: the {result} is {limit}."
    where = "" if shown.size == 1 else f" in {(~shown).sum()} of {shown.size} records"
    return f"Undecided: the {result} is not shown to be {limit}{where}; it takes more samples."


def _explained(solution: Solution) -> list[str]:
    lines, answered = [], np.isfinite(solution.n + solution.deviation)
    firsts = {
        solution.bounds[place].method: place
        for place in np.unique(solution.bound)[::-1]
    }
    for place in sorted(firsts.values()):
        bound, own = solution.bounds[place], solution.bound == place
        index = int(np.argmax(own & answered if (own & answered).any() else own))
        n, eps, x = (
            values.item(index)
            for values in (solution.n, solution.eps, solution.deviation)
        )
        level = np.log(bound.sides) - solution.log_eps[index]
        result = f"So n = {n:.0f}, eps = {eps!r} and the deviation is {x!r}."
        numbers = {**bound.symbols, "n": n, "x": solution.of_mean[index], "L": level}
        lines += wording.explanation(
            Working(bound, numbers), result if np.isfinite(n + x + eps) else ""
        )
    return [*lines, wording.NOTATION]


def picture_of(
    solution: Solution,
    bounds: Sequence[Inequality],
    references: Sequence[Inequality] = (),
) -> Picture:
    """The answer against a swept parameter, or else against the rows."""
    axes = solution.axes
    if solution.swept and axes.rows.size**2 * axes.columns.size < solution.n.size:
        return _against_swept(solution)
    if axes.rows.size == 1 and bounds[0].size_step == 1:  # show the trend around it
        rows = axes.rows[0] * np.geomspace(0.1, 10, 9)
        if axes.down == "n":
            rows = np.unique(np.clip(np.round(rows), 1, bounds[0].largest_size))
        axes = axes._replace(rows=rows)
    columns = axes.columns[: max(1, _MOST_CURVES // len(bounds))]
    axes = axes._replace(rows=np.sort(axes.rows), columns=columns)
    several_methods = len({bound.method for bound in (*bounds, *references)}) > 1
    curves = []
    for bound in (*bounds, *references):
        name = [bound.method] if several_methods else []
        if bound in solution.bounds and solution.swept:
            first = int(np.argmax(solution.bound == solution.bounds.index(bound)))
            name += [
                f"{key}={values[first]:g}" for key, values in solution.swept.items()
            ]
        curves += _curves(bound, axes, solution.given, name, dashed=bound in references)
    at = f" at {axes.across} = {columns[0]:g}" if columns.size == 1 else ""
    return Picture(curves, axes.down, axes.unknown + at, log_axes=True)


def _curves(
    bound: Inequality, axes: Axes, given: Given, name: list[str], *, dashed: bool
) -> list[Curve]:
    if axes.down == "n":
        axes = axes._replace(rows=axes.rows[axes.rows <= bound.largest_size])
    if not axes.rows.size:
        return []
    curves = []
    for value, answers in zip(
        axes.columns, unknown_of(bound, axes, given).T, strict=True
    ):
        column = (
            [f"{axes.across}={value:g}"] if axes.columns.size > 1 or not name else []
        )
        heights = eps_from_log(answers) if axes.unknown == "eps" else answers
        curves.append(
            Curve(
                " ".join(name + column),
                axes.rows,
                heights,
                "dashed" if dashed else "line",
            )
        )
    return curves


def _against_swept(solution: Solution) -> Picture:
    records, axes = solution_records(solution), solution.axes
    swept = max(solution.swept, key=lambda name: np.unique(solution.swept[name]).size)
    keys: list[Field] = [
        axes.down,
        axes.across,
        *(name for name in solution.swept if name != swept),
    ]
    if solution.bounds_a_cell > 1:
        keys.append("method")
    keys = [key for key in keys if varies(records[key])] or [axes.down]
    parts = zip(*(records[key].tolist() for key in keys), strict=True)
    names = texts([" ".join(map(_setting, keys, own)) for own in parts])
    result: Field = (
        "bound" if "bound" in records and axes.unknown == "deviation" else axes.unknown
    )
    curves = [
        Curve(name, records[swept][names == name], records[result][names == name])
        for name in list(dict.fromkeys(names))[:_MOST_CURVES]
    ]
    return Picture(curves, swept, result, log_axes=bool((records[swept] > 0).all()))


def _setting(key: Field, value: str | float) -> str:
    return value if isinstance(value, str) else f"{key}={value:g}"
