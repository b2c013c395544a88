"""From rows to the confusion table: how often each class was taken for each."""

from dataclasses import dataclass
from decimal import Decimal
from typing import TypeAlias

import numpy as np

from catoni_cli.analysis.classifying.order import Labelled, factors_of
from catoni_cli.analysis.rows.group import Groups, group_names, natural_order
from catoni_cli.analysis.rows.stretch import Labelling, Source
from catoni_cli.errors import InputError
from catoni_cli.model.wording import counted, listed, quoted
from catoni_cli.numerics.arrays import Array, require
from catoni_cli.reading.cells import tidy_label
from catoni_cli.reading.matching import key_of

Key: TypeAlias = Decimal | str  # labels that match have the same one

_MOST_LABELS = 100_000
_USE_THRESHOLD = "to choose where to cut scores, use catoni threshold"
_SCORES = "the predictions look like scores, such as {}; " + _USE_THRESHOLD


@dataclass(frozen=True, kw_only=True)
class Confusion:
    """`group`, `given` and `truth` have a code for each row."""

    group: Array
    given: Array
    truth: Array
    groups: Array  # their names, in order
    missing: Array  # for each group
    classes: dict[Key, int]  # their codes, with the truth's first and in order
    names: list[str]  # of the classes
    true_classes: int

    @property
    def notices(self) -> list[str]:
        if not (strays := self.names[self.true_classes :]):
            return []
        wrong = int(np.count_nonzero(self.given >= self.true_classes))
        rows, never = counted(wrong, "prediction"), listed(strays, 3)
        return [f"counted {rows} as wrong, since the truth is never {never}"]

    def variance_factors(self, *, gated: bool) -> Array:
        order = np.argsort(self.group, kind="stable")
        cuts = np.cumsum(np.bincount(self.group, minlength=self.groups.size))[:-1]
        parts = self.given, self.truth, self.given == self.truth
        split = (np.split(part[order], cuts) for part in parts)
        return factors_of(list(map(Labelled, *split)), gated=gated)


def class_key(label: str, source: Source, mark: int = 0) -> Key:
    if source.steps.literal:
        return tidy_label(label)
    return key_of(label, source.decimal_marks[mark])


def confusion_of(source: Source) -> Confusion:
    require(
        len(source.steps.columns) == 1,
        "metrics are for one column of predictions; give one",
    )
    groups, parts = Groups(source.labellings[:-2]), []
    for stretch in source.stretches:
        *by, given, truth = stretch.keys
        require(
            max(given.max(), truth.max()) < _MOST_LABELS,
            f"there are more than {_MOST_LABELS:,} classes, the limit; {_USE_THRESHOLD}",
        )
        codes = groups.codes(stretch._replace(keys=tuple(by)))
        absent = np.isnan(stretch.columns[0] + stretch.companion)
        if codes is None:
            codes = np.zeros(absent.size, np.int8)
        parts.append((codes, given, truth, absent))
    group, given, truth, absent = map(np.concatenate, zip(*parts, strict=True))
    parts.clear()
    codes = np.flatnonzero(np.bincount(group))
    labels = groups.labels(codes)
    order = natural_order(labels)
    group = _recoded(group, codes[order], np.arange(codes.size))
    missing = np.bincount(group[absent], minlength=codes.size)
    if missing.any():
        group, given, truth = (one[~absent] for one in (group, given, truth))
    require(group.size > 0, "no row has both a prediction and a label")
    classes = _Classes(source)
    truth, true_codes = classes.coded(truth, source.labellings[-1])
    given, given_codes = classes.coded(given, source.labellings[-2])
    _require_comparable(
        *([classes.names[at] for at in own] for own in (given_codes, true_codes))
    )
    return Confusion(
        group=group,
        given=given,
        truth=truth,
        groups=group_names(labels)[order],
        missing=missing,
        classes=classes.codes,
        names=classes.names,
        true_classes=len(true_codes),
    )


class _Classes:
    """Labels that match are one class. The truth's are coded first."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.codes: dict[Key, int] = {}
        self._under_other_mark: dict[Key, int] = {}
        self.names: list[str] = []

    def coded(self, rows: Array, labelling: Labelling) -> tuple[Array, list[int]]:
        """The class of each row, and those that occur."""
        used, predicted = np.flatnonzero(np.bincount(rows)), bool(self.names)
        spelled, codes = labelling(used), np.empty_like(used)
        for at in natural_order([spelled]):
            label, new = spelled[at], len(self.names)
            codes[at] = self.codes.setdefault(class_key(label, self._source), new)
            if codes[at] != self._under_other_mark.setdefault(
                class_key(label, self._source, -1), new
            ):
                raise InputError(
                    f"the class of {quoted(label)} depends on the decimal mark; pass --decimal . or --decimal ,"
                )
            if codes[at] == new:
                if predicted and _is_fraction(label):
                    raise InputError(_SCORES.format(quoted(label)))
                self.names.append(label)
        return _recoded(rows, used, codes), np.unique(codes).tolist()


def _recoded(rows: Array, old: Array, new: Array) -> Array:
    table = np.zeros(int(old.max()) + 1, dtype=np.min_scalar_type(new.max()))
    table[old] = new
    return table.take(rows)


def _is_fraction(label: str) -> bool:
    key = key_of(label)
    return isinstance(key, Decimal) and key != key.to_integral_value()


def _require_comparable(given: list[str], truth: list[str]) -> None:
    """A label that the other column could never hold would count as wrong, whatever the model did."""
    strays = sorted({*given} - {*truth})
    if len(strays) > max(len(truth), 2) and all(
        isinstance(key_of(one), Decimal) for one in strays
    ):
        raise InputError(_SCORES.format(quoted(strays[0])))
    require(
        any(map(_is_fraction, given)) or not any(map(_is_fraction, truth)),
        f"--label looks like scores; swap the columns, and {_USE_THRESHOLD}",
    )
    if strays and len(truth) > 1 and len(given) > 1:
        require(
            len(strays) < len(given) and not len(given) == len(truth) == 2,
            f"the predictions are {listed(given)}, but the truth is {listed(truth)}; "
            "write both with the same labels",
        )
