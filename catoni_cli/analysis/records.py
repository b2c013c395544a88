"""Turn the methods' confidence limits into the records of an answer.

A record is one row of the output. Besides its limits, it has its sample's labels, its method
and assumptions, any note, and the verdict of the gate (the pass/fail test). A `ClaimResults`
collects the records for one quantity and one eps, and `build_intervals` joins those.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.designs.labelled_samples import (
    LabelledSamples,
    locate_message,
)
from catoni_cli.errors import InputError
from catoni_cli.intervals.method import ConfidenceLimits, Data, Method
from catoni_cli.model.applied_theorem import AppliedTheorem
from catoni_cli.model.gate import Gate
from catoni_cli.model.interval import Intervals
from catoni_cli.model.level import Level, RecordLevels
from catoni_cli.model.percent_scale import scale_of_values
from catoni_cli.model.quantity import Quantity
from catoni_cli.numerics.arrays import Array, object_array

# The fields of a record that are copied from the samples, whatever the method.
_FIELDS_FROM_SAMPLES = (
    "column", "group", "n", "mean", "missing", "rows", "baseline", "baseline_n", "strata",
)  # fmt: skip


class ClaimResults:
    """The results of one claim (a quantity at a level), as arrays with an entry for each sample.

    Samples of different sizes may use different methods, so `fill` is called once for each
    method. `level` is a record's level if eps is divided equally. `unequal` overrides it, so
    ask `level_of` for the level of a given record.
    """

    def __init__(
        self,
        samples: LabelledSamples[Data],
        quantity: Quantity,
        level: Level,
        unequal: RecordLevels | None = None,
    ) -> None:
        self._samples, self.quantity, self.level = samples, quantity, level
        self._unequal = unequal
        size = samples.present.size
        self.estimate, self.lower, self.upper = np.full((3, size), np.nan)
        self.approx_n = np.full(size, np.nan)
        self.alpha = np.full(size, np.nan)  # the scale of Catoni's estimate
        # In a comparison, two rows: the groups' estimates and the baselines'.
        self.arms = samples.arm_estimates
        if samples.baseline is not None and samples.arm_estimates is None:
            self.arms = np.full((2, size), np.nan)
        # These notes remain only on the records that no method fills in.
        self.note = np.full(size, "there are no values", dtype=object)
        if samples.lacks_baseline is not None:
            self.note[samples.lacks_baseline] = "it has no baseline to be compared with"
        self.guaranteed = True
        self.contradictions: dict[int, str] = {}
        self.applied_theorems: list[AppliedTheorem] = []
        self.methods_used: list[
            tuple[str, str]
        ] = []  # each method's name and assumptions
        self._method_indices = np.zeros(size, dtype=int)  # each record's, in that list

    @cached_property
    def levels(self) -> RecordLevels:
        """Every record's level, which few runs need."""
        return RecordLevels.from_level(self._unequal or self.level, self.note.size)

    def level_of(self, record: int) -> Level:
        """The level of one record, which must have some part of eps."""
        return self.levels.at_fraction(self.levels.fractions[record])

    def fill(
        self, records: Array, method: Method[Data], name: str, limits: ConfidenceLimits
    ) -> None:
        """Store one method's results. Entry i of `limits` belongs to record records[i]."""
        self.estimate[records] = limits.estimate
        self.lower[records], self.upper[records] = limits.lower, limits.upper
        if limits.alpha is not None:
            self.alpha[records] = limits.alpha
        self.note[records] = None
        if limits.notes:
            self.note[records[list(limits.notes)]] = list(limits.notes.values())
        if self.arms is not None and limits.arm_estimates is not None:
            self.arms[:, records] = limits.arm_estimates
        self.contradictions |= {
            int(records[index]): cause for index, cause in limits.contradictions.items()
        }
        self.guaranteed = method.guaranteed
        self._method_indices[records] = len(self.methods_used)
        self.methods_used.append((name, method.assumes + self._samples.caveat))

    def add_note(self, record: int, note: str) -> None:
        """Append a note to any that the record already has."""
        self.note[record] = "; ".join(filter(None, [self.note[record], note]))

    def fields(self, gate: Gate) -> dict[str, Array]:
        """Return the arrays that `Intervals` takes, by field name.

        A limit on the side that was not asked for is hidden, though the verdict uses it. Limits
        with no guarantee go in `approx_lower` and `approx_upper`.
        """
        samples, size = self._samples, self.note.size
        names, assumes = object_array(self.methods_used).T
        # Shape (2, methods). The second row is for the records that have missing values.
        assumes_table = np.array([assumes, assumes + samples.missing_caveat])
        all_nan = np.broadcast_to(np.nan, size)
        lower = all_nan if self.level.side == "upper" else self.lower
        upper = all_nan if self.level.side == "lower" else self.upper
        fields = {
            "method": names[self._method_indices],
            "assumes": assumes_table[
                (samples.missing > 0).astype(int), self._method_indices
            ],
            "eps": np.full(size, self.level.total),
            "estimate": self.estimate,
            "lower": lower if self.guaranteed else all_nan,
            "upper": upper if self.guaranteed else all_nan,
            "approx_lower": all_nan if self.guaranteed else lower,
            "approx_upper": all_nan if self.guaranteed else upper,
            "note": self.note,
            "verdict": np.broadcast_to(np.array(None), size),
        }
        if gate:
            verdict = gate.verdicts(self.lower, self.upper)
            approx_n = np.where(verdict == "undecided", self.approx_n, np.nan)
            fields |= {"verdict": verdict, "approx_n": approx_n}
            if self.level.side != "both":
                is_lower = self.level.side == "lower"
                fields["opposite_limit"] = self.upper if is_lower else self.lower
        for name, value in self.quantity.parameters.items():
            if value is not None:
                fields[name] = np.full(size, value)
        if self.arms is not None:
            fields["value"], fields["baseline_value"] = self.arms
        for name in _FIELDS_FROM_SAMPLES:
            if (values := getattr(samples, name)) is not None:
                fields[name] = values
        return fields


def build_intervals(
    samples: LabelledSamples[Any], findings: list[ClaimResults], question: Question
) -> Intervals:
    """Join the results of every claim into one `Intervals`, with each sample's records together."""
    _refuse_contradictions(samples, findings, question.gate)
    first, *others = (finding.fields(question.gate) for finding in findings)
    fields: dict[str, Any] = first
    if others:  # interleave the findings, sample by sample
        fields = {
            name: np.column_stack([values, *(other[name] for other in others)]).ravel()
            for name, values in first.items()
        }
    if question.choice and question.choice.family == "catoni-mean":
        alphas = [finding.alpha for finding in findings]
        fields["alpha"] = np.column_stack(alphas).ravel()
    # --explain shows each theorem once, with the numbers of its first use.
    theorems_by_method: dict[str, AppliedTheorem] = {}
    for finding in findings:
        for applied in finding.applied_theorems:
            theorems_by_method.setdefault(applied.theorem.method, applied)
    values_scale = scale_of_values(question.assumptions, samples.assumptions)
    intervals = Intervals(
        side=findings[0].level.side,
        quantity=findings[0].quantity,
        values_subject=replace(
            samples.subject,
            values_scale=values_scale,
            possible_values=findings[0].quantity.possible_values(samples.assumptions),
        ),
        gate=question.gate,
        joint=question.divides_eps,
        workings=tuple(theorems_by_method.values()),
        notices=samples.notices,
        can_be_watched=question.can_be_watched(samples.sampling, samples.assumptions),
        **fields,
    )
    if findings[0].guaranteed:
        return intervals
    # With no guarantee, the report suggests --binary if the values look like zeros and ones.
    return replace(
        intervals, zero_one=(samples.variance_samples or samples).data.zero_one
    )


def _refuse_contradictions(
    samples: LabelledSamples[Data], findings: list[ClaimResults], gate: Gate
) -> None:
    """Raise an error for a sample that is impossible under the assumptions, unless a note will do.

    A note will do when there is no gate and there are other samples or methods, whose results
    are still worth having.
    """
    methods = {finding.methods_used[0] for finding in findings}
    is_only_result = samples.present.size == 1 and len(methods) == 1
    if not (is_only_result or gate):
        return
    for finding in findings:
        for record, cause in finding.contradictions.items():
            with_location = locate_message(
                samples.column[record], samples.group[record], cause
            )
            raise InputError(cause if is_only_result else with_location)
