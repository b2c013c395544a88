"""Rows as they stream through the analysis."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from catoni_cli.analysis.rows.steps import Steps
from catoni_cli.model.wording import quoted
from catoni_cli.numerics.arrays import Array, require

if TYPE_CHECKING:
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
    filters: Sequence["Filter"]
    sought: "Sought | None"  # by --equals
    column_names: Sequence[str]
    decimal_marks: str = "."

    def refuse_unmatched(self) -> None:
        """An --equals that fits no cell may be a slip, which would make every value 0."""
        sought = self.sought
        if sought is None or sought.spellings or self.steps.literal:
            return
        unmatched = f"no cell equals {quoted(sought.text)}"
        require(
            sought.text.strip().casefold() not in map(str.casefold, self.column_names),
            f"{unmatched}, which is a column's name; to compare with that column, use --matches",
        )
        require(
            not (self.steps.missing.gated and sought.may_be_misspelt),
            f"{unmatched}, so the gate rests on its spelling; choose from {sought.seen}, "
            "or pass --literal if it is right",
        )

    def closing_notices(self) -> list[str]:
        notices = list(self.notices)
        if self.sought and not self.sought.spellings:
            seen = f"; the first are {self.sought.seen}" if self.sought.others else ""
            notices.append(f"no cell equals {quoted(self.sought.text)}{seen}")
        return notices + [notice for one in self.filters for notice in one.notices]
