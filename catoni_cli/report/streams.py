"""A stream's records as reports. The heading follows from the first record alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from catoni_cli.model.alarms import Alarms
from catoni_cli.model.interval import Intervals
from catoni_cli.model.wording import listed
from catoni_cli.numerics.arrays import shown
from catoni_cli.report import wording
from catoni_cli.report.intervals import (
    OTHER_END,
    claim_of,
    explained,
    interval_records,
    interval_terms,
    scope_of,
    subject_of,
)
from catoni_cli.report.model import Heading, Report, records_of

_FIRST = np.zeros(1, dtype=int)


class StreamLayout(NamedTuple):
    columns: Sequence[str | None]
    grouped: bool
    versus: str | None

    def report(self, found: Intervals | Alarms) -> Report:
        if isinstance(found, Alarms):
            return self._of_alarms(found)
        return self._of_intervals(found)

    @property
    def _column(self) -> str | None:
        return self.columns[0] if len(self.columns) == 1 else None

    @property
    def _labels(self) -> list[Heading]:
        headings = [Heading("column")] if len(self.columns) > 1 else []
        return [*headings, Heading("group")] if self.grouped else headings

    @property
    def _whose_numbers(self) -> list[str]:
        return [wording.OF_THE_FIRST_ROW] if self._labels else []

    def _of_intervals(self, found: Intervals) -> Report:
        first = found.take(_FIRST)
        subject = first.subject.contrasted(self._column, None, self.versus)
        claim = claim_of(first, subject, " at all times at once")
        headings = [*self._labels, Heading("n")]
        if self.versus is None:
            headings.append(Heading("mean", "nearest"))
        else:
            headings.append(Heading("baseline_n", title="n base"))
            headings.append(Heading("estimate", "nearest"))
        if found.side != "upper":
            headings.append(Heading("lower", "down"))
        if found.side != "lower":
            headings.append(Heading("upper", "up"))
        if found.gate:
            headings.append(Heading("verdict"))
        return Report(
            records=interval_records(found),
            answer=[f"{claim} {scope_of(first.joint)}" if self._labels else claim],
            terms=interval_terms(first),
            headings=headings,
            thresholds=found.gate.thresholds,
            explain=lambda: [*explained(first), *self._whose_numbers],
        )

    def _of_alarms(self, found: Alarms) -> Report:
        method = found.working.theorem.method
        subject = found.subject.words(self._column)
        where = "".join(f", in any {one.field}" for one in self._labels)
        return Report(
            records=records_of(
                {
                    "method": method,
                    "n": found.n,
                    "eps": found.eps,
                    "column": found.column,
                    "group": found.group,
                    "missing": found.missing,
                    "mean": found.mean,
                    "alarm": found.alarm,
                    "assumes": found.assumes,
                }
            ),
            answer=[
                f"The alarm is raised once {subject} is shown to have gone {found.past}{where}. "
                f"The chance of a false alarm is at most {shown(found.eps)}, however long this runs."
            ],
            terms=[
                f"Assumes {found.assumes[0]}.",
                f"Method: {method}. Each mean is of all the values so far.",
            ],
            headings=[
                *self._labels,
                Heading("n"),
                Heading("mean", "nearest"),
                Heading("alarm"),
            ],
            explain=lambda: [
                *wording.explanation(found.working),
                "V is the limit, a the range's far end, and L = log(1/eps).",
                *self._whose_numbers,
            ],
        )


def verdict_of(last: Intervals | Alarms) -> tuple[str, bool]:
    """In words, and whether it passes. Comparisons are named, since more might have come."""
    if isinstance(last, Alarms):
        return str(last), not last.alarm.any()
    sentence = wording.verdict_sentence(
        last.gate, last.verdict.tolist(), subject_of(last), last.subject.unit
    )
    if sentence and last.baseline is not None and last.passed:
        pairs = zip(last.group, last.baseline, strict=True)
        names = dict.fromkeys(f"{group} - {baseline}" for group, baseline in pairs)
        sentence += f" The comparisons seen so far: {listed(list(names))}."
    if last.side != "both" and (last.verdict == "refuted").any():
        sentence += f" {OTHER_END}"
    return sentence, last.passed
