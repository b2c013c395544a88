"""Find the columns that the steps name, and the values' where none is named."""

from collections.abc import Sequence
from typing import NamedTuple

from catoni_cli.analysis.rows.steps import Steps
from catoni_cli.model.where import Where
from catoni_cli.model.wording import listed
from catoni_cli.numerics.arrays import require
from catoni_cli.reading.settings import Condition
from catoni_cli.reading.table import Table


class Places(NamedTuple):
    """Where one table has each column."""

    values: list[int]
    minus: int | None
    counts: int | None
    by: list[int]
    unit: list[int]

    @property
    def cells(self) -> list[int]:
        return self.values if self.minus is None else [*self.values, self.minus]


def places_in(table: Table, steps: Steps) -> Places:
    minus, count = (
        None if name is None else table.find(name)
        for name in (steps.minus, steps.count)
    )
    by, unit = (
        list(dict.fromkeys(map(table.find, names))) for names in (steps.by, steps.unit)
    )
    others = list(map(table.find, steps.other_columns))
    if steps.equals is not None and not steps.columns:
        values = [index for index in range(len(table.names)) if index not in others]
        require(
            len(values) == 1,
            f"--equals needs its column; choose from {listed(table.names)} with -c",
        )
    else:
        others += [one.column for one in conditions(table, steps.where)]
        values = number_columns(table, steps.columns, others, several=steps.all_columns)
    for flag, index in ("--minus", minus), ("--count", count):
        require(
            index not in values,
            f"{flag} names the column that -c does; choose two different columns",
        )
    require(
        not unit or bool({*unit} - {*by}),
        "--by names the column that the rows are averaged over; choose another",
    )
    return Places(values, minus, count, by, unit)


def conditions(table: Table, where: Sequence[Where]) -> tuple[Condition, ...]:
    return tuple(
        Condition(table.find(one.column), one.text, one.negated) for one in where
    )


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
        "with -c, or check --delimiter",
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
