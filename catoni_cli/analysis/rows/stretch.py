"""Rows as they stream through the analysis."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.steps import Steps
from catoni_cli.model.wording import quoted
from catoni_cli.numerics.arrays import Array

if TYPE_CHECKING:
    from catoni_cli.analysis.rows.history import ReadingHistory
    from catoni_cli.reading.filters import Filter
    from catoni_cli.reading.matching import Sought

Labelling: TypeAlias = Callable[[Array], list[str]]  # from codes to their labels


class Stretch(NamedTuple):
    """Consecutive rows, whose cells are checked numbers. A missing one is NaN."""

    columns: list[Array]
    minus: Array | None = None
    counts: Array | None = None
    keys: tuple[Array, ...] = ()  # codes, for each labelling
    units: Array | None = None  # codes of clusters or pairs
    companion: Array | None = None
    ends: Array | None = None  # two rows, where strata have ranges of their own

    def subset(self, rows: Array | slice) -> "Stretch":
        minus, counts, units, companion = (
            None if part is None else part[rows]
            for part in (self.minus, self.counts, self.units, self.companion)
        )
        columns = [cells[rows] for cells in self.columns]
        return Stretch(
            columns,
            minus,
            counts,
            tuple(key[rows] for key in self.keys),
            units,
            companion,
            None if self.ends is None else self.ends[:, rows],
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class Source:
    """Rows that are yet to be read. Labels and notices come to be known as they are."""

    stretches: Iterable[Stretch]
    steps: Steps  # with the table's own names for the columns; "" if one has none
    truths: bool  # the cells are True and False
    labellings: tuple[Labelling, ...]
    notices: list[str]
    question: Question  # with its numbers in the cells' unit, if those are percentages
    history: "ReadingHistory"
    decimal_marks: str = "."

    @property
    def filters(self) -> Sequence["Filter"]:
        return self.history.filters

    @property
    def sought(self) -> "Sought | None":
        return self.history.equals

    def refuse_unmatched(self) -> None:
        self.history.refuse_misses()

    def closing_notices(self) -> list[str]:
        notices = list(self.notices)
        if self.sought and not self.sought.spellings:
            seen = f"; the first are {self.sought.seen}" if self.sought.others else ""
            notices.append(f"no cell equals {quoted(self.sought.text)}{seen}")
        return notices + [notice for one in self.filters for notice in one.notices]
