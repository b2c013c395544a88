"""The roles that a table's columns can have, and the columns of one table by role.

A flag such as --by or --minus gives a column a role. `RowSteps` holds the columns as the user
named them, `TableColumns` says where one table has them, and a `RowChunk` holds their cells.
All three are indexed by `ColumnRole`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple


class ColumnRole(Enum):
    """What a column is used for. Each role has a flag, and a kind of cell that it is read as.

    Columns are looked up, and requested from a table, in the order in which they are listed here.
    """

    VALUE = "-c", "numbers"
    MATCHES = "--matches", "text"  # compared with another column as that one is read
    MINUS = "--minus", "numbers"
    PER = "--per", "numbers"  # the denominator of a ratio of totals
    PROXY = "--proxy", "numbers"  # a cheaper measure, for prediction-powered inference
    LABEL = "--label", "numbers"  # the truth beside a classifier's score, as 0 or 1
    COUNT = "--count", "numbers"  # how many values, or trials, a row stands for
    BY = "--by", "labels"
    STRATA = "--strata", "labels"
    CLASS = "", "labels"  # a classifier's prediction and truth, read again as labels
    CLUSTER = "--cluster", "labels"
    AVERAGE = "--average", "labels"
    PAIR = "--pair", "labels"

    def __init__(self, flag: str, kind: str) -> None:
        self.flag, self.kind = flag, kind

    # Roles are looked up hundreds of times in each run, and `Enum` hashes in slow Python code.
    __hash__ = object.__hash__


NUMBER_ROLES = tuple(role for role in ColumnRole if role.kind == "numbers")
LABEL_ROLES = tuple(role for role in ColumnRole if role.kind == "labels")
# The cells that a value is computed from.
OPERAND_ROLES = ColumnRole.VALUE, ColumnRole.MINUS
# A companion's cells are kept beside the values, row for row. A run has at most one.
COMPANION_ROLES = ColumnRole.PER, ColumnRole.PROXY, ColumnRole.LABEL
# The labels that split the rows into separate samples.
GROUP_ROLES = ColumnRole.BY, ColumnRole.STRATA
# The labels that say which rows are dependent. A run has at most one of these roles.
CLUSTER_ROLES = ColumnRole.CLUSTER, ColumnRole.AVERAGE, ColumnRole.PAIR


class TableColumn(NamedTuple):
    """A column that has been found in a table."""

    role: ColumnRole
    position: int  # from 0
    name: str  # what results call it; empty for an array that has no name


@dataclass(frozen=True)
class TableColumns:
    """The columns of one table that a run uses. A role that is not in use has no entry."""

    by_role: Mapping[ColumnRole, tuple[TableColumn, ...]]

    def having(self, *roles: ColumnRole) -> list[TableColumn]:
        """Return the columns that have any of these roles, in the order of the roles."""
        return [column for role in roles for column in self.by_role.get(role, ())]

    def with_only_value(self, column: TableColumn) -> "TableColumns":
        """Return the same columns, with this one in place of all the columns of values."""
        return TableColumns({**self.by_role, ColumnRole.VALUE: (column,)})

    def positions(self, *roles: ColumnRole) -> list[int]:
        return [column.position for column in self.having(*roles)]

    def names(self, *roles: ColumnRole) -> list[str]:
        return [column.name for column in self.having(*roles)]

    def name(self, *roles: ColumnRole) -> str | None:
        """Return one name for these roles' columns, such as `lang/site`; None if there are none."""
        names = self.names(*roles)
        return "/".join(names) if names else None
