"""What is known of one sample of zeros and ones."""

from typing import NamedTuple


class Counts(NamedTuple):
    """Of `n` values, `ones` are known to be 1, and `unknown` may each be 0 or 1."""

    n: int
    ones: int
    unknown: int = 0

    @property
    def most_ones(self) -> int:
        return self.ones + self.unknown
