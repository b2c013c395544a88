"""Sentences that several reports share."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from catoni_cli.model.choices import Side
from catoni_cli.model.claim import confidence
from catoni_cli.model.gate import Gate
from catoni_cli.model.working import Working
from catoni_cli.numerics.arrays import Array

NOTATION = (
    "M is the sample mean, S its standard deviation, m the true mean, and L = log(1/eps), "
    "with eps halved for a two-sided result."
)
OF_THE_FIRST_ROW = "The numbers are those of the first row."
WHAT_EPS_IS = "An eps of 0.05 means 95% confidence."
_MOST_METHODS_NAMED = 3


class _Letters(dict[str, str]):
    def __missing__(self, key: str) -> str:
        return key


def with_confidence(eps: Array) -> str:
    if (eps != eps[0]).any():
        return "With confidence 1 - eps"
    return f"With {confidence(float(eps[0]))}"


def sidedness(side: Side) -> str:
    return "two-sided" if side == "both" else "one-sided"


def method_line(methods: Iterable[str], rest: str) -> str:
    names = list(dict.fromkeys(methods))
    if len(names) > _MOST_METHODS_NAMED:
        return f"All {len(names)} methods are {rest}."
    return f"{'Method' if len(names) == 1 else 'Methods'}: {', '.join(names)}, {rest}."


def assumption_lines(pairs: Iterable[tuple[str, str]]) -> list[str]:
    """One line for each distinct set of assumptions, from (method, assumptions) pairs."""
    owners: dict[str, dict[str, None]] = {}
    for method, assumes in pairs:
        owners.setdefault(assumes, {})[method] = None
    if len(owners) == 1:
        return [f"Assumes {assumes}." for assumes in owners]
    return [
        f"For {', '.join(names)}: assumes {assumes}."
        for assumes, names in owners.items()
    ]


def verdict_sentence(
    gate: Gate, verdicts: Sequence[str | None], subject: str, unit: str = ""
) -> str:
    if not gate:
        return ""
    claim = f"{subject} is {gate.in_words(unit)}"
    counts, rows = Counter(verdicts), len(verdicts)
    if counts["shown"] == rows:
        return (
            f"Shown: {claim}." if rows == 1 else f"Shown, in all {rows} rows: {claim}."
        )
    if gate.fail_on == "refuted" and not counts["refuted"]:
        where = "" if rows == 1 else f", in any of the {rows} rows"
        return f"Not refuted{where}: the data do not rule out that {claim}. That is no proof of it."
    if rows > 1:
        outcomes = [f"shown in {counts['shown']} of {rows} rows"]
        if counts["refuted"]:
            outcomes.append(f"shown false in {counts['refuted']}")
        if counts["undecided"]:
            outcomes.append(
                f"undecided in {counts['undecided']} (too few samples to tell)"
            )
        told = f"{', '.join(outcomes[:-1])} and {outcomes[-1]}"
        return f"Not met: the claim that {claim} is {told}."
    if counts["refuted"]:
        return f"Refuted: it is shown false that {claim}."
    return f"Undecided: too few samples to tell whether {claim}."


def _in_formula(value: float) -> str:
    """Bracketed if negative, since it may follow a minus sign or be squared."""
    return f"({value:.10g})" if value < 0 else f"{value:.10g}"


def explanation(working: Working, result: str = "") -> list[str]:
    theorem = working.theorem
    finite = {
        key: value for key, value in working.numbers.items() if np.isfinite(value)
    }
    numbers = _Letters(
        {key: _in_formula(float(value)) for key, value in finite.items()}
    )
    general = theorem.statement.format_map(_Letters())
    own = theorem.statement.format_map(numbers)
    lines = [f"Method {theorem.method}. {theorem.idea}", f"In symbols: {general}."]
    if own != general:
        lines.append(f"With your numbers: {own}.")
    if result:
        lines.append(result)
    return [*lines, f"Source: {theorem.source}.", ""]
