"""A condition on rows, as it was typed. Help reads it, so this stays free of NumPy."""

from typing import NamedTuple


class Where(NamedTuple):
    column: str
    relation: str  # =, !=, <, <=, > or >=
    text: str
    words: str = ""  # where those three would not say it well
