"""Groups: their codes, their order, and which is compared with which."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.rows.missing import MissingRule
from catoni_cli.analysis.rows.stretch import Labelling, Stretch
from catoni_cli.errors import InputError
from catoni_cli.model.supported_ranges import MAX_GROUPS
from catoni_cli.model.wording import quote_list, quoted
from catoni_cli.numerics.arrays import Array, object_array, require
from catoni_cli.reading.values.labels import JointEncoder
from catoni_cli.reading.values.matching import MatchingRule

NO_BASELINE = -1

_NUMBER = re.compile("0*([0-9]+)")


class Groups:
    def __init__(self, labellings: tuple[Labelling, ...]) -> None:
        self._labellings, self._joint = labellings, JointEncoder(len(labellings))

    def codes(self, stretch: Stretch) -> Array | None:
        """None if the rows are all of one group."""
        codes = self._joint.encode(stretch.keys)
        require(
            codes is None or codes.max(initial=0) < MAX_GROUPS,
            f"there are more than {MAX_GROUPS:,} groups, the limit; check --by",
        )
        return codes

    def labels(self, codes: Array) -> list[list[str]]:
        """For each labelling, the labels of these groups."""
        keys = self._joint.decode(codes)
        return [names(key) for names, key in zip(self._labellings, keys, strict=False)]


def _joined(labels: list[list[str]], link: str) -> list[str]:
    if len(labels) == 1:
        return labels[0]
    return list(map(link.join, zip(*labels, strict=True)))


def group_names(labels: list[list[str]]) -> Array:
    return object_array(_joined(labels, " / ") if labels else [None])


def natural_order(labels: list[list[str]]) -> list[int]:
    """Day 2 comes before day 10."""

    def by_length(number: re.Match[str]) -> str:
        return f"\1{chr(len(number[1]))}{number[1]}"

    names = _joined(labels, "\0") if labels else [""]
    keys = [f"{_NUMBER.sub(by_length, name.casefold())}\0{name}" for name in names]
    return sorted(range(len(keys)), key=keys.__getitem__)


class Comparisons(NamedTuple):
    """Places among the groups, or among all the samples."""

    groups: Array
    baselines: Array
    idle: tuple[str, ...] = ()  # what only the baseline has
    skipped: tuple[str, ...] = ()  # groups that have no baseline

    @property
    def notices(self) -> tuple[str, ...]:
        told = {
            "only the baseline has": self.idle,
            "skipped, for want of a baseline,": self.skipped,
        }
        return tuple(f"{words} {quote_list(own)}" for words, own in told.items() if own)

    def all_matched(self, names: Array, missing: MissingRule) -> "Comparisons":
        """Under a gate, a group that has come or vanished must not pass unseen."""
        lacking = self.baselines == NO_BASELINE
        alone = tuple(names[self.groups[lacking]])
        if missing.asked != "skip":
            remedy = (
                "a gate does not skip it unasked: supply it, or pass --missing skip"
            )
            require(
                not self.idle,
                f"only the baseline has {quote_list(self.idle)}; {remedy}",
            )
            require(not alone, f"{quote_list(alone)} has no baseline; {remedy}")
        require(not lacking.all(), "no group has a baseline to be compared with")
        return Comparisons(
            self.groups[~lacking], self.baselines[~lacking], self.idle, alone
        )

    def in_each_column(self, columns: int, groups: int) -> "Comparisons":
        shifts = groups * np.arange(columns)[:, None]
        baselines = np.where(
            self.baselines == NO_BASELINE, NO_BASELINE, self.baselines + shifts
        )
        return self._replace(
            groups=(self.groups + shifts).ravel(), baselines=baselines.ravel()
        )

    def of_baselines(self, values: Array, absent: object) -> Array:
        lacking = self.baselines == NO_BASELINE
        return np.where(lacking, np.array(absent), values[self.baselines])


def baseline_label(labels: Iterable[str], versus: str, literal: bool) -> str:
    """The label that --versus matches; `versus` itself if none does."""
    distinct = dict.fromkeys(labels)
    if versus in distinct:
        return versus
    fitting = [
        label
        for label in distinct
        if MatchingRule(literal=literal).cells_match(label, versus)
    ]
    require(
        len(fitting) < 2,
        f"--versus {quoted(versus)} fits {quote_list(fitting)}; type one of them exactly",
    )
    return fitting[0] if fitting else versus


def comparisons_of(labels: list[list[str]], versus: str) -> Comparisons:
    """Each other group, with the one that differs from it only in having the baseline's label."""
    holders = [place for place, names in enumerate(labels) if versus in names]
    if not holders:
        choices = quote_list(
            list(dict.fromkeys(name for names in labels for name in names))
        )
        raise InputError(
            f"--versus {quoted(versus)} is no file or label here; choose from {choices}"
        )
    require(
        len(holders) == 1,
        f"--versus {quoted(versus)} is a label in two of the --by columns",
    )
    deciding = labels[holders[0]]
    others = [names for place, names in enumerate(labels) if place != holders[0]]
    rests = list(zip(*others, strict=True)) or [()] * len(deciding)
    baselines = {
        rests[group]: group for group, name in enumerate(deciding) if name == versus
    }
    groups = [group for group, name in enumerate(deciding) if name != versus]
    require(
        bool(groups),
        f"every row is in {quoted(versus)}, so nothing can be compared with it",
    )
    compared = {rests[group] for group in groups}
    idle = [" / ".join(rest) for rest in baselines if rest not in compared]
    return Comparisons(
        np.array(groups),
        np.array([baselines.get(rests[group], NO_BASELINE) for group in groups]),
        tuple(idle),
    )
