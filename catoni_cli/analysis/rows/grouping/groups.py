"""The groups that several files or --by make: their codes, their order, and their baselines.

Throughout, `labels` has a list for each column of labels, with an entry for each group. So
`--by arm --by site` might give [["new", "old"], ["Oslo", "Oslo"]].
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.rows.chunks.row_source import LabelDecoder, RowChunk
from catoni_cli.analysis.rows.missing import MissingRule
from catoni_cli.errors import InputError
from catoni_cli.model.group_name import name_groups
from catoni_cli.model.supported_ranges import MAX_GROUPS
from catoni_cli.model.wording import quote_list, quoted
from catoni_cli.numerics.arrays import Array, object_array, require
from catoni_cli.reading.values.labels import JointEncoder
from catoni_cli.reading.values.matching import MatchingRule

NO_BASELINE = -1

_NUMBER = re.compile("0*([0-9]+)")


class GroupCoder:
    """Gives one integer code to each combination of labels, and turns it back into labels."""

    def __init__(self, decoders: tuple[LabelDecoder, ...]) -> None:
        self._decoders, self._joint_codes = decoders, JointEncoder(len(decoders))

    def codes(self, chunk: RowChunk) -> Array | None:
        """Return the code of each row's group, or None if the rows are not split into groups."""
        codes = self._joint_codes.encode(chunk.label_codes)
        require(
            codes is None or codes.max(initial=0) < MAX_GROUPS,
            f"there are more than {MAX_GROUPS:,} groups, the limit; check --by",
        )
        return codes

    def labels(self, codes: Array) -> list[list[str]]:
        """Return, for each column of labels, the labels of the groups with these codes."""
        keys = self._joint_codes.decode(codes)
        return [decode(key) for decode, key in zip(self._decoders, keys, strict=False)]


def _join_labels(labels: list[list[str]], separator: str) -> list[str]:
    """Return one string for each group, with its labels joined by the separator."""
    if len(labels) == 1:
        return labels[0]
    return list(map(separator.join, zip(*labels, strict=True)))


def group_names(labels: list[list[str]]) -> Array:
    """Return each group's name, such as `new / Oslo`; or a lone None if there are no groups."""
    return object_array(name_groups(labels) if labels else [None])


def natural_order(labels: list[list[str]]) -> list[int]:
    """Return the groups' indices sorted by name, ignoring case, with `day 2` before `day 10`."""

    def by_length(number: re.Match[str]) -> str:
        # With its length in front, a shorter number sorts before a longer one.
        return f"\1{chr(len(number[1]))}{number[1]}"

    names = _join_labels(labels, "\0") if labels else [""]
    keys = [f"{_NUMBER.sub(by_length, name.casefold())}\0{name}" for name in names]
    return sorted(range(len(keys)), key=keys.__getitem__)


class GroupComparisons(NamedTuple):
    """Which group is compared with which baseline, as indices of groups or of samples."""

    groups: Array
    baselines: Array  # NO_BASELINE for a group that has none
    only_in_baseline: tuple[
        str, ...
    ] = ()  # labels in other columns that only the baseline has
    skipped: tuple[str, ...] = ()  # groups that have no baseline

    @property
    def notices(self) -> tuple[str, ...]:
        names_by_wording = {
            "only the baseline has": self.only_in_baseline,
            "skipped, with no baseline to compare with,": self.skipped,
        }
        return tuple(
            f"{words} {quote_list(names)}"
            for words, names in names_by_wording.items()
            if names
        )

    def require_baselines(
        self, names: Array, missing: MissingRule
    ) -> "GroupComparisons":
        """Return the comparisons that have a baseline, for a gate.

        A group that has appeared or vanished must not pass unseen, so either is an error unless
        --missing skip was given.
        """
        lacking = self.baselines == NO_BASELINE
        without_baseline = tuple(names[self.groups[lacking]])
        if missing.requested != "skip":
            remedy = "a gate does not skip a group unless asked to: supply it, or pass --missing skip"
            require(
                not self.only_in_baseline,
                f"only the baseline has {quote_list(self.only_in_baseline)}; {remedy}",
            )
            require(
                not without_baseline,
                f"{quote_list(without_baseline)} has no baseline; {remedy}",
            )
        require(not lacking.all(), "no group has a baseline to be compared with")
        return GroupComparisons(
            self.groups[~lacking],
            self.baselines[~lacking],
            self.only_in_baseline,
            without_baseline,
        )

    def repeat_for_columns(self, columns: int, groups: int) -> "GroupComparisons":
        """Repeat the comparisons for each column, as indices among all the columns' samples."""
        shifts = groups * np.arange(columns)[:, None]
        baselines = np.where(
            self.baselines == NO_BASELINE, NO_BASELINE, self.baselines + shifts
        )
        return self._replace(
            groups=(self.groups + shifts).ravel(), baselines=baselines.ravel()
        )

    def baseline_values(self, values: Array, absent: object) -> Array:
        """Return the element of `values` for each baseline, or `absent` where there is none."""
        lacking = self.baselines == NO_BASELINE
        return np.where(lacking, np.array(absent), values[self.baselines])


def baseline_label(labels: Iterable[str], versus: str, literal: bool) -> str:
    """Return the label that --versus matches, or `versus` itself if none does."""
    distinct = dict.fromkeys(labels)
    if versus in distinct:
        return versus
    matching = [
        label
        for label in distinct
        if MatchingRule(literal=literal).cells_match(label, versus)
    ]
    require(
        len(matching) < 2,
        f"--versus {quoted(versus)} matches {quote_list(matching)}; type one of them exactly",
    )
    return matching[0] if matching else versus


def _unknown_baseline(labels: list[list[str]], versus: str) -> InputError:
    """Return the error for a --versus that is no label, with the spellings that would work.

    The text may have been copied from one of our tables. Those join a group's labels, as in
    "old / Oslo", shorten long labels to the parts that differ, as in "small, 32", and print
    an empty label as "(blank)".
    """
    choices = list(dict.fromkeys(label for column in labels for label in column))
    parts = list(filter(None, re.split(" / |, ", versus)))
    parts_held = [
        sum(part in (label or "(blank)") for part in parts) for label in choices
    ]
    cause = f"--versus {quoted(versus)} is not a file or a label here"
    if most := max(parts_held, default=0):
        closest = [
            label
            for label, held in zip(choices, parts_held, strict=True)
            if held == most
        ]
        return InputError(
            f"{cause}; give one label in full, from {quote_list(closest)}"
        )
    return InputError(f"{cause}; choose from {quote_list(choices)}")


def match_baselines(
    labels: list[list[str]], versus: str, first_column: int = 0
) -> GroupComparisons:
    """Pair each group with its baseline, which has the label `versus` and is otherwise alike.

    With `--by arm --by site --versus old`, `new / Oslo` is compared with `old / Oslo`.
    The label is looked for in the columns from `first_column` on.
    """
    baseline_columns = [
        index for index in range(first_column, len(labels)) if versus in labels[index]
    ]
    if not baseline_columns:
        raise _unknown_baseline(labels, versus)
    require(
        len(baseline_columns) == 1,
        f"--versus {quoted(versus)} is a label in two of the --by columns",
    )
    compared_labels = labels[baseline_columns[0]]
    other_columns = [
        names for index, names in enumerate(labels) if index != baseline_columns[0]
    ]
    other_labels = list(zip(*other_columns, strict=True)) or [()] * len(compared_labels)
    baselines = {
        other_labels[group]: group
        for group, name in enumerate(compared_labels)
        if name == versus
    }
    groups = [group for group, name in enumerate(compared_labels) if name != versus]
    require(
        bool(groups),
        f"every row is in {quoted(versus)}, so nothing can be compared with it",
    )
    compared = {other_labels[group] for group in groups}
    only_in_baseline = [
        " / ".join(shared_labels)
        for shared_labels in baselines
        if shared_labels not in compared
    ]
    return GroupComparisons(
        np.array(groups),
        np.array([baselines.get(other_labels[group], NO_BASELINE) for group in groups]),
        tuple(only_in_baseline),
    )
