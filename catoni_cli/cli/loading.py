"""Open the user's tables, and choose their columns."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from catoni_cli.cli.messages import progress
from catoni_cli.cli.options.tables import TableOptions
from catoni_cli.errors import InputError
from catoni_cli.model.choices import Missing
from catoni_cli.model.wording import listed
from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.opening import open_table
from catoni_cli.reading.settings import Condition, NumberRule, Request, Settings
from catoni_cli.reading.table import Table
from catoni_cli.reading.tap import Tap


@dataclass(frozen=True, kw_only=True)
class Loader:
    """`notices` are held back, so that an error stays the only line on stderr."""

    options: TableOptions
    missing: Missing | None = None
    gated: bool = False
    live: bool = False
    tap: Tap | None = None
    notices: list[str] = field(default_factory=list)

    @property
    def policy(self) -> Missing:
        return self.missing or ("error" if self.gated else "skip")

    @contextmanager
    def table(
        self,
        path: str,
        named: Sequence[str | None] = (),
        *,
        several: bool = False,
        words: bool = False,
    ) -> Iterator[Table]:
        """`named` are further columns that will be asked for."""
        options = self.options
        if options.decimal == options.delimiter == ".":
            raise InputError("--delimiter and --decimal cannot both be a point")
        wanted = [
            *(options.column or ()),
            *named,
            *(one.column for one in options.where or ()),
        ]
        settings = Settings(
            delimiter=options.delimiter,
            decimal=options.decimal,
            quote=options.quote,
            encoding=options.encoding,
            header=options.header,
            skip=options.skip or 0,
            skip_footer=options.skip_footer,
            na=tuple(options.na or ()),
            wanted=tuple(name for name in wanted if name is not None),
            several_columns=several,
            takes_words=words,
            missing=self.policy,
            gated=self.gated,
            live=self.live,
        )
        with (
            progress("reading: {:.0f} MB", 1e6, enabled=not self.live) as shown,
            open_table(path, settings, shown, self.tap) as table,
        ):
            yield table

    def conditions(self, table: Table) -> tuple[Condition, ...]:
        wheres = self.options.where or ()
        return tuple(
            Condition(table.find(one.column), one.text, one.negated) for one in wheres
        )

    def columns(
        self, table: Table, besides: Sequence[int] = (), *, several: bool = False
    ) -> list[int]:
        """Those named with -c; else the only one that holds numbers, or with `several`, all."""
        if self.options.column:
            return list(dict.fromkeys(map(table.find, self.options.column)))
        besides = [*besides, *(one.column for one in self.conditions(table))]
        numeric = table.numeric(besides)
        if not numeric:
            raise InputError(
                f"no usable column holds numbers among {listed(table.names)}; choose one "
                "with -c, or check --delimiter"
            )
        if not several and len(numeric) > 1:
            names = listed([table.names[index] for index in numeric])
            raise InputError(
                f"several columns hold numbers: {names}; choose one with -c"
            )
        used = {*numeric, *besides}
        if several and (
            others := [name for at, name in enumerate(table.names) if at not in used]
        ):
            table.notices.append(f"left out {listed(others)} (text, or a row counter)")
        return numeric

    def missing_remedy(self, *, can_fill: bool) -> str | None:
        if self.policy != "error":
            return None
        remedy = "fill it in, or pass --missing skip" + (
            " or --missing worst" if can_fill else ""
        )
        return remedy if self.missing else f"a gate does not skip it unasked: {remedy}"

    def numbers(
        self,
        table: Table,
        columns: Sequence[int],
        ends: tuple[float, float] = (-math.inf, math.inf),
    ) -> tuple[list[str], Array]:
        """The columns' names, and a row of the array for each."""
        can_fill = math.isfinite(ends[1] - ends[0])
        if self.policy == "worst" and not can_fill:
            raise InputError(
                "--missing worst has no range to fill in from here; use skip or error"
            )
        remedy = self.missing_remedy(can_fill=can_fill)
        request = Request(
            numbers=tuple(NumberRule(index, *ends, remedy) for index in columns),
            where=self.conditions(table),
            guessed=not self.options.column,
        )
        cells = np.array(table.read(request).numbers)
        self.notices.extend(table.notices)
        return [table.names[index] for index in columns], cells
