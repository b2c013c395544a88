"""From rows to the confusion table: how often each class was taken for each."""

from dataclasses import dataclass
from decimal import Decimal
from typing import TypeAlias

import numpy as np

from catoni_cli.analysis.classifying import mistakes
from catoni_cli.analysis.classifying.order import Labelled, factors_of
from catoni_cli.analysis.rows.group import Groups, group_names, natural_order
from catoni_cli.analysis.rows.roles import ColumnRole
from catoni_cli.analysis.rows.stretch import Labelling, Source
from catoni_cli.analysis.rows.units import placed
from catoni_cli.errors import InputError
from catoni_cli.model.wording import counted, joined, listed, quoted
from catoni_cli.numerics.arrays import Array, require
from catoni_cli.reading.cells import tidy_label
from catoni_cli.reading.matching import Matching, is_fraction, key_of

Key: TypeAlias = Decimal | str  # labels that match have the same one

_MOST_LABELS = 100_000
_MOST_NAMED = 3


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
    respelled: list[list[str]]  # the spellings of each true word that has several
    merges_spellings: bool  # some class is spelled in several ways, in either column

    @property
    def caveat(self) -> str:
        named = [f"{listed(own, 3)} are one class" for own in self.respelled]
        if more := named[_MOST_NAMED:]:
            named[_MOST_NAMED:] = [f"likewise for {len(more)} more"]
        return f", where {joined(named)}" if named else ""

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
    return Matching(literal=source.steps.literal).key(label, source.decimal_marks[mark])


def confusion_of(source: Source) -> Confusion:
    require(
        len(source.value_names) == 1,
        "metrics are for one column of predictions; give one",
    )
    groups, parts = Groups(source.labellings[:-2]), []
    for stretch in source.stretches:
        *by, given, truth = stretch.keys
        require(
            max(given.max(), truth.max()) < _MOST_LABELS,
            f"there are more than {_MOST_LABELS:,} classes, the limit; {mistakes.USE_THRESHOLD}",
        )
        codes = groups.codes(stretch._replace(keys=tuple(by)))
        absent = np.isnan(stretch.columns[0] + stretch.cells[ColumnRole.LABEL][0])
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
    classes, literal = _Classes(source), source.steps.literal
    predictions = mistakes.sampled(given, source.labellings[-2])
    if not literal:
        mistakes.refuse_swapped(
            predictions, mistakes.sampled(truth, source.labellings[-1])
        )
    truth = classes.coded(truth, source.labellings[-1])
    true_classes, respelled = len(classes.names), classes.respelled()
    if not literal:
        strays = {
            one: share
            for one, share in predictions.items()
            if class_key(one, source) not in classes.codes
        }
        mistakes.refuse_scores(strays, true_classes)
        mistakes.refuse_totals(truth, classes.codes)
    table = Confusion(
        group=group,
        given=classes.coded(given, source.labellings[-2]),
        truth=truth,
        groups=group_names(labels)[order],
        missing=missing,
        classes=classes.codes,
        names=classes.names,
        true_classes=true_classes,
        respelled=respelled,
        merges_spellings=classes.merges_spellings(),
    )
    _require_like_labels(table)
    return table


class _Classes:
    """Labels that match are one class. The truth's are coded first."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.codes: dict[Key, int] = {}
        self._under_other_mark: dict[Key, int] = {}
        self.names: list[str] = []
        self._later_spellings: dict[int, list[str]] = {}

    def coded(self, rows: Array, labelling: Labelling) -> Array:
        """The class of each row."""
        used = np.flatnonzero(np.bincount(rows))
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
                self.names.append(label)
            else:
                self._later_spellings.setdefault(codes[at], []).append(label)
        return _recoded(rows, used, codes)

    def merges_spellings(self) -> bool:
        """Whether any two labels that were coded so far match without being the same text."""
        return any(
            tidy_label(spelling) != tidy_label(self.names[code])
            for code, spellings in self._later_spellings.items()
            for spelling in spellings
        )

    def respelled(self) -> list[list[str]]:
        """The words so far that have several spellings. Such a fraction is refused."""
        found = [[self.names[at], *own] for at, own in self._later_spellings.items()]
        for own in found:
            require(
                not is_fraction(own[0]),
                f"--label has {listed(own)}, which are one number but may be two "
                "versions; pass --literal to match as typed, or write them alike",
            )
        return [own for own in found if isinstance(key_of(own[0]), str)]


def _require_like_labels(table: Confusion) -> None:
    """A label that the other column could never hold would count as wrong, whatever the model did."""
    true, width = table.true_classes, len(table.names)
    if true in (1, width):
        return
    owners, codes = np.divmod(
        np.unique(table.group.astype(int) * width + table.given), width
    )
    kinds, strays = np.bincount(owners), np.bincount(owners, codes >= true)
    # In a small group, a stray can stand beside one class by chance.
    often = np.bincount(table.group, table.given >= true) >= (
        10 if kinds.size > 1 else 1
    )
    unlike = (kinds > 1) & ((strays == kinds) | (often & (kinds == 2) & (true == 2)))
    if unlike.any():
        at = unlike.argmax()
        given = [table.names[code] for code in codes[owners == at]]
        cause = (
            f"the predictions are {listed(given)}, but the truth is {listed(table.names[:true])}; "
            "write both with the same labels"
        )
        raise InputError(
            placed(None, table.groups[at], cause) if kinds.size > 1 else cause
        )


def _recoded(rows: Array, old: Array, new: Array) -> Array:
    table = np.zeros(int(old.max()) + 1, dtype=np.min_scalar_type(new.max()))
    table[old] = new
    return table.take(rows)
