"""The one rule for whether two cells are the same.

It serves --where, --equals, --matches, --versus and --sizes. Words match whatever their
letter case and outer spaces. Numbers match by their exact value, so `1` is `1.0` and `true`,
while long ids that round to one float stay apart. See "Matching a cell" in docs/rows.md.
"""

import math
import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.reading.values.cells import is_missing, normalize_label, parse_number

_LEADING_ZERO = re.compile(r"[-+]?0\d")
_MAX_EXPONENT_LENGTH = 4  # characters, as in the -308 of 1e-308


@lru_cache(maxsize=4096)
def match_key(cell: str, mark: str = ".") -> Decimal | str:
    """Return the key that cells share if they match: an exact number, or a lower-case word.

    `mark` is the decimal mark to assume for a cell, such as `1,234`, that allows both.
    """
    text = normalize_label(cell).casefold()
    if text.isascii() and text.isdecimal() and text[0] != "0":  # the quick, common case
        return Decimal(text)
    number = parse_number(text)
    if number.unit == "%" and isinstance(key := match_key(text[:-1], mark), Decimal):
        return f"{key.normalize():f}%"  # so 100.0% is 100%, though neither is 100
    # 007 is a code that differs from 7, and $5 differs from 5, so both are words.
    if not number.readable or number.unit or _LEADING_ZERO.match(text):
        return text
    if text in ("true", "false"):
        return Decimal(text == "true")
    value = (
        number.with_point if (number.decimal_mark or mark) == "." else number.with_comma
    )
    mantissa, _, exponent = text.partition("e")
    # Hashes such as 12e999 and 0e12345 only look like numbers.
    if (
        value is None
        or not math.isfinite(value)
        or len(exponent) > _MAX_EXPONENT_LENGTH
    ):
        return text
    return _exact_value(mantissa, value)


def _exact_value(mantissa: str, value: float) -> Decimal:
    """Return a number exactly, from its text before any exponent and its value as a float.

    The float has lost the last digits of a long id, so the digits come from the text. The
    float gives the sign and the power of ten, however the text groups its digits.
    """
    digits = re.sub(r"\D", "", mantissa).lstrip("0") or "0"
    significand = Decimal(digits).copy_sign(Decimal(value))
    power = 0
    if value:
        power = round(Decimal(value).copy_abs().log10() - abs(significand).log10())
    return Decimal(f"{significand}e{power}")


def is_fraction(cell: str) -> bool:
    """Whether the cell is a number that is not whole, such as 3.10."""
    key = match_key(cell)
    return isinstance(key, Decimal) and key != key.to_integral_value()


def ambiguous_match_message(cell: object, other: object) -> str:
    """Return the error for cells, such as 1,000 and 1000, that match under one mark only."""
    return (
        f"{quoted(str(cell))} is {quoted(str(other))} only under one decimal mark; "
        "pass --decimal . or --decimal , to say which"
    )


class MatchingRule(NamedTuple):
    """How the cells of one table are compared, and which of them are missing values."""

    decimal_marks: str = "."  # the table's decimal mark, or ".," if it may be either
    literal: bool = False  # --literal: cells match only as they are typed
    na_tokens: frozenset[str] = frozenset()  # the texts of --na

    def key(self, cell: str, mark: str) -> Decimal | str:
        """Return the key that matching cells share, if `mark` is the decimal mark."""
        return normalize_label(cell) if self.literal else match_key(cell, mark)

    def cells_match(self, cell: str, other: str) -> bool:
        """Whether two cells match. It is an error if that depends on an unknown mark."""
        verdicts = {
            self.key(cell, mark) == self.key(other, mark) for mark in self.decimal_marks
        }
        if len(verdicts) > 1:
            raise InputError(ambiguous_match_message(cell, other))
        return verdicts.pop()

    def is_missing(self, cell: str) -> bool:
        """Whether the cell is empty, listed by --na, or (unless `literal`) a word like NA."""
        is_gap = not cell.strip() if self.literal else is_missing(cell)
        return is_gap or any(
            match_key(cell) == match_key(token) for token in self.na_tokens
        )
