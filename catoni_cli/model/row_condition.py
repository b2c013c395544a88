"""A condition that selects rows, such as `--where site=north`, before it meets any table.

The flags' parsers import this module, so it must not import NumPy, which would slow down --help.
"""

import shlex
from typing import NamedTuple


class RowCondition(NamedTuple):
    """Keep the rows whose cell in `column` stands in `relation` to `text`."""

    column: str
    relation: str  # =, !=, <, <=, > or >=
    text: str  # the label or number that cells are compared with
    description: str = (
        ""  # how a sentence describes the condition, if not by the three above
    )

    @property
    def list_hint(self) -> str:
        """The advice to add if no cell matches a text that looks like a list, such as `a,b`."""
        values = [value.strip() for value in self.text.split(",")]
        if len(values) < 2 or not all(values):
            return ""
        conditions = (
            shlex.quote(f"{self.column}{self.relation}{value}") for value in values
        )
        return f"; for several values, repeat the flag: --where {' --where '.join(conditions)}"
