"""What the user says about a table, and what a command asks of it."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

MAX_ROW_BYTES = 16 << 20
MAX_COLUMNS = 100_000

Column: TypeAlias = NDArray[Any]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None means "work it out"."""

    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: int = 0
    skip_footer: int | None = None
    na: tuple[str, ...] = ()
    wanted: tuple[
        str, ...
    ] = ()  # the columns that the user named, which help to find the header
    several_columns: bool = (
        False  # the command needs more than one, so "0,1" is no decimal
    )
    strict: bool = (
        False  # under a gate, no row that might be a failed measurement is dropped
    )
    live: bool = False  # hand over rows as they arrive

    @property
    def na_tokens(self) -> set[str]:
        """As they are compared with a stripped, case-folded cell."""
        return {token.strip().casefold() for token in self.na}


@dataclass(frozen=True, kw_only=True)
class Request:
    numbers: tuple[int, ...]
    label: int | None = None
    low: float = -math.inf
    high: float = math.inf
    missing_remedy: str | None = (
        None  # if set, a missing cell is an error with this advice
    )

    @property
    def columns(self) -> tuple[int, ...]:
        """The numbers, then any label."""
        return self.numbers if self.label is None else (*self.numbers, self.label)


class Batch(NamedTuple):
    """Consecutive rows. A missing number is NaN; `codes` index the table's `labels`."""

    numbers: list[Column]
    codes: Column | None
