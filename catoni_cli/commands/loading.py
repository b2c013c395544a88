"""Open the user's table, choose its columns, and say what was skipped."""

import math
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Self

import numpy as np

from catoni_cli.commands.options import GATES, Options
from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.cells import listed
from catoni_cli.reading.opening import open_table
from catoni_cli.reading.settings import Condition, NumberRule, Request, Settings
from catoni_cli.reading.table import Table

PRESENT_ONLY = "; the claim is about the values present, not the missing ones"


class Progress:
    """One line on a terminal's stderr, once the work has taken half a second."""

    def __init__(self, template: str, unit: float = 1, *, enabled: bool = True) -> None:
        self._template, self._unit = template, unit
        self._due = (
            time.monotonic() + 0.5 if enabled and sys.stderr.isatty() else math.inf
        )
        self._shown = False

    def __call__(self, done: int) -> None:
        if time.monotonic() > self._due:
            print(
                f"\r\x1b[K{self._template.format(done / self._unit)}",
                end="",
                file=sys.stderr,
                flush=True,
            )
            self._due, self._shown = time.monotonic() + 0.1, True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


@contextmanager
def table_of(
    options: Options,
    path: str | None = None,
    *,
    several: bool = False,
    live: bool = False,
) -> Iterator[Table]:
    named = [*(options.column or []), options.minus, options.by, options.target]
    named += [name for name, _, _ in options.where or ()]
    settings = Settings(
        delimiter=options.delimiter,
        decimal=options.decimal,
        encoding=options.encoding,
        header=options.header,
        skip=options.skip or 0,
        skip_footer=options.skip_footer,
        na=tuple(options.na or ()),
        wanted=tuple(name for name in named if name is not None),
        several_columns=several,
        quote=options.quote,  # type: ignore[arg-type]
        missing=missing_policy(options),  # type: ignore[arg-type]
        gated=bool(options.given(GATES)),
        live=live,
    )
    if settings.decimal and settings.decimal == settings.delimiter == ".":
        raise InputError("--delimiter and --decimal cannot both be a point")
    with (
        Progress("reading: {:.0f} MB", 1e6, enabled=not live) as progress,
        open_table(path or options.file or "-", settings, progress) as table,
    ):
        yield table
    options.notices += table.notices


def columns_of(
    table: Table,
    options: Options,
    besides: Sequence[int] = (),
    *,
    several: bool = False,
) -> list[int]:
    """The columns named with -c; else the only numeric one, or with `several`, all of them."""
    if options.column:
        return list(dict.fromkeys(map(table.find, options.column)))
    besides = [*besides, *(one.column for one in conditions_of(table, options))]
    numeric = table.numeric(besides)
    used = {*numeric, *besides}
    others = [name for index, name in enumerate(table.names) if index not in used]
    if not numeric:
        raise InputError(
            f"no usable column holds numbers among {listed(table.names)}; choose one with -c, or check --delimiter"
        )
    if several and others:
        table.notices.append(f"left out {listed(others)} (text, or a row counter)")
    if not several and len(numeric) > 1:
        raise InputError(
            f"several columns hold numbers: {listed([table.names[index] for index in numeric])}; choose one with -c"
        )
    return numeric


def missing_policy(options: Options) -> str:
    policy = options.missing or ("error" if options.given(GATES) else "skip")
    if policy == "worst" and not (
        options.range and math.isfinite(options.range[1] - options.range[0])
    ):
        raise InputError(
            "--missing worst fills in the ends of the range, so it needs a --range with two finite ends"
        )
    return policy


def missing_notice(count: int, *, filled: bool) -> str:
    return f"{'filled in' if filled else 'skipped'} {count} missing value{'s' * (count > 1)}"


def conditions_of(table: Table, options: Options) -> tuple[Condition, ...]:
    return tuple(
        Condition(table.find(name), text, negated)
        for name, text, negated in options.where or ()
    )


def request_of(
    table: Table, options: Options, numbers: Sequence[int], labels: Sequence[int] = ()
) -> Request:
    low, high = options.range or (-math.inf, math.inf)
    remedy = "fill it in, or pass --missing skip"
    remedy += " or --missing worst" if options.range else ""
    if not options.missing:
        remedy = f"a gate does not skip it unasked: {remedy}"
    strict = missing_policy(options) == "error"
    return Request(
        numbers=tuple(
            NumberRule(at, low, high, remedy if strict else None) for at in numbers
        ),
        labels=tuple(labels),
        where=conditions_of(table, options),
        guessed=not options.column,
    )


class Matrix(NamedTuple):
    names: list[str]
    columns: list[Array]  # every row, with NaN where a cell is missing
    complete: Array  # the rows with no missing cell

    @property
    def n(self) -> int:
        return int(self.complete.sum())

    @property
    def dropped(self) -> int:
        return self.complete.size - self.n

    def kept(self) -> list[Array]:
        return (
            [column[self.complete] for column in self.columns]
            if self.dropped
            else self.columns
        )


def matrix_of(
    table: Table, options: Options, indices: Sequence[int], *, fill: float | None = None
) -> Matrix:
    """Columns whose rows are used whole or not at all. `fill` is the value for --missing worst."""
    if options.missing == "worst" and fill is None:
        raise InputError(
            f"--missing worst has no meaning for {options.command} here; use skip or error"
        )
    columns = table.read(request_of(table, options, indices)).numbers
    if options.missing == "worst" and fill is not None:
        if filled := sum(int(np.isnan(column).sum()) for column in columns):
            table.notices.append(missing_notice(filled, filled=True))
        columns = [np.nan_to_num(column, nan=fill) for column in columns]
    complete = np.ones(columns[0].size, dtype=bool)
    for column in columns:
        complete &= column == column
    matrix = Matrix([table.names[index] for index in indices], columns, complete)
    if not complete.any():
        raise InputError(
            f"every row has a missing cell among {listed(matrix.names)}; choose other columns with -c"
        )
    if matrix.dropped:
        table.notices.append(
            f"skipped {matrix.dropped} row{'s' * (matrix.dropped > 1)} with a missing cell"
        )
    return matrix
