"""What the user says about a table, and what a command asks of it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from numpy.typing import NDArray

from catoni_cli.model.choices import Missing

if TYPE_CHECKING:
    from catoni_cli.reading.dropped_groups import DroppedGroups
    from catoni_cli.reading.filters import Filter
    from catoni_cli.reading.labels import Labels
    from catoni_cli.reading.matching import Sought

MAX_ROW_BYTES = 16 << 20
MAX_DOCUMENT_BYTES = 256 << 20
MAX_COLUMNS = 100_000

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True, kw_only=True, eq=False)
class Settings:
    """None means "work it out"."""

    delimiter: str | None = None
    decimal: str | None = None
    quote: Literal['"', "none"] | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: int = 0
    skip_footer: int | None = None
    na: tuple[str, ...] = ()
    wanted: tuple[str, ...] = ()  # the columns named, which help to find the header
    several_columns: bool = False  # more than one is needed, so "0,1" is no decimal
    takes_words: bool = False  # any word is a value, as under --equals
    equals: str | None = None  # a row that holds it is no part of the header
    literal: bool = False
    missing: Missing = "skip"
    gated: bool = False
    live: bool = False  # hand over rows as they arrive

    @property
    def cautious(self) -> bool:
        """Whether a line that might be a failed measurement must not be skipped."""
        return self.gated or self.missing != "skip"

    @cached_property
    def na_tokens(self) -> frozenset[str]:
        """As they are compared with a stripped, case-folded cell."""
        return frozenset(token.strip().casefold() for token in self.na)


class Unit:
    """That of all the values which are pooled or compared; None until one has come."""

    name: str | None = None
    # Under `--by unit`, each group has a unit of its own. These are the labels of that column.
    by_group: "Labels | None" = None


class NumberRule(NamedTuple):
    """A column to read as numbers."""

    column: int
    low: float = -math.inf
    high: float = math.inf
    missing_remedy: str | None = None  # if set, a missing cell is an error
    kind: Literal["any", "binary", "label", "count", "limit"] = "any"
    equals: "Sought | None" = None  # a cell is 1 if it matches this, and else 0
    matches: int | None = None  # or if it matches this column's
    unit: Unit | None = None  # shared with other columns or tables
    may_be_words: bool = False  # the command has --equals
    at_most: int | None = None  # the place of the rule whose cell no cell may exceed

    @property
    def text_columns(self) -> list[int]:
        if self.matches is not None:
            return [self.column, self.matches]
        return [self.column] if self.equals else []

    @property
    def is_measurement(self) -> bool:
        """Whether the numbers can have a unit, which 0/1 values and counts cannot."""
        return self.kind == "any" and not self.text_columns


class Condition(NamedTuple):
    column: int
    filter: "Filter"


class Request(NamedTuple):
    numbers: tuple[NumberRule, ...]
    labels: tuple[int, ...] = ()
    where: tuple[Condition, ...] = ()
    filled_labels: tuple[int, ...] = ()  # those of `labels` that must not be missing
    guessed: bool = False  # no number column was named, so no other may rival them
    # The first so many of `labels` name the groups and the strata. If `dropped_groups` is
    # given, it is told which of their rows `where` keeps.
    group_columns: int = 0
    dropped_groups: "DroppedGroups | None" = None

    @property
    def number_columns(self) -> list[int]:
        return [rule.column for rule in self.numbers]

    @property
    def text_columns(self) -> list[int]:
        return [
            *self.labels,
            *(column for column, one in self.where if one.needs_text),
            *(column for rule in self.numbers for column in rule.text_columns),
        ]


class Batch(NamedTuple):
    """Consecutive rows. A missing number is NaN; `codes` index the table's `labels`."""

    numbers: list[Array]
    codes: list[Array]
