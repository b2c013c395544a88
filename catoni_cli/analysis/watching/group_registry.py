"""Keep track of a stream's `--by` groups, which are not known until their rows arrive.

Groups are numbered from 0 in the order of their first rows. A stream with no `--by` has one
group, whose name is None.
"""

import numpy as np

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.chunks.row_source import RowChunk, RowSource
from catoni_cli.analysis.rows.grouping.groups import (
    NO_BASELINE,
    GroupCoder,
    GroupComparisons,
    baseline_label,
    group_names,
    match_baselines,
)
from catoni_cli.analysis.rows.roles import ColumnRole
from catoni_cli.model.level import Level
from catoni_cli.model.wording import quote_list
from catoni_cli.numerics.arrays import Array, require

MAX_SERIES = 100_000  # each column of each group takes from 3 KB to about 30 KB
NO_VALUES = "the stream ended with no values; check the step that made it"
_UNSEEN = -1  # in place of the group index of a code that no row has had


class GroupRegistry:
    """Gives each group an index, a failure probability and a `--versus` baseline.

    None of these changes once it is given, since earlier records depend on them.
    """

    def __init__(self, question: Question, source: RowSource) -> None:
        require(
            not (source.steps.has(ColumnRole.COUNT) or source.steps.has_clusters),
            "counts of values are not in arrival order, so a stream takes no count, cluster or pair",
        )
        self._versus = question.versus
        self._joint = question.joint
        self._column_count = len(source.value_names)
        self._literal = source.steps.literal
        self.requested_level = Level(question.eps[0], question.side_asked)
        self.max_groups = max(MAX_SERIES // self._column_count, 1)
        self.names: list[str | None] = []
        self._index_by_labels: dict[tuple[str, ...], int] = {}
        self._coder: GroupCoder | None = None
        self._index_by_code = np.zeros(0, dtype=int)  # for the codes of that coder
        # Each group's rank, from 1, among those that get records. A baseline has 0.
        self._ranks: list[int] = []
        self._last_rank = 0
        # An ordered set of the labels that --versus matches. A second one is an error.
        self._baseline_labels: dict[str, None] = {}
        self._baseline_by_group: dict[int, int] = {}

    def register_rows(self, chunk: RowChunk, groups: GroupCoder) -> Array:
        """Return the group index of each row, and register any groups that are new."""
        codes = groups.codes(chunk)
        if codes is None:
            self.names, self._ranks = [None], [1]
            return np.zeros(chunk.value_columns[0].size, dtype=int)
        # Decoding labels is slow, so it is done once for each code. A code has its meaning only
        # within one coder, and the library makes a coder for each batch.
        if groups is not self._coder:
            self._coder, self._index_by_code = groups, np.zeros(0, dtype=int)
        if (needed := codes.max(initial=0) + 1) > self._index_by_code.size:
            self._index_by_code = np.r_[self._index_by_code, np.full(needed, _UNSEEN)]
        unseen_codes = codes[self._index_by_code[codes] == _UNSEEN]
        if unseen_codes.size:
            self._register_codes(unseen_codes, groups)
        return np.asarray(self._index_by_code[codes])

    def _register_codes(self, codes: Array, groups: GroupCoder) -> None:
        """Find the group of each of these codes, adding new groups in the order that they occur."""
        first_rows = np.sort(np.unique(codes, return_index=True)[1])
        label_columns = groups.labels(codes[first_rows])
        labels_by_group = zip(*label_columns, strict=True)
        names = group_names(label_columns)
        count_before = len(self.names)
        self._index_by_code[codes[first_rows]] = [
            self._register_group(labels, name)
            for labels, name in zip(labels_by_group, names, strict=True)
        ]
        has_baseline_and_other = 0 < self._last_rank < len(self.names)
        if len(self.names) > count_before and has_baseline_and_other:
            self.match_baselines()

    def _register_group(self, labels: tuple[str, ...], name: str) -> int:
        """Return the index of the group with these labels, adding the group if it is new."""
        if labels not in self._index_by_labels:
            if self._has_baseline_label(labels):
                self._ranks.append(0)
            else:
                self._last_rank += 1
                self._ranks.append(self._last_rank)
            self.names.append(name)
            self._index_by_labels[labels] = len(self._index_by_labels)
        return self._index_by_labels[labels]

    def _has_baseline_label(self, labels: tuple[str, ...]) -> bool:
        """Return whether a new group is a baseline, and remember the label that matched.

        The first label that matches `--versus` is the baseline's. With `--versus 1`, a group
        "1.0" is the baseline, and a later group "1" is an error: it matches better, but the
        choice cannot be undone. After an exact match, inexact ones are ordinary groups.
        """
        if (versus := self._versus) is None:
            return False
        matching_label = baseline_label(labels, versus, self._literal)
        if matching_label in labels and versus not in self._baseline_labels:
            self._baseline_labels[matching_label] = None
            require(
                len(self._baseline_labels) == 1,
                f"--versus matches {quote_list(list(self._baseline_labels))}; "
                "type one exactly, with --literal",
            )
        return any(label in self._baseline_labels for label in labels)

    def require_within_limit(self) -> None:
        """Raise `InputError` if there are too many groups to keep in memory."""
        require(
            len(self.names) <= self.max_groups,
            f"watch follows at most {self.max_groups:,} groups here; "
            "check --by, or use mean for a finished sample",
        )

    def match_baselines(self) -> GroupComparisons | None:
        """Match the groups so far with their baselines; return None without `--versus`.

        It is an error if no baseline has arrived, or if nothing else has.
        """
        if self._versus is None:
            return None
        label_columns = [
            list(column) for column in zip(*self._index_by_labels, strict=True)
        ]
        label = next(iter(self._baseline_labels), self._versus)
        comparisons = match_baselines(label_columns, label)
        self._baseline_by_group = dict(
            zip(
                comparisons.groups.tolist(), comparisons.baselines.tolist(), strict=True
            )
        )
        return comparisons

    def is_baseline(self, group: int) -> bool:
        return not self._ranks[group]

    def baseline(self, group: int) -> int:
        """Return the index of this group's baseline, or `NO_BASELINE` if it has none yet."""
        return self._baseline_by_group.get(group, NO_BASELINE)

    def level(self, group: int) -> Level:
        """Return the failure probability for each column of this group.

        With `--joint`, a union bound splits eps equally among the columns, and gives the
        group of rank j the fraction 1/(j(j + 1)). These sum to at most 1, however many come.
        """
        if not self._joint:
            return self.requested_level
        level = self.requested_level.split_among(self._column_count)
        if self.names[group] is None or self.is_baseline(group):
            return level
        return level.split_in_sequence(self._ranks[group])
