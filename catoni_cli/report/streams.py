"""Build the reports of `catoni watch`, one for each batch of records from a stream.

The records are either a confidence sequence (intervals that are valid however often one
looks) or the state of an alarm. The sentences and columns are printed once, before later
records exist, so they depend only on the options and on the first record.
"""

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

_FIRST_ROW = np.zeros(1, dtype=int)


class StreamLayout(NamedTuple):
    """Builds a stream's reports, with the same columns for every batch.

    Attributes:
        columns: The names of the input columns that are watched.
        grouped: Whether each record belongs to a group.
        versus: The name of the baseline, if groups are compared with one.
    """

    columns: Sequence[str | None]
    grouped: bool
    versus: str | None

    def report(self, batch: Intervals | Alarms) -> Report:
        """Build the report for one batch of records."""
        if isinstance(batch, Alarms):
            return self._alarm_report(batch)
        return self._interval_report(batch)

    @property
    def _only_column(self) -> str | None:
        """The name of the watched column, or None if there are several."""
        return self.columns[0] if len(self.columns) == 1 else None

    @property
    def _label_headings(self) -> list[Heading]:
        """The headings that tell one series from another. There are none for a single series."""
        headings = [Heading("column")] if len(self.columns) > 1 else []
        return [*headings, Heading("group")] if self.grouped else headings

    @property
    def _first_row_note(self) -> list[str]:
        """With several series, a sentence that says whose numbers `--explain` uses."""
        return [wording.OF_THE_FIRST_ROW] if self._label_headings else []

    def _interval_report(self, intervals: Intervals) -> Report:
        """Build the report for a batch of confidence intervals."""
        first = intervals.take(_FIRST_ROW)
        subject = first.subject.contrasted(self._only_column, None, self.versus)
        claim = claim_of(first, subject, " at all times at once")
        headings = [*self._label_headings, Heading("n")]
        if self.versus is None:
            headings.append(Heading("mean", "nearest"))
        else:
            headings.append(Heading("baseline_n", title="n base"))
            headings.append(Heading("estimate", "nearest"))
        if intervals.side != "upper":
            headings.append(Heading("lower", "down"))
        if intervals.side != "lower":
            headings.append(Heading("upper", "up"))
        if intervals.gate:
            headings.append(Heading("verdict"))
        return Report(
            records=interval_records(intervals),
            answer=[
                f"{claim} {scope_of(first.joint)}" if self._label_headings else claim
            ],
            terms=interval_terms(first),
            headings=headings,
            thresholds=intervals.gate.thresholds,
            explain=lambda: [*explained(first), *self._first_row_note],
        )

    def _alarm_report(self, alarms: Alarms) -> Report:
        """Build the report for a batch of alarm states."""
        method = alarms.working.theorem.method
        subject = alarms.subject.words(self._only_column)
        where = "".join(f", in any {heading.field}" for heading in self._label_headings)
        return Report(
            records=records_of(
                {
                    "method": method,
                    "n": alarms.n,
                    "eps": alarms.eps,
                    "column": alarms.column,
                    "group": alarms.group,
                    "missing": alarms.missing,
                    "mean": alarms.mean,
                    "alarm": alarms.alarm,
                    "assumes": alarms.assumes,
                }
            ),
            answer=[
                f"The alarm is raised once {subject} is shown to have gone {alarms.past}{where}. "
                f"The chance of a false alarm is at most {shown(alarms.eps)}, however long this runs."
            ],
            terms=[
                f"Assumes {alarms.assumes[0]}.",
                f"Method: {method}. Each mean is of all the values so far.",
            ],
            headings=[
                *self._label_headings,
                Heading("n"),
                Heading("mean", "nearest"),
                Heading("alarm"),
            ],
            explain=lambda: [
                *wording.explanation(alarms.working),
                "V is the limit, a the range's far end, and L = log(1/eps).",
                *self._first_row_note,
            ],
        )


def verdict_of(final_records: Intervals | Alarms) -> tuple[str, bool]:
    """Return the verdict on a stream's final records as a sentence, and whether it passes.

    A pass names the comparisons that it covers, since more groups might have arrived later.
    """
    if isinstance(final_records, Alarms):
        return str(final_records), not final_records.alarm.any()
    sentence = wording.verdict_sentence(
        final_records.gate,
        final_records.verdict.tolist(),
        subject_of(final_records),
        final_records.subject.unit,
    )
    if sentence and final_records.baseline is not None and final_records.passed:
        pairs = zip(final_records.group, final_records.baseline, strict=True)
        names = dict.fromkeys(f"{group} - {baseline}" for group, baseline in pairs)
        sentence += f" The comparisons seen so far: {listed(list(names))}."
    if final_records.side != "both" and (final_records.verdict == "refuted").any():
        sentence += f" {OTHER_END}"
    return sentence, final_records.passed
