"""The fixed settings of a stream's confidence sequences, and their state between chunks.

An arm is one column of one group. With `--versus`, each arm that is not a baseline also has a
comparison: a confidence sequence for its mean minus its baseline's.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.chunks.transform import ValueTransform
from catoni_cli.analysis.watching.arms import ArmState
from catoni_cli.analysis.watching.pairing import UnpairedValues
from catoni_cli.analysis.watching.snapshots import SeriesKey
from catoni_cli.intervals.streams.advancing import StreamState
from catoni_cli.intervals.streams.rejection import VarianceEvidence
from catoni_cli.intervals.streams.rules import SequenceRules


class ComparisonState(NamedTuple):
    """Everything that is remembered about a comparison between chunks."""

    stream: (
        StreamState  # the state of the confidence sequence for the paired differences
    )
    unpaired: tuple[UnpairedValues, UnpairedValues]  # the group's, and the baseline's


@dataclass(frozen=True)
class MonitorState:
    """Every arm and comparison after some rows.

    It is replaced whole, so that Ctrl-C never leaves it half changed.
    """

    arms: Mapping[SeriesKey, ArmState] = field(default_factory=dict)
    comparisons: Mapping[SeriesKey, ComparisonState] = field(default_factory=dict)
    row_count: int = 0


@dataclass(frozen=True, kw_only=True)
class MonitorConfig:
    """The settings that all the arms and comparisons of a stream have in common."""

    arm_rules: SequenceRules
    comparison_rules: SequenceRules | None  # None without --versus
    fills_missing: bool  # whether a missing cell is filled, as opposed to skipped
    variance_check: VarianceEvidence | None  # set if a gate relies on a stated variance

    @staticmethod
    def from_question(question: Question, transform: ValueTransform) -> "MonitorConfig":
        """Choose the settings that answer a question about the transformed values."""
        thresholds = question.gate.thresholds
        arm_rules = SequenceRules.from_assumptions(transform.assumptions, thresholds)
        comparison_rules = None
        if question.versus is not None:
            # Only the differences get intervals; the arms are just checked for drift.
            arm_rules = arm_rules.for_drift_only()
            comparison_rules = SequenceRules.from_assumptions(
                transform.assumptions, thresholds, differences=True
            )
        variance = arm_rules.assumptions.variance
        return MonitorConfig(
            arm_rules=arm_rules,
            comparison_rules=comparison_rules,
            fills_missing=transform.missing_rule.fills,
            variance_check=(
                VarianceEvidence(variance) if variance and question.gate else None
            ),
        )

    @property
    def reported_rules(self) -> SequenceRules:
        """The rules of the sequences whose intervals are printed."""
        return self.comparison_rules or self.arm_rules

    def without_thresholds(self) -> "MonitorConfig":
        """Return settings that do not test the gate at every row, which is much quicker."""
        comparison_rules = self.comparison_rules
        return replace(
            self,
            arm_rules=replace(self.arm_rules, thresholds=()),
            comparison_rules=comparison_rules
            and replace(comparison_rules, thresholds=()),
        )
