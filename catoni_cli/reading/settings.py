"""What the user says about a table, and what a command asks of it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

from numpy.typing import NDArray

from catoni_cli.model.choices import Missing

MAX_ROW_BYTES = 16 << 20
MAX_DOCUMENT_BYTES = 256 << 20
MAX_COLUMNS = 100_000

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True, kw_only=True)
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


class NumberRule(NamedTuple):
    """A column to read as numbers."""

    column: int
    low: float = -math.inf
    high: float = math.inf
    missing_remedy: str | None = None  # if set, a missing cell is an error
    kind: Literal["any", "binary", "count"] = "any"
    equals: str | None = None  # a cell is 1 if it is this text or number, and else 0


class Condition(NamedTuple):
    """Keep the rows whose cell is this text, or with `negated`, the others."""

    column: int
    text: str
    negated: bool = False


class Request(NamedTuple):
    numbers: tuple[NumberRule, ...]
    labels: tuple[int, ...] = ()
    where: tuple[Condition, ...] = ()
    filled_labels: tuple[int, ...] = ()  # those of `labels` that must not be blank
    guessed: bool = False  # no number column was named, so no other may rival them

    @property
    def number_columns(self) -> list[int]:
        return [rule.column for rule in self.numbers]

    @property
    def text_columns(self) -> list[int]:
        return [*self.labels, *(condition.column for condition in self.where)]


class Batch(NamedTuple):
    """Consecutive rows. A missing number is NaN; `codes` index the table's `labels`."""

    numbers: list[Array]
    codes: list[Array]
