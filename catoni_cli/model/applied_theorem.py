"""What --explain prints: the theorem behind a result, and the numbers that were put into it."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from catoni_cli.numerics.arrays import Numbers

# The `source` of a theorem that is not taken from the literature.
DERIVED_HERE = "derived for this project; the proof is in docs/theorems.md"


class Theorem(Protocol):
    """The description that every method and inequality gives of itself."""

    @property
    def method(self) -> str:
        """Its name in the output, such as "gaffke"."""

    @property
    def idea(self) -> str:
        """Why it works, in plain words."""

    @property
    def statement(self) -> str:
        """Its formula, as a template with fields such as {n} for the numbers."""

    @property
    def source(self) -> str:
        """Where it is proved."""


class AppliedTheorem(NamedTuple):
    """A theorem, with the numbers that it was applied to."""

    theorem: Theorem
    numbers: Mapping[str, Numbers]  # by the name of their field in the statement
