"""How a number was reached."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from catoni_cli.numerics.arrays import Numbers

DERIVED = "derived for this project; the proof is in docs/theorems.md"


class Theorem(Protocol):
    """What --explain prints. `statement` is a template over a method's symbols."""

    @property
    def method(self) -> str: ...
    @property
    def idea(self) -> str: ...
    @property
    def statement(self) -> str: ...
    @property
    def source(self) -> str: ...


class Working(NamedTuple):
    """A theorem, with the numbers that it was applied to."""

    theorem: Theorem
    numbers: Mapping[str, Numbers]
