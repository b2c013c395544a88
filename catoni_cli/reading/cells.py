"""How one cell spells a number, a name, or the lack of either."""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

MISSING = ("", "NA", "N/A", "NaN", "null", "None", "#N/A", "<NA>", ".", "\\N")
SPREADSHEET_ERROR = r"#(N/A|[A-Z][A-Z/0_]*[!?])"

_MISSING = {token.casefold() for token in MISSING} | {"-nan", "+nan"}
_DASHES = re.compile(r"[-\u2013\u2014]+|\*+")
_TRUTHS = {"true": 1.0, "false": 0.0}
_INFINITY = re.compile(r"[-+]?(inf|infinity|\u221e)", re.IGNORECASE)
_LOOKALIKES = str.maketrans(
    "\u2212\u00a0\u202f\u2009\u2019\uff0e\uff0c\uff0d", "-   '.,-"
)
_LONGEST_NUMBER = 400
_NUMBER = re.compile(
    r"""(?P<sign>[-+]?)
    (?:\ ?(?P<currency>[$£€¥])\ ?(?P<second_sign>[-+]?))?
    (?P<digits>[\d.,][\d.,'\ ]*?)
    (?P<exponent>[eE][-+]?\d+)?
    (?:(?<=\d)\ ?(?P<unit>[%$£€¥]|°?[^\W\d_](?:[^\W\d_]|/){0,15}))?""",
    re.VERBOSE,
)
_WITH_POINT = re.compile(
    r"(\d*|[1-9]\d{0,2}([, '])\d{3}(?:\2\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?"
)
_WITH_COMMA = re.compile(r"(\d*|[1-9]\d{0,2}([. '])\d{3}(?:\2\d{3})*)(?:,(\d*))?")
_GROUP_MARKS = str.maketrans("", "", ",. '")

# Any word after a number can be its unit, but only these tell data from a title.
FAMILIAR_UNIT = (
    r"[%$£€¥]|(?:n|u|µ|μ|m)?s(?:ecs?)?|mins?|h|B|[kKMGT]i?[Bb]|[kmc]?m|[km]?g|°[CF]"
    r"|(?:nano|micro|milli)?seconds?|minutes?|hours?|[kKMG]?(?:Hz|Wh?|bps)|USD|EUR|GBP|CHF|[a-zA-Zµ]+/[a-zA-Z]+"
)
_FAMILIAR_UNIT = re.compile(f"(?:{FAMILIAR_UNIT})?")


class Spelling(NamedTuple):
    """A cell's value under each decimal mark; None where it has none."""

    with_point: float | None
    with_comma: float | None
    unit: str = ""

    @property
    def readable(self) -> bool:
        return self.with_point is not None or self.with_comma is not None

    @property
    def mark(self) -> str | None:
        """The decimal mark, if the cell reads in one way only."""
        if (self.with_point is None) == (self.with_comma is None):
            return None
        return "." if self.with_comma is None else ","


_NO_NUMBER = Spelling(None, None)


@lru_cache(maxsize=4096)
def spelling(cell: str) -> Spelling:
    text = cell.translate(_LOOKALIKES).strip()
    if len(text) > _LONGEST_NUMBER:
        return _NO_NUMBER
    if (truth := _TRUTHS.get(text.casefold())) is not None:
        return Spelling(truth, truth)
    if _INFINITY.fullmatch(text):
        return Spelling(math.inf, math.inf)
    parts = None if text[:1].isalpha() else _NUMBER.fullmatch(text)
    if not parts or (parts["sign"] and parts["second_sign"]):
        return _NO_NUMBER
    sign = parts["sign"] or parts["second_sign"] or ""
    exponent = parts["exponent"] or ""

    def value(pattern: re.Pattern[str]) -> float | None:
        digits = pattern.fullmatch(parts["digits"])
        if not digits or not (digits[1] or digits[3]):
            return None
        whole = digits[1].translate(_GROUP_MARKS)
        return float(f"{sign}{whole}.{digits[3] or 0}{exponent}")

    point, comma = value(_WITH_POINT), value(_WITH_COMMA)
    # Dollars and pounds take a decimal point, and no exponent follows a thousands mark.
    pointed = parts["currency"] in ("$", "£") or (exponent and "." in parts["digits"])
    if pointed and point is not None and point != comma:
        comma = None
    return Spelling(point, comma, (parts["currency"] or "") + (parts["unit"] or ""))


def is_missing(cell: str) -> bool:
    cell = cell.strip()
    return cell.casefold() in _MISSING or _DASHES.fullmatch(cell) is not None


def are_truths(cells: Iterable[str]) -> bool:
    words = {cell.strip().casefold() for cell in cells if not is_missing(cell)}
    return bool(words) and words <= _TRUTHS.keys()


def is_digits(cell: str) -> bool:
    """Digits and at most one point: by far the commonest cell, and quick to tell."""
    return cell.replace(".", "", 1).isdecimal() and len(cell) <= _LONGEST_NUMBER


def is_number(cell: str) -> bool:
    """Whether the cell is evidently a number, and so no part of a title or a name."""
    if is_digits(cell):
        return True
    if cell[:1].isalpha() and cell[0] not in "tTfFiI":  # true, false, inf
        return False
    found = spelling(cell)
    return (
        found.readable
        and not cell.rstrip().endswith(",")
        and _FAMILIAR_UNIT.fullmatch(found.unit) is not None
    )


def is_word(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def has_decimal_comma(cell: str) -> bool:
    return "," in cell and is_number(cell) and spelling(cell).mark == ","


def name_key(name: str) -> str:
    """Names that have the same key are the same name."""
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()


def tidy_label(label: str) -> str:
    return unicodedata.normalize("NFC", label.strip()).replace("\r\n", "\n")
