"""From the text of a flag to its value. The caller adds the flag's name to any error."""

import codecs
import math
import os
import re
from collections.abc import Callable
from decimal import Decimal
from itertools import product
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from catoni_cli.errors import InputError
from catoni_cli.model.choices import Swept
from catoni_cli.model.limits import MAX_EPS, MAX_N, MAX_RECORDS, MAX_SCALE, MIN_EPS
from catoni_cli.model.where import Where
from catoni_cli.numerics.typed import remember

if TYPE_CHECKING:
    from catoni_cli.numerics.arrays import Array

_NUMBER = re.compile(r"[-+]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][-+]?\d{1,4})?", re.ASCII)
_MOST_SWEPT = 10_000  # each value is solved on its own
_TIDIED_POINTS = 10_000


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


def require_share(flag: str, value: "Grid | Threshold | None", holds: bool) -> None:
    if value and value.percent and not holds:
        raise InputError(
            f"{flag}: % is for a share, as with --binary, --range 0:1 or --relative; "
            "write the number in the data's own units"
        )


class Threshold(NamedTuple):
    value: float
    percent: bool


def threshold(text: str) -> Threshold:
    return Threshold(maybe_share(text), "%" in text)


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
            "or --eps 0.05, and for a half-width use --deviation"
        )
    if value < MIN_EPS:
        raise InputError("the failure probability must be between 1e-300 and 0.5")
    return value


def confidence(text: str) -> float:
    value = _decimal(text, percent=True)
    if not 0.5 <= value < 1:
        raise InputError(
            "a confidence is at least 0.5 and below 1, such as 0.95 or 95%; "
            "a failure probability goes in --eps"
        )
    return _checked_eps(float(1 - value))


class Span(NamedTuple):
    """`points` values from `first` to `last`, evenly spaced on a log scale."""

    first: float
    last: float
    points: int


class Grid(NamedTuple):
    spans: tuple[Span, ...]
    whole: bool
    percent: bool = False  # some value was typed with %

    @property
    def points(self) -> int:
        return sum(span.points for span in self.spans)

    def values(self) -> "Array":
        import numpy as np

        parts = []
        for first, last, points in self.spans:
            part = (
                np.geomspace(first, last, points)
                if points > 1
                else np.array([first], float)
            )
            if 2 < points <= _TIDIED_POINTS:  # so that 0.01 is not 0.010000000000000002
                part[1:-1] = [float(f"{value:.12g}") for value in part[1:-1]]
            if self.whole:
                part = np.round(part)
                part = part[np.r_[True, part[1:] != part[:-1]]]
            parts.append(part)
        return np.concatenate(parts)


def grid(
    item: Callable[[str], float], *, whole: bool = False, from_zero: bool = False
) -> Callable[[str], Grid]:
    """With `from_zero`, "0,1" is a list of two and no decimal comma."""

    def parse(text: str) -> Grid:
        thousands = re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text)
        if thousands and re.search(r",0|^\d,(?!100$)\d+$", text):
            plain = text.replace(",", "")
            short = f"{Decimal(plain).normalize():e}".replace("+", "")
            raise InputError(
                f"a comma separates a list, and is no thousands mark; write {short} or {plain}"
            )
        if re.fullmatch(r"\d+,0\d+" if from_zero else r"0,\d+|\d+,0\d+", text):
            raise InputError(
                f"a comma separates a list; write {text.replace(',', '.')}"
            )
        found = Grid(
            tuple(span for part in text.split(",") for span in _spans(part, item)),
            whole,
            "%" in text,
        )
        if found.points > MAX_RECORDS:
            raise InputError("that is more than the limit of 10 million records")
        return found

    return parse


def _spans(text: str, item: Callable[[str], float]) -> list[Span]:
    start, dots, rest = text.partition("..")
    first = item(start)
    if not dots:
        return [Span(first, first, 1)]
    end, colon, how_many = rest.partition(":")
    last = item(end)
    if first * math.copysign(1, last) <= 0 or last == 0:
        raise InputError(
            "a log range cannot reach or cross 0; write a list such as 0,1,2"
        )
    if colon:
        points = whole(2)(how_many)
        # Between two powers, such as 2^-20..2^-80:4, the values are spelled as powers too.
        powers = re.fullmatch(r"(\d+)\^(-?\d{1,4})\.\.\1\^(-?\d{1,4}):.*", text)
        if (
            powers
            and first != last
            and not (int(powers[3]) - int(powers[2])) % (points - 1)
        ):
            step = (int(powers[3]) - int(powers[2])) // (points - 1)
            each = (
                item(f"{powers[1]}^{int(powers[2]) + step * at}")
                for at in range(points)
            )
            return [Span(value, value, 1) for value in each]
        return [Span(first, last, points)]
    decades = math.log10(abs(last)) - math.log10(abs(first))
    steps = [
        int(math.copysign(step, decades))
        for step in range(math.ceil(abs(decades) - 1e-9))
    ]
    values = [*(float(Decimal(repr(first)).scaleb(step)) for step in steps), last]
    return [Span(value, value, 1) for value in values]


Fields: TypeAlias = tuple[tuple[Swept, float], ...]
Sweep: TypeAlias = list[tuple[float | None, Fields]]


def swept(name: Swept, values: Grid | None) -> Sweep:
    """Each value, and the field that names it if there are several."""
    if values is None:
        return [(None, ())]
    return [
        (value, ((name, value),) if values.points > 1 else ())
        for value in short_list(values)
    ]


def together(*sweeps: Sweep) -> list[tuple[tuple[float | None, ...], Fields]]:
    """Every combination of their values."""
    _require_short_sweep(math.prod(map(len, sweeps)))
    return [
        (
            tuple(value for value, _ in points),
            tuple(field for _, fields in points for field in fields),
        )
        for points in product(*sweeps)
    ]


def short_list(grid: Grid | None) -> tuple[float, ...]:
    """Its values, for work that is done a point at a time."""
    if not grid:
        return ()
    _require_short_sweep(grid.points)
    return tuple(grid.values().tolist())


def _require_short_sweep(points: int) -> None:
    if points > _MOST_SWEPT:
        raise InputError(f"a sweep has at most {_MOST_SWEPT:,} points; ask for fewer")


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


def value_range(text: str) -> TwoNumbers:
    def end(part: str) -> float:
        infinite = re.fullmatch(
            r"\s*[-+]?inf(inity)?\s*", part, re.IGNORECASE | re.ASCII
        )
        return float(part) if infinite else number(part)

    low, high = map(end, _two(text, "0:1 or 0:inf"))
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
    return Where(column, relation, repr(number(value.strip())).removesuffix(".0"))


def path(text: str) -> str:
    if not text:
        raise InputError("the path is empty")
    return text


def delimiter(text: str) -> str:
    text = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}.get(
        text, text
    )
    if len(text) != 1 or not text.isascii() or text in '"\r\n\0':
        raise InputError("give one ASCII character, or the word tab or space")
    return text


def encoding(text: str) -> str:
    try:
        b"    ".decode(text, "ignore")
    except (LookupError, ValueError):
        raise InputError("no such text encoding; try utf-8, utf-16 or cp1252") from None
    return codecs.lookup(text).name
