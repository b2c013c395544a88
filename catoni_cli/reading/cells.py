"""How one cell spells a number, or says that there is none."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache

from catoni_cli.errors import MAX_VALUE, InputError
from catoni_cli.reading.settings import Request, Settings

MISSING = ("", "NA", "N/A", "NaN", "null", "None", "#N/A", "<NA>", ".", "\\N")

_MISSING = {token.casefold() for token in MISSING} | {"-nan"}
_DASHES = re.compile(r"[-\u2013\u2014]+|\*+")
_WORDS = {
    "true": 1.0,
    "false": 0.0,
    "inf": math.inf,
    "infinity": math.inf,
    "\u221e": math.inf,
}
_LOOKALIKES = str.maketrans(
    "\u2212\u00a0\u202f\u2009\u2019\uff0e\uff0c\uff0d", "-   '.,-"
)
_NUMBER = re.compile(
    r"([-+]?)([$£€¥]?) ?([-+]?)([\d.,][\d.,' ]*?)([eE][-+]?\d+)? ?[%$£€¥]?"
)
_WITH_POINT = re.compile(
    r"(\d*|[1-9]\d{0,2}([, '])\d{3}(?:\2\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?"
)
_WITH_COMMA = re.compile(r"(\d*|[1-9]\d{0,2}([. '])\d{3}(?:\2\d{3})*)(?:,(\d+))?")
_GROUP_MARKS = str.maketrans("", "", ",. '")


def is_missing(cell: str) -> bool:
    cell = cell.strip()
    return cell.casefold() in _MISSING or _DASHES.fullmatch(cell) is not None


@lru_cache(maxsize=4096)
def readings(cell: str) -> tuple[float | None, float | None]:
    """The cell's value if the decimal mark is a point, and if it is a comma; None where it has none."""
    text = cell.translate(_LOOKALIKES).strip()
    if len(text) > 400:
        return None, None
    if (word := _WORDS.get(text.lstrip("+-").casefold())) is not None and (
        math.isinf(word) or text[0] not in "+-"
    ):
        return word, word
    if not (parts := _NUMBER.fullmatch(text)) or (parts[1] and parts[3]):
        return None, None

    def value(pattern: re.Pattern[str]) -> float | None:
        digits = pattern.fullmatch(parts[4])
        if not digits or not (digits[1] or digits[3]):
            return None
        return float(
            f"{parts[1] or parts[3]}{digits[1].translate(_GROUP_MARKS)}.{digits[3] or 0}{parts[5] or ''}"
        )

    point, comma = value(_WITH_POINT), value(_WITH_COMMA)
    # Dollars and pounds are written with a decimal point, and no exponent follows a thousands mark.
    if (
        point is not None
        and point != comma
        and (parts[2] in ("$", "£") or (parts[5] and "." in parts[4]))
    ):
        return point, None
    return point, comma


def is_number(cell: str) -> bool:
    return readings(cell) != (None, None)


def is_word(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of the first cell that reads in one way only."""
    for cell in cells:
        if "." in cell or "," in cell:
            point, comma = readings(cell)
            if (point is None) != (comma is None):
                return "." if comma is None else ","
    return None


def quoted(cell: str | float) -> str:
    text = str(cell).strip()
    return repr(text if len(text) <= 40 else text[:37] + "...")


class UndecidedMark(InputError):
    """A cell reads both ways. A later cell of its column may yet settle which."""


class NumberColumn:
    """Converts the cells of one column, which keeps to one decimal mark."""

    def __init__(
        self,
        name: str,
        settings: Settings,
        request: Request,
        *,
        trust_point: bool = True,
    ) -> None:
        self.name, self.request = name, request
        self.mark = settings.decimal
        self.low, self.high = max(request.low, -MAX_VALUE), min(request.high, MAX_VALUE)
        self.tokens = settings.na_tokens
        self.sentinels = [
            value for token in self.tokens if (value := readings(token)[0]) is not None
        ]
        self.respelled: tuple[str, float] | None = None  # an example, for the notice
        self._trust_point = (
            trust_point  # nothing in the file suggests that 1.234 has a thousands point
        )

    def settle(self, cells: list[str]) -> None:
        self.mark = self.mark or decimal_mark(cells)
        if (
            self.mark is None
            and self._trust_point
            and any("." in cell and is_number(cell) for cell in cells)
        ):
            self.mark = "."

    def value(self, cell: str | float) -> float:
        """The number, or NaN if it is missing. Errors leave it to the caller to say where."""
        value = self._parsed(cell) if isinstance(cell, str) else cell
        if self.low <= value <= self.high and value not in self.sentinels:
            return value
        if math.isnan(value) or value in self.sentinels:
            if self.request.missing_remedy:
                raise InputError(
                    f"{quoted(cell)} is a missing value; {self.request.missing_remedy}"
                )
            return math.nan
        if abs(value) > MAX_VALUE:
            raise InputError(
                f"{quoted(cell)} is infinite or above {MAX_VALUE:g}; fix it, or list it with --na"
            )
        limits = f"{self.request.low:.12g}:{self.request.high:.12g}"
        raise InputError(
            f"{quoted(cell)} is outside --range {limits}; fix the value or widen the range"
        )

    def _parsed(self, cell: str) -> float:
        if self.tokens and cell.strip().casefold() in self.tokens:
            return math.nan
        if (self.mark == "." and "_" not in cell) or cell.isdecimal():
            try:
                return float(cell)
            except ValueError:
                pass
        if is_missing(cell):
            return math.nan
        point, comma = readings(cell)
        if point is None and comma is None:
            raise InputError(
                f"{quoted(cell)} is not a number; fix it, or list it with --na if it means missing"
            )
        if self.mark is None and point != comma:
            raise UndecidedMark(
                f"{quoted(cell)} reads both ways; pass --decimal . or --decimal , to say which mark is the decimal one"
            )
        value = comma if self.mark == "," else point
        if value is None:
            raise InputError(
                f"{quoted(cell)} does not have this column's decimal mark, {self.mark!r}; fix it, or set --decimal"
            )
        if self.respelled is None and not re.fullmatch(
            r"[-+\d.eE]*" if self.mark != "," else r"[-+\d]*", cell.strip()
        ):
            self.respelled = (cell, value)
        return value
