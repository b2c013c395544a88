"""From ends to records: verdicts, the side asked for, and the assumptions beside each number."""

from dataclasses import replace
from typing import Any

import numpy as np

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.units import Units, placed
from catoni_cli.errors import InputError
from catoni_cli.intervals.method import Ends, Method
from catoni_cli.model.gate import Gate
from catoni_cli.model.interval import Intervals
from catoni_cli.model.level import Level, RecordLevels
from catoni_cli.model.quantity import Quantity
from catoni_cli.model.working import Working
from catoni_cli.numerics.arrays import Array, texts

_OF_THE_UNITS = (
    "column", "group", "n", "mean", "missing", "rows", "baseline", "baseline_n", "strata",
)  # fmt: skip


class Finding:
    """One claim about every sample, filled in a method at a time.

    `level` is a record's level if eps is divided equally. `unequal` overrides it, so ask
    `level_of` for the level of a given record.
    """

    def __init__(
        self,
        units: Units[Any],
        quantity: Quantity,
        level: Level,
        unequal: RecordLevels | None = None,
    ) -> None:
        self._units, self.quantity, self.level = units, quantity, level
        self.levels = RecordLevels.of(unequal or level, units.present.size)
        size = units.present.size
        self.estimate, self.lower, self.upper = np.full((3, size), np.nan)
        self.approx_n = np.full(size, np.nan)
        self.arms = units.arms
        if units.baseline is not None and units.arms is None:
            self.arms = np.full((2, size), np.nan)
        self.note = np.full(size, "there are no values", dtype=object)
        if units.lacks_baseline is not None:
            self.note[units.lacks_baseline] = "it has no baseline to be compared with"
        self.guaranteed = True
        self.contradictions: dict[int, str] = {}
        self.workings: list[Working] = []
        self.terms: list[tuple[str, str]] = []  # each method's name and assumptions
        self._term = np.zeros(size, dtype=int)

    def level_of(self, record: int) -> Level:
        """The level of one record, which must have some part of eps."""
        return self.levels.at_fraction(self.levels.fractions[record])

    def fill(self, records: Array, method: Method[Any], name: str, ends: Ends) -> None:
        self.estimate[records], self.lower[records] = ends.estimate, ends.lower
        self.upper[records], self.note[records] = ends.upper, None
        self.note[records[list(ends.notes)]] = list(ends.notes.values())
        if self.arms is not None and ends.arms is not None:
            self.arms[:, records] = ends.arms
        self.contradictions |= {
            int(records[at]): why for at, why in ends.contradictions.items()
        }
        self.guaranteed, self._term[records] = method.guaranteed, len(self.terms)
        self.terms.append((name, method.assumes + self._units.caveat))

    def add_note(self, record: int, note: str) -> None:
        self.note[record] = "; ".join(filter(None, [self.note[record], note]))

    def fields(self, gate: Gate) -> dict[str, Array]:
        units, size = self._units, self.note.size
        names, assumes = texts(self.terms).T
        with_caveat = np.array([assumes, assumes + units.missing_caveat])
        nothing = np.broadcast_to(np.nan, size)
        lower = nothing if self.level.side == "upper" else self.lower
        upper = nothing if self.level.side == "lower" else self.upper
        fields = {
            "method": names[self._term],
            "assumes": with_caveat[(units.missing > 0).astype(int), self._term],
            "eps": np.full(size, self.level.total),
            "estimate": self.estimate,
            "lower": lower if self.guaranteed else nothing,
            "upper": upper if self.guaranteed else nothing,
            "approx_lower": nothing if self.guaranteed else lower,
            "approx_upper": nothing if self.guaranteed else upper,
            "note": self.note,
            "verdict": np.broadcast_to(np.array(None), size),
        }
        if gate:
            verdict = gate.verdicts(self.lower, self.upper)
            approx_n = np.where(verdict == "undecided", self.approx_n, np.nan)
            fields |= {"verdict": verdict, "approx_n": approx_n}
        for name, value in self.quantity.parameters.items():
            if value is not None:
                fields[name] = np.full(size, value)
        if self.arms is not None:
            fields["value"], fields["baseline_value"] = self.arms
        for name in _OF_THE_UNITS:
            if (values := getattr(units, name)) is not None:
                fields[name] = values
        return fields


def intervals_of(
    units: Units[Any], findings: list[Finding], question: Question
) -> Intervals:
    """A sample's records stand together."""
    _refuse_contradictions(units, findings, question.gate)
    first, *others = (finding.fields(question.gate) for finding in findings)
    if others:
        first = {
            name: np.column_stack([values, *(one[name] for one in others)]).ravel()
            for name, values in first.items()
        }
    workings: dict[str, Working] = {}
    for finding in findings:
        for working in finding.workings:
            workings.setdefault(working.theorem.method, working)
    fields: dict[str, Any] = first
    found = Intervals(
        side=findings[0].level.side,
        quantity=findings[0].quantity,
        values_subject=units.subject,
        gate=question.gate,
        joint=question.shares_eps,
        workings=tuple(workings.values()),
        notices=units.notices,
        **fields,
    )
    if findings[0].guaranteed:
        return found
    return replace(found, zero_one=(units.described or units).data.zero_one)


def _refuse_contradictions(
    units: Units[Any], findings: list[Finding], gate: Gate
) -> None:
    """Among several records and with no gate, one gets a note and the rest go on."""
    alone = units.present.size == 1 and len({one.terms[0] for one in findings}) == 1
    for finding in findings if alone or gate else ():
        for record, cause in finding.contradictions.items():
            where = placed(units.column[record], units.group[record], cause)
            raise InputError(cause if alone else where)
