"""From files and flags to the rows that the analysis takes."""

import math
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass

import numpy as np

from catoni_cli.analysis.shaping import Shaping, known_of_cells
from catoni_cli.analysis.source import Labelling, Source, Stretch
from catoni_cli.cli import parsers
from catoni_cli.cli.loading import Loader
from catoni_cli.cli.options.tables import RowOptions, TallyOptions
from catoni_cli.errors import InputError
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.limits import MAX_N
from catoni_cli.model.wording import listed
from catoni_cli.reading.labels import Labels
from catoni_cli.reading.settings import Batch, NumberRule, Request
from catoni_cli.reading.table import Table


@dataclass(frozen=True)
class _Places:
    """Where one table has each column that the flags name."""

    values: list[int]
    minus: int | None
    count: int | None
    by: list[int]
    unit: int | None

    @property
    def cells(self) -> list[int]:
        return self.values if self.minus is None else [*self.values, self.minus]


@dataclass(frozen=True, kw_only=True)
class Files:
    """Each of several files is a group, and they share their labels."""

    paths: list[str]
    loader: Loader
    rows: RowOptions
    tallies: TallyOptions
    known: Assumptions
    pair: str | None = None
    all_columns: bool = False  # without -c, take every column that holds numbers

    @property
    def shaping(self) -> Shaping:
        return Shaping(
            missing=self.loader.policy, clip=self.rows.clip, above=self.rows.above
        )

    @property
    def _unit(self) -> str | None:
        return self.pair if self.tallies.cluster is None else self.tallies.cluster

    @contextmanager
    def opened(self) -> Iterator[tuple[Source, Table]]:
        """The rows, and the first table, which names the columns."""
        if len(set(self.paths)) < len(self.paths):
            raise InputError(
                "a FILE is given twice; each is a group of its own, so give it once"
            )
        with ExitStack() as cleanup:
            with self._errors_placed(self.paths[0]):
                first = cleanup.enter_context(self._table(self.paths[0]))
                places = self._places(first)
            labels = [
                Labels() for _ in range(len(places.by) + (places.unit is not None))
            ]
            labellings: list[Labelling] = [
                one.names for one in labels[: len(places.by)]
            ]
            if len(self.paths) > 1:
                labellings.insert(
                    0, lambda codes: [parsers.name(self.paths[at]) for at in codes]
                )
            truths = self.rows.equals is None and all(
                map(first.holds_truths, places.cells)
            )
            stretches = cleanup.enter_context(
                closing(self._stretches(first, places, labels, truths))
            )

            def name(index: int | None) -> str | None:
                return None if index is None else first.names[index]

            source = Source(
                stretches=stretches,
                columns=tuple(map(name, places.values)),
                minus=name(places.minus),
                count=name(places.count),
                cluster=None if self.tallies.cluster is None else name(places.unit),
                pair=None if self.pair is None else name(places.unit),
                labellings=tuple(labellings),
                equals=self.rows.equals,
                truths=truths,
            )
            yield source, first

    def _table(self, path: str) -> AbstractContextManager[Table]:
        named = [*(self.rows.by or ()), self.rows.minus, self.tallies.count, self._unit]
        words = self.rows.equals is not None
        return self.loader.table(path, named, several=self.all_columns, words=words)

    def _places(self, table: Table) -> _Places:
        def find(name: str | None) -> int | None:
            return None if name is None else table.find(name)

        minus, count, unit = (
            find(self.rows.minus),
            find(self.tallies.count),
            find(self._unit),
        )
        by = list(dict.fromkeys(map(table.find, self.rows.by or ())))
        others = [index for index in (minus, count, unit, *by) if index is not None]
        if self.rows.equals is not None and not self.loader.options.column:
            values = [index for index in range(len(table.names)) if index not in others]
            if len(values) != 1:
                raise InputError(
                    f"--equals needs its column; choose from {listed(table.names)} with -c"
                )
        else:
            values = self.loader.columns(table, others, several=self.all_columns)
        for flag, index in ("--minus", minus), ("--count", count):
            if index in values:
                raise InputError(
                    f"{flag} names the column that -c does; choose two different columns"
                )
        if unit in by:
            raise InputError(
                "--by names the column that the rows are averaged over; choose another"
            )
        return _Places(values, minus, count, by, unit)

    def _request(self, table: Table, places: _Places, truths: bool) -> Request:
        cells = known_of_cells(self.known, self.shaping, truths=truths)
        unchecked = self.rows.clip or self.rows.equals is not None
        low, high = (-math.inf, math.inf) if unchecked else (cells.low, cells.high)
        can_fill = (
            cells.bounded or self.rows.above is not None or self.rows.equals is not None
        )
        remedy = self.loader.missing_remedy(can_fill=can_fill)
        rules = [
            NumberRule(
                index,
                low,
                high,
                remedy,
                "binary" if cells.binary else "any",
                self.rows.equals,
            )
            for index in places.cells
        ]
        if places.count is not None:
            rules.append(
                NumberRule(places.count, 0, MAX_N, "every row needs its count", "count")
            )
        units = () if places.unit is None else (places.unit,)
        return Request(
            numbers=tuple(rules),
            labels=(*places.by, *units),
            filled_labels=units,
            where=self.loader.conditions(table),
            guessed=not self.loader.options.column and self.rows.equals is None,
        )

    def _stretches(
        self, first: Table, places: _Places, labels: list[Labels], truths: bool
    ) -> Generator[Stretch, None, None]:
        names = [first.names[index] for index in places.values]
        for number, path in enumerate(self.paths):
            with self._errors_placed(path), ExitStack() as cleanup:
                table = cleanup.enter_context(self._table(path)) if number else first
                own = self._places(table)
                own_names = [table.names[index] for index in own.values]
                named = (
                    table.has_header
                    and first.has_header
                    and not self.loader.options.column
                )
                if len(own_names) != len(names) or (named and own_names != names):
                    raise InputError(
                        f"its numbers are in {listed(own_names)}, not {listed(names)}; choose with -c"
                    )
                for batch in table.batches(self._request(table, own, truths), labels):
                    yield self._stretch(batch, own, number)
                self.loader.notices.extend(
                    self._placed(path, notice) for notice in table.notices
                )

    def _stretch(self, batch: Batch, places: _Places, file: int) -> Stretch:
        columns, keys = (
            batch.numbers[: len(places.values)],
            batch.codes[: len(places.by)],
        )
        if len(self.paths) > 1:
            keys.insert(0, np.full(columns[0].size, file, dtype=np.int32))
        return Stretch(
            columns,
            minus=None if places.minus is None else batch.numbers[len(columns)],
            counts=None if places.count is None else batch.numbers[-1],
            keys=tuple(keys),
            units=None if places.unit is None else batch.codes[-1],
        )

    def _placed(self, path: str, message: str) -> str:
        return (
            message
            if len(self.paths) == 1 or message.startswith("cannot read")
            else f"{path}: {message}"
        )

    @contextmanager
    def _errors_placed(self, path: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(self._placed(path, str(error))) from None
