"""Find the columns that the steps name, and the values' where none is named."""

from collections.abc import Sequence
from typing import NamedTuple

from catoni_cli.analysis.rows.steps import Steps
from catoni_cli.model.wording import listed
from catoni_cli.numerics.arrays import require
from catoni_cli.reading.filters import Filter
from catoni_cli.reading.settings import Condition
from catoni_cli.reading.table import Table


class Places(NamedTuple):
    """Where one table has each column."""

    values: list[int]
    matches: int | None
    minus: int | None
    companion: int | None
    counts: int | None
    by: list[int]  # and then the strata
    unit: list[int]

    def names_in(self, table: Table) -> list[str]:
        places = [
            *self.values,
            self.matches,
            self.minus,
            self.companion,
            self.counts,
            *self.by,
            *self.unit,
        ]
        return [table.names[at] for at in places if at is not None]

    @property
    def cells(self) -> list[int]:
        return self.values if self.minus is None else [*self.values, self.minus]


def places_in(table: Table, steps: Steps) -> Places:
    matches, minus, companion, count = (
        None if name is None else table.find(name)
        for name in (steps.matches, steps.minus, steps.companion, steps.count)
    )
    by, strata, unit = (
        list(dict.fromkeys(map(table.find, names)))
        for names in (steps.by, steps.strata, steps.unit)
    )
    require(
        len({*by, *strata}) == len(by) + len(steps.strata),
        "--strata names a column that is named already; choose another",
    )
    by += strata
    others = list(map(table.find, steps.other_columns))
    filtered = [table.find(one.column) for one in steps.where]
    if filtered and (
        steps.of_matches or steps.columns or table.numeric(others + filtered)
    ):
        others += filtered  # unless the only numbers are those that are filtered
    if steps.of_matches and not steps.columns:
        values = [index for index in range(len(table.names)) if index not in others]
        require(
            len(values) == 1,
            f"a match needs its column; choose from {listed(table.names)} with -c",
        )
    else:
        values = number_columns(table, steps.columns, others, several=steps.all_columns)
    require(
        not {matches, minus, companion, count} & {*values},
        "the values' own column is named twice; choose two different columns",
    )
    require(
        not unit or bool({*unit} - {*by}),
        "--by or --strata names the column that the rows are averaged over; choose another",
    )
    require(
        matches is None or matches != companion,
        "--matches names the label's own column; choose another",
    )
    if steps.classes and companion is not None:
        by += [values[0], companion]
    return Places(values, matches, minus, companion, count, by, unit)


def conditions(table: Table, filters: Sequence[Filter]) -> tuple[Condition, ...]:
    found = tuple(Condition(table.find(one.where.column), one) for one in filters)
    for column, one in found:
        one.name = table.names[column]
    return found


def number_columns(
    table: Table, named: Sequence[str], besides: Sequence[int], *, several: bool
) -> list[int]:
    """Those named; else the only one that holds numbers, or with `several`, all."""
    if named:
        return list(dict.fromkeys(map(table.find, named)))
    numeric = table.numeric(besides)
    require(
        bool(numeric),
        f"no usable column holds numbers among {listed(table.names)}; choose one "
        "with -c, check --delimiter, or count a word with --equals",
    )
    names = listed([table.names[index] for index in numeric])
    require(
        several or len(numeric) == 1,
        f"several columns hold numbers: {names}; choose one with -c",
    )
    used = {*numeric, *besides}
    others = [name for at, name in enumerate(table.names) if at not in used]
    if several and others:
        table.notices.append(f"left out {listed(others)} (text, or a row counter)")
    return numeric
