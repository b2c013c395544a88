"""Open the user's tables, and choose their columns."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from catoni_cli.analysis.rows.columns import conditions, number_columns
from catoni_cli.analysis.rows.missing import MissingRule
from catoni_cli.cli.messages import progress
from catoni_cli.cli.options.tables import TableOptions
from catoni_cli.errors import InputError
from catoni_cli.model.choices import Missing
from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.filters import Filter
from catoni_cli.reading.opening import open_table
from catoni_cli.reading.settings import Condition, NumberRule, Request, Settings, Unit
from catoni_cli.reading.table import Table
from catoni_cli.reading.tap import Tap


@dataclass(frozen=True, kw_only=True, eq=False)
class Loader:
    """`notices` are held back, so that an error stays the only line on stderr."""

    options: TableOptions
    missing: Missing | None = None
    gated: bool = False
    matches_cells: bool = False  # by more than --where
    tap: Tap | None = None  # for a stream, whose rows are handed over as they arrive
    notices: list[str] = field(default_factory=list)

    @property
    def _rule(self) -> MissingRule:
        return MissingRule(self.missing, self.gated)

    @cached_property
    def filters(self) -> list[Filter]:
        return [Filter(one) for one in self.options.where or ()]

    @contextmanager
    def table(
        self,
        path: str,
        named: Sequence[str | None] = (),
        *,
        several: bool = False,
        words: bool = False,
        equals: str | None = None,
    ) -> Iterator[Table]:
        """`named` are further columns that will be asked for."""
        options = self.options
        if options.decimal == options.delimiter == ".":
            raise InputError("--delimiter and --decimal cannot both be a point")
        if options.literal and not (self.matches_cells or options.where):
            raise InputError(
                "--literal says how cells match, and nothing here matches any; drop it"
            )
        filtered = [one.column for one in options.where or ()]
        wanted = [*(options.column or ()), *named, *filtered]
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
            equals=equals,
            literal=options.literal,
            missing=self._rule.policy,
            gated=self.gated,
            live=self.tap is not None,
        )
        with (
            progress("reading: {:.0f} MB", 1e6, enabled=not settings.live) as shown,
            open_table(path, settings, shown, self.tap) as table,
        ):
            yield table

    def conditions(self, table: Table) -> tuple[Condition, ...]:
        return conditions(table, self.filters)

    def columns(
        self, table: Table, besides: Sequence[int] = (), *, several: bool = False
    ) -> list[int]:
        besides = [*besides, *(one.column for one in self.conditions(table))]
        return number_columns(
            table, self.options.column or (), besides, several=several
        )

    def numbers(
        self,
        table: Table,
        columns: Sequence[int],
        ends: tuple[float, float] = (-math.inf, math.inf),
        unit: Unit | None = None,
        remedy: str | None = None,
    ) -> tuple[list[str], Array]:
        """The columns' names, and a row of the array for each. A `remedy` is for a missing cell."""
        can_fill = math.isfinite(ends[1] - ends[0])
        if self._rule.fills and not can_fill:
            raise InputError(
                "--missing worst has no range to fill in from here; use skip or error"
            )
        remedy = remedy or self._rule.remedy(can_fill=can_fill)
        request = Request(
            numbers=tuple(
                NumberRule(index, *ends, remedy, unit=unit) for index in columns
            ),
            where=self.conditions(table),
            guessed=not self.options.column,
        )
        cells = np.array(table.read(request).numbers)
        self.notices.extend(table.notices)
        self.notices.extend(notice for one in self.filters for notice in one.notices)
        return [table.names[index] for index in columns], cells
