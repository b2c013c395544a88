"""From the text of a flag to its value. The caller adds the flag's name to any error."""

import codecs
import math
import os
import re
from collections.abc import Callable
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from catoni_cli.errors import InputError
from catoni_cli.model.limits import MAX_EPS, MAX_N, MAX_SCALE, MIN_EPS
from catoni_cli.model.percentage import Percentage
from catoni_cli.model.where import Where
from catoni_cli.numerics.typed import remember

if TYPE_CHECKING:
    from catoni_cli.cli.grids import Grid

_NUMBER = re.compile(r"[-+]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][-+]?\d{1,4})?", re.ASCII)
_SIZES = "the size of a number must be between 1e-300 and 1e300"


def _decimal(text: str, *, percent: bool = False) -> Decimal:
    """A number, a power such as 2^-40, or a quotient of those. Its spelling is kept for people."""
    text = text.strip().replace("\u2212", "-").replace("**", "^")
    if "%" in text and not percent:
        raise InputError(
            "% is not taken here; write the number in the data's own units"
        )
    first, *divisors = (part.strip() for part in text.split("/"))
    if len(divisors) > 9 or any(one.endswith("%") for one in divisors):
        raise InputError("write a quotient such as 1/6 or 5%/20")
    value = _power(first[:-1].strip()) / 100 if first.endswith("%") else _power(first)
    for divisor in map(_power, divisors):
        if divisor <= 0:
            raise InputError("the divisor must be above 0")
        value /= divisor
    remember(float(value), text)
    return value


def _power(text: str) -> Decimal:
    if "^" not in text:
        return _plain(text)
    base, exponent = (_plain(part.strip()) for part in text.split("^", 1))
    if not base or abs(exponent * abs(base).log10()) > 10_000:
        raise InputError(_SIZES)
    return (abs(base) ** exponent).copy_sign(base)  # -2^2 is -4


def _plain(text: str) -> Decimal:
    if _NUMBER.fullmatch(text):
        return Decimal(text)
    if re.fullmatch(r"-?(0,\d+|\d+,\d{1,2}|\d{1,3}(,\d{3})+(\.\d+)?)", text):
        raise InputError("give one number, with a decimal point and no thousands mark")
    if "," in text or ".." in text:
        raise InputError("this takes one number, not a list or a range")
    raise InputError(f"{text!r} is not a finite number, such as 0.05, 1e6, 2^20 or 1/6")


def _float(exact: Decimal) -> float:
    if exact and not 1e-300 <= abs(float(exact)) <= 1e300:
        raise InputError(_SIZES)
    return float(exact)


def number(text: str, *, percent: bool = False) -> float:
    return _float(_decimal(text, percent=percent))


def maybe_share(text: str) -> float:
    """Its command must call `require_share`."""
    return number(text, percent=True)


def number_or_percentage(text: str) -> float:
    """A number that is compared with the data, where only they can say what a % sign means."""
    exact = _decimal(text, percent=True)
    value = _float(exact)
    return Percentage.from_fraction(exact) if "%" in text else value


def require_share(flag: str, value: "Grid | Threshold | None", holds: bool) -> None:
    if value and value.percent and not holds:
        raise InputError(
            f"{flag}: % is for a share, as with --binary, --range 0:1 or --relative; "
            "write the number in the data's own units (5% is 0.05 if they are fractions)"
        )


class Threshold(NamedTuple):
    value: float
    percent: bool


def threshold(text: str) -> Threshold:
    return Threshold(number_or_percentage(text), "%" in text)


def share(text: str) -> float:
    value = _decimal(text, percent=True)
    if not 0 <= value <= 1:
        raise InputError("it must be between 0 and 1, such as 0.8 or 80%")
    return _float(value)


def size(
    *, zero: bool = False, power: int = 1, percent: bool = False
) -> Callable[[str], float]:
    def parse(text: str) -> float:
        value, limit = number(text, percent=percent), MAX_SCALE**power
        if not (0.99 / limit <= value <= 1.01 * limit or (zero and value == 0)):
            least = "0, or " if zero else ""
            raise InputError(
                f"it must be {least}a positive number between {1 / limit:g} and {limit:g}"
            )
        return value

    return parse


def whole(least: int = 1) -> Callable[[str], int]:
    def parse(text: str) -> int:
        value = _decimal(text)
        if not least <= value <= MAX_N or value != value.to_integral_value():
            raise InputError(f"it must be a whole number from {least} to 1e15")
        return int(value)

    return parse


def count(text: str) -> float:
    """A whole number that may be astronomical."""
    value = size()(text)
    if value < 1 or value % 1:
        raise InputError("it must be a whole number, at least 1")
    return value


def failure_probability(text: str) -> float:
    return _checked_eps(float(_decimal(text, percent=True)))


def _checked_eps(value: float) -> float:
    if value > MAX_EPS:
        raise InputError(
            "eps is the failure probability, at most 0.5: for 95% write --confidence 95% "
            "or --eps 0.05, and for a half-width, where there is one, use --deviation"
        )
    if value < MIN_EPS:
        raise InputError("the failure probability must be between 1e-300 and 0.5")
    return value


def confidence(text: str) -> float:
    if rest := re.fullmatch(r"\s*1\s*-(.+)", text):
        return failure_probability(rest[1])
    value = _decimal(text, percent=True)
    if not 0.5 <= value < 1:
        raise InputError(
            "a confidence is at least 0.5 and below 1, such as 0.95 or 95%; "
            "a failure probability goes in --eps"
        )
    return _checked_eps(float(1 - value))


class TwoNumbers(NamedTuple):
    first: float
    second: float


def _two(text: str, example: str) -> list[str]:
    parts = text.split(":" if ":" in text else ",")
    if len(parts) != 2:
        raise InputError(f"write two numbers, such as {example}")
    return parts


def pair(example: str) -> Callable[[str], TwoNumbers]:
    return lambda text: TwoNumbers(*map(number, _two(text, example)))


def split(text: str) -> TwoNumbers:
    return TwoNumbers(
        *(number(part, percent=text.count("%") == 2) for part in _two(text, "90:10"))
    )


def _with_percent_sign(endpoint: float) -> float:
    """A bare endpoint of size at most 1 stays bare, since it may be a fraction."""
    if isinstance(endpoint, Percentage) or not 1 < abs(endpoint) < math.inf:
        return endpoint
    return Percentage.from_fraction(Decimal(repr(endpoint)) / 100)


def value_range(text: str) -> TwoNumbers:
    def end(part: str) -> float:
        infinite = re.fullmatch(
            r"\s*[-+]?inf(inity)?\s*", part, re.IGNORECASE | re.ASCII
        )
        return float(part) if infinite else number_or_percentage(part)

    low, high = map(end, _two(text, "0:1 or 0:inf"))
    if "%" in text:  # in 5:90%, the sign is for both endpoints
        low, high = map(_with_percent_sign, (low, high))
    if not low < high:
        raise InputError("the low end must be below the high end")
    if math.isinf(low) and math.isinf(high):
        raise InputError("a range needs at least one finite end")
    return TwoNumbers(low, high)


class Numbers(NamedTuple):
    values: tuple[float, ...]


def weights(text: str) -> Numbers:
    return Numbers(tuple(map(maybe_share, text.split(","))))


def quantiles(text: str) -> Numbers:
    def quantile(part: str) -> float:
        part = part.strip().lower()
        ranked = part.startswith("p")
        value = _plain(part[1:]) / 100 if ranked else _decimal(part, percent=True)
        if not 0 < value < 1:
            raise InputError(
                "a quantile is between 0 and 1; for a percentile write 0.99, 99% or p99"
            )
        return float(value)

    return Numbers(tuple(dict.fromkeys(map(quantile, text.split(",")))))


class NamedLaw(NamedTuple):
    name: str
    in_order: tuple[float, ...]
    by_name: dict[str, float]


def law(text: str) -> NamedLaw:
    law_name, _, rest = text.partition(":")
    parts = [part.partition("=") for part in rest.split(",") if part.strip()]
    law_name = law_name.strip().lower()
    chance = {"bernoulli": 0, "geometric": 0, "binomial": 1}.get(law_name)  # p's place
    in_order = [
        number(key, percent=place == chance)
        for place, (key, equals, _) in enumerate(parts)
        if not equals
    ]
    named = [(key.strip().lower(), value) for key, equals, value in parts if equals]
    by_name = {key: number(value, percent=key == "p") for key, value in named}
    names_first = any(equals for _, equals, _ in parts[: len(in_order)])
    if len(in_order) + len(by_name) < len(parts) or names_first:
        raise InputError(
            "give each parameter once, as in normal:0,2 or normal:mean=0,sigma=2"
        )
    return NamedLaw(law_name, tuple(in_order), by_name)


def name(text: str) -> str:
    """Under an ASCII locale, a name typed in UTF-8 arrives as escaped bytes."""
    return text if text.isprintable() else os.fsencode(text).decode("utf-8", "replace")


def where(text: str) -> Where:
    text = name(text)
    parts = re.fullmatch(r"(?s)([^=]*?)([!<>]?=)(.*)|(.*?)([<>])(.*)", text)
    column, relation, value = (
        (part for part in parts.groups() if part is not None) if parts else ("", "", "")
    )
    if not column.strip() or value.startswith("="):
        raise InputError("write COL=TEXT, COL!=TEXT, or COL>=N with any of < <= > >=")
    if relation in ("=", "!="):
        return Where(column, relation, value)
    if value.count("/") > 1:  # 2024/01/05 is no quotient
        raise InputError(f"{relation} compares numbers, and no dates")
    limit = number_or_percentage(value)
    if isinstance(limit, Percentage):
        return Where(column, relation, f"{limit.points:.15g}%")
    # A float would lose the last digits of a long id, or of a time in nanoseconds.
    exact = _decimal(value)
    is_whole = exact == exact.to_integral_value() and abs(limit) < 1e40
    return Where(column, relation, str(int(exact)) if is_whole else repr(limit))


def path(text: str) -> str:
    if not text:
        raise InputError("the path is empty")
    return text


def delimiter(text: str) -> str:
    named = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
    text = named.get(text, text)
    if len(text) != 1 or not text.isascii() or text in '"\r\n\0':
        raise InputError("give one ASCII character, or the word tab or space")
    return text


def encoding(text: str) -> str:
    try:
        b"    ".decode(text, "ignore")
    except (LookupError, ValueError):
        raise InputError("no such text encoding; try utf-8, utf-16 or cp1252") from None
    return codecs.lookup(text).name
