"""From ends to an answer: verdicts, the side asked for, and the assumptions beside each number."""

from dataclasses import dataclass, field

import numpy as np

from catoni_cli.analysis.question import Question
from catoni_cli.errors import InputError
from catoni_cli.intervals.method import Ends
from catoni_cli.model.choices import Side
from catoni_cli.model.claim import Subject
from catoni_cli.model.interval import Intervals
from catoni_cli.model.working import Working
from catoni_cli.numerics.arrays import Array


@dataclass(frozen=True, kw_only=True)
class Heads:
    """What each row of the answer is about, before eps, q and the method multiply them."""

    column: Array
    group: Array
    n: Array
    missing: Array
    mean: Array
    subject: Subject
    caveat: str
    missing_caveat: str
    notices: tuple[str, ...]
    rows: Array | None = None
    baseline: Array | None = None
    baseline_n: Array | None = None


@dataclass
class Case:
    """The ends of every head at one eps and q, filled in a method at a time."""

    size: int
    eps: float
    q: float | None = None
    guaranteed: bool = True
    workings: list[Working] = field(default_factory=list)
    contradictions: dict[int, str] = field(default_factory=dict)
    value: Array | None = None
    baseline_value: Array | None = None

    def __post_init__(self) -> None:
        self.estimate, self.lower, self.upper, self.approx_n = np.full(
            (4, self.size), np.nan
        )
        self.note = np.full(self.size, "there are no values", dtype=object)
        self.terms: list[tuple[str, str]] = []  # each method's name and assumptions
        self.term = np.zeros(self.size, dtype=int)

    def fill(self, heads: Array, name: str, assumes: str, ends: Ends) -> None:
        self.estimate[heads], self.lower[heads] = ends.estimate, ends.lower
        self.upper[heads], self.note[heads] = ends.upper, None
        self.note[heads[list(ends.notes)]] = list(ends.notes.values())
        self.contradictions |= {
            int(heads[at]): why for at, why in ends.contradictions.items()
        }
        self.term[heads] = len(self.terms)
        self.terms.append((name, assumes))


def assembled(
    heads: Heads, cases: list[Case], question: Question, side: Side
) -> Intervals:
    _refuse_contradictions(heads, cases, question)
    size = heads.n.size * len(cases)

    def by_case(arrays: list[Array]) -> Array:
        return arrays[0] if len(cases) == 1 else np.stack(arrays, axis=1).ravel()

    def by_head(values: Array) -> Array:
        return values if len(cases) == 1 else np.repeat(values, len(cases))

    def end(which: Side, *, guaranteed: bool) -> Array:
        nothing = np.broadcast_to(np.nan, heads.n.size)
        wanted = [
            side in (which, "both") and case.guaranteed == guaranteed for case in cases
        ]
        ends = [case.lower if which == "lower" else case.upper for case in cases]
        return by_case(
            [own if keep else nothing for own, keep in zip(ends, wanted, strict=True)]
        )

    def assumptions(case: Case) -> Array:
        plain = [assumes + heads.caveat for _, assumes in case.terms]
        texts = np.array(
            [plain, [one + heads.missing_caveat for one in plain]], dtype=object
        )
        return np.asarray(texts[(heads.missing > 0).astype(int), case.term])

    verdict, approx_n = np.broadcast_to(np.array(None), size), None
    if question.gate:
        verdict = by_case(
            [question.gate.verdicts(case.lower, case.upper) for case in cases]
        )
        sizes = by_case([case.approx_n for case in cases])
        approx_n = np.where(verdict == "undecided", sizes, np.nan)
    names = [
        np.array([name for name, _ in case.terms], dtype=object)[case.term]
        for case in cases
    ]
    values = [case.value for case in cases if case.value is not None]
    baselines = [
        case.baseline_value for case in cases if case.baseline_value is not None
    ]
    workings = {
        one.theorem.method: one
        for case in reversed(cases)
        for one in reversed(case.workings)
    }
    return Intervals(
        side=side,
        subject=heads.subject,
        gate=question.gate,
        joint=question.joint,
        workings=tuple(reversed(workings.values())),
        notices=heads.notices,
        method=by_case(names),
        n=by_head(heads.n),
        eps=np.tile([case.eps for case in cases], heads.n.size),
        assumes=by_case(list(map(assumptions, cases))),
        estimate=by_case([case.estimate for case in cases]),
        lower=end("lower", guaranteed=True),
        upper=end("upper", guaranteed=True),
        approx_lower=end("lower", guaranteed=False),
        approx_upper=end("upper", guaranteed=False),
        mean=by_head(heads.mean),
        column=by_head(heads.column),
        group=by_head(heads.group),
        missing=by_head(heads.missing),
        note=by_case([case.note for case in cases]),
        verdict=verdict,
        approx_n=approx_n,
        q=np.tile([case.q or 0 for case in cases], heads.n.size)
        if question.quantiles
        else None,
        rows=None if heads.rows is None else by_head(heads.rows),
        baseline=None if heads.baseline is None else by_head(heads.baseline),
        baseline_n=None if heads.baseline_n is None else by_head(heads.baseline_n),
        value=by_case(values) if values else None,
        baseline_value=by_case(baselines) if baselines else None,
    )


def _refuse_contradictions(heads: Heads, cases: list[Case], question: Question) -> None:
    """Among several records and with no gate, one gets a note and the rest go on."""
    alone = heads.n.size == 1 and len({case.terms[0] for case in cases}) == 1
    for case in cases if alone or question.gate else ():
        for index, cause in case.contradictions.items():
            raise InputError(
                placed(heads.column[index], heads.group[index], cause, alone)
            )


def placed(column: str | None, group: str | None, cause: str, alone: bool) -> str:
    if alone:
        return cause
    return (
        f"in {column!r}, {cause}" if group is None else f"in group {group!r}, {cause}"
    )
