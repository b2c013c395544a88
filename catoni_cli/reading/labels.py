"""Columns of labels: keeping rows by them, and numbering them."""

import numpy as np

from catoni_cli.errors import MAX_RECORDS, InputError
from catoni_cli.reading.cells import listed, quoted, tidy_label
from catoni_cli.reading.rows import Texts
from catoni_cli.reading.settings import Array, Condition

_LABELS_LISTED = 12


class Labels:
    """Gives each label of a column a code, in the order in which they first appear."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._codes: dict[str, int] = {}

    def codes(self, texts: Texts) -> Array:
        cells, _, indices = texts.distinct
        return np.array([self._code(str(cell)) for cell in cells], np.int32)[indices]

    def _code(self, cell: str) -> int:
        if (code := self._codes.get(cell)) is None:
            label = tidy_label(cell)
            code = self._codes[cell] = self._codes.setdefault(label, len(self.names))
            if code == len(self.names):
                self.names.append(label)
            if code >= MAX_RECORDS:
                raise InputError(
                    f"there are more than {MAX_RECORDS} labels, the limit; check the column"
                )
        return code


class Filter:
    """One --where. It remembers what it has seen, to say why nothing matched."""

    def __init__(self, condition: Condition, name: str) -> None:
        self.condition, self._name = condition, name
        self.matched = False
        self._seen: dict[str, None] = {}

    def keeps(self, texts: Texts) -> Array:
        cells, _, indices = texts.distinct
        labels = [tidy_label(str(cell)) for cell in cells]
        if len(self._seen) <= _LABELS_LISTED:
            self._seen |= dict.fromkeys(labels[: _LABELS_LISTED + 1])
        wanted = tidy_label(self.condition.text)
        matches = np.array([label == wanted for label in labels])
        self.matched |= bool(matches.any())
        kept: Array = (matches != self.condition.negated)[indices]
        return kept

    @property
    def unmatched(self) -> str:
        return (
            f"no row has {quoted(self.condition.text)} in column {quoted(self._name)}"
        )

    @property
    def choices(self) -> str:
        more = " and more" if len(self._seen) > _LABELS_LISTED else ""
        labels = listed(list(self._seen)[:_LABELS_LISTED])
        return f"column {quoted(self._name)} has {labels}{more}"
