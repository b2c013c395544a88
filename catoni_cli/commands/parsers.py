"""From the text of a flag to its value. The caller adds the flag's name to any error."""

import codecs
import math
import os
import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from catoni_cli.errors import (
    MAX_EPS,
    MAX_N,
    MAX_RECORDS,
    MAX_SCALE,
    MIN_EPS,
    InputError,
)

_NUMBER = re.compile(r"[-+]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][-+]?\d{1,4})?", re.ASCII)


def _decimal(text: str, *, percent: bool = False) -> Decimal:
    text = text.strip().replace("\u2212", "-")
    if text.endswith("%"):
        if not percent:
            raise InputError(
                "% is only for eps and confidence; write the number in the data's own units"
            )
        return _decimal(text[:-1]) / 100
    if not _NUMBER.fullmatch(text):
        hint = (
            "; write it with a decimal point and no thousands mark"
            if "," in text
            else ", such as 0.05 or 1e6"
        )
        raise InputError(f"{text!r} is not a finite number{hint}")
    return Decimal(text)


def number(text: str) -> float:
    exact = _decimal(text)
    if exact and not 1e-300 <= abs(float(exact)) <= 1e300:
        raise InputError("the size of a number must be between 1e-300 and 1e300")
    return float(exact)


def size(*, zero: bool = False, power: int = 1) -> Callable[[str], float]:
    def parse(text: str) -> float:
        value, limit = number(text), MAX_SCALE**power
        if not (0.99 / limit <= value <= 1.01 * limit or (zero and value == 0)):
            raise InputError(
                f"it must be {'0, or ' * zero}a positive number between {1 / limit:g} and {limit:g}"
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
    value = float(_decimal(text, percent=True))
    if value > MAX_EPS:
        raise InputError(
            "eps is the failure probability, at most 0.5: for 95% write --confidence 95% or --eps 0.05, "
            "and for a half-width use --deviation"
        )
    if value < MIN_EPS:
        raise InputError("the failure probability must be between 1e-300 and 0.5")
    return value


def confidence(text: str) -> float:
    value = _decimal(text, percent=True)
    if not 0.5 <= value < 1:
        raise InputError(
            "a confidence is at least 0.5 and below 1, such as 0.95 or 95%; a failure probability goes in --eps"
        )
    return failure_probability(str(1 - value))


class Span(NamedTuple):
    """`points` values from `first` to `last`, evenly spaced on a log scale."""

    first: float
    last: float
    points: int


Grid = tuple[Span, ...]


def grid(item: Callable[[str], float]) -> Callable[[str], Grid]:
    def parse(text: str) -> Grid:
        if re.fullmatch(r"\d{1,3}(,\d{3})+", text) and re.search(
            r",0|^\d,(?!100$)\d+$", text
        ):
            plain = text.replace(",", "")
            short = f"{Decimal(plain).normalize():e}".replace("+", "")
            raise InputError(
                f"a comma separates a list, and is no thousands mark; write {short} or {plain}"
            )
        if re.fullmatch(r"0,\d+", text):
            raise InputError(
                f"a comma separates a list; write {text.replace(',', '.')}"
            )
        return tuple(span for part in text.split(",") for span in _spans(part, item))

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
        if (points := whole(2)(how_many)) > MAX_RECORDS:
            raise InputError("that is more than the limit of 10 million records")
        return [Span(first, last, points)]
    decades = math.log10(abs(last)) - math.log10(abs(first))
    steps = [
        int(math.copysign(step, decades))
        for step in range(math.ceil(abs(decades) - 1e-9))
    ]
    values = [*(float(Decimal(repr(first)).scaleb(step)) for step in steps), last]
    return [Span(value, value, 1) for value in values]


def _two(text: str, example: str) -> list[str]:
    parts = text.split(":" if ":" in text else ",")
    if len(parts) != 2:
        raise InputError(f"write two numbers, such as {example}")
    return parts


def pair(example: str) -> Callable[[str], tuple[float, float]]:
    def parse(text: str) -> tuple[float, float]:
        first, second = map(number, _two(text, example))
        return first, second

    return parse


def value_range(text: str) -> tuple[float, float]:
    low, high = (
        float(part)
        if re.fullmatch(r"\s*[-+]?inf(inity)?\s*", part, re.I | re.A)
        else number(part)
        for part in _two(text, "0:1 or 0:inf")
    )
    if not low < high:
        raise InputError("the low end must be below the high end")
    if math.isinf(low) and math.isinf(high):
        raise InputError("a range needs at least one finite end")
    return low, high


def numbers(text: str) -> tuple[float, ...]:
    return tuple(map(number, text.split(",")))


def law(text: str) -> tuple[str, dict[str, float]]:
    name, _, rest = text.partition(":")
    settings = [part.partition("=") for part in rest.split(",") if part.strip()]
    parameters = {
        key.strip().lower(): number(value) for key, equals, value in settings if equals
    }
    if len(parameters) < len(settings):
        raise InputError(
            "name each parameter once, as in poisson:rate=3 or normal:mean=0,sigma=2"
        )
    return name.strip().lower(), parameters


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise InputError(f"choose from {' '.join(choices)}")
        return text.lower()

    return parse


def name(text: str) -> str:
    """Under an ASCII locale, a name typed in UTF-8 arrives as escaped bytes."""
    return text if text.isprintable() else os.fsencode(text).decode("utf-8", "replace")


def condition(text: str) -> tuple[str, str, bool]:
    column, equals, label = name(text).partition("=")
    if not (equals and column.removesuffix("!").strip()):
        raise InputError("write COLUMN=TEXT or COLUMN!=TEXT")
    return column.removesuffix("!"), label, column.endswith("!")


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
