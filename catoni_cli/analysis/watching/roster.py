"""The groups of a stream, in the order of their first rows."""

import numpy as np

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.group import (
    NO_BASELINE,
    Comparisons,
    Groups,
    baseline_label,
    comparisons_of,
    group_names,
)
from catoni_cli.analysis.rows.roles import ColumnRole
from catoni_cli.analysis.rows.stretch import Source, Stretch
from catoni_cli.model.level import Level
from catoni_cli.model.wording import listed
from catoni_cli.numerics.arrays import Array, require

MAX_SERIES = 100_000  # each takes from 3 KB to about 30 KB
NO_VALUES = "the stream ended with no values; check the step that made it"


class Roster:
    """A group's place, share of eps and baseline never change once it has them."""

    def __init__(self, question: Question, source: Source) -> None:
        require(
            not (source.steps.has(ColumnRole.COUNT) or source.steps.has_clusters),
            "tallies are not in arrival order, so a stream takes no count, cluster or pair",
        )
        self._versus, self._joint = question.versus, question.joint
        self._columns, self._literal = len(source.value_names), source.steps.literal
        self._fitting: dict[str, None] = {}  # the labels that --versus matches
        self.asked = Level(question.eps[0], question.side_asked)
        self.most_groups = max(MAX_SERIES // self._columns, 1)
        self.names: list[str | None] = []
        self._places: dict[tuple[str, ...], int] = {}
        self._turns: list[int] = []  # among those that get records; 0 for a baseline
        self._last_turn = 0
        self._baselines: dict[int, int] = {}

    def places(self, stretch: Stretch, groups: Groups) -> Array:
        """The place of each row's group."""
        codes = groups.codes(stretch)
        if codes is None:
            self.names, self._turns = [None], [1]
            return np.zeros(stretch.columns[0].size, dtype=int)
        distinct, firsts, index = np.unique(
            codes, return_index=True, return_inverse=True
        )
        order, places = firsts.argsort(), np.empty(distinct.size, dtype=int)
        labels, count = groups.labels(distinct[order]), len(self.names)
        named = zip(zip(*labels, strict=True), group_names(labels), strict=True)
        places[order] = [self._place(own, name) for own, name in named]
        if len(self.names) > count and 0 < self._last_turn < len(self.names):
            self.match()
        return places[index]

    def _place(self, labels: tuple[str, ...], name: str) -> int:
        if labels not in self._places:
            is_baseline = self._baseline_among(labels)
            self._last_turn += not is_baseline
            self._turns.append(0 if is_baseline else self._last_turn)
            self.names.append(name)
            self._places[labels] = len(self._places)
        return self._places[labels]

    def _baseline_among(self, labels: tuple[str, ...]) -> bool:
        """The first label that fits is the baseline's, and a better one cannot follow."""
        if (typed := self._versus) is None:
            return False
        own = baseline_label(labels, typed, self._literal)
        if own in labels and typed not in self._fitting:
            self._fitting[own] = None
            require(
                len(self._fitting) == 1,
                f"--versus fits {listed(list(self._fitting))}; type one exactly, with --literal",
            )
        return any(label in self._fitting for label in labels)

    def require_few(self) -> None:
        require(
            len(self.names) <= self.most_groups,
            f"watch follows at most {self.most_groups:,} groups here; "
            "check --by, or use mean for a finished sample",
        )

    def match(self) -> Comparisons | None:
        """Find the baselines. It is an error if none has come, or nothing else has."""
        if self._versus is None:
            return None
        labels = [list(names) for names in zip(*self._places, strict=True)]
        found = comparisons_of(labels, next(iter(self._fitting), self._versus))
        pairs = zip(found.groups.tolist(), found.baselines.tolist(), strict=True)
        self._baselines = dict(pairs)
        return found

    def is_baseline(self, group: int) -> bool:
        return not self._turns[group]

    def baseline(self, group: int) -> int:
        return self._baselines.get(group, NO_BASELINE)

    def level(self, group: int) -> Level:
        if not self._joint:
            return self.asked
        level = self.asked.shared(self._columns)
        if self.names[group] is None or self.is_baseline(group):
            return level
        return level.shared_in_turn(self._turns[group])
