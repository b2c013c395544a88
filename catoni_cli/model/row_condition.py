"""A condition that selects rows, such as `--where site=north`, before it meets any table.

The flags' parsers import this module, so it must not import NumPy, which would slow down --help.
"""

from typing import NamedTuple


class RowCondition(NamedTuple):
    """Keep the rows whose cell in `column` stands in `relation` to `text`."""

    column: str
    relation: str  # =, !=, <, <=, > or >=
    text: str  # the label or number that cells are compared with
    description: str = (
        ""  # how a sentence describes the condition, if not by the three above
    )
