"""The table of the strata's sizes, and of their own ranges."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.supported_ranges import MAX_N
from catoni_cli.model.wording import quote_list, quoted
from catoni_cli.numerics.arrays import Array, floats, require
from catoni_cli.reading.request import NumberRule, ReadRequest
from catoni_cli.reading.table import Table
from catoni_cli.reading.values.cells import name_key
from catoni_cli.reading.values.matching import match_key
from catoni_cli.reading.values.units import MeasurementUnit

Label: TypeAlias = tuple[str, ...]  # a part for each column of --strata


def name_of(label: Label) -> str:
    return " / ".join(label)


def keys_of(labels: Sequence[Label], literal: bool) -> list[object]:
    """Equal where labels match. One stratum in two spellings would weigh twice."""
    keys: dict[object, Label] = {}
    for label in labels:
        key = label if literal else tuple(map(match_key, label))
        if key in keys:
            raise InputError(
                f"{quote_list([name_of(keys[key]), name_of(label)])} look like one stratum; "
                "give it one spelling and one size, or pass --literal if they differ"
            )
        keys[key] = label
    return list(keys)


def _labels_among(
    columns: list[int], named: list[int | None], table: Table
) -> list[int]:
    """A label with no column of its name takes the first that is free, if that is no guess."""
    free, unnamed = [at for at in columns if at not in named], named.count(None)
    require(
        not unnamed
        or (len(free) == unnamed + 1 and not (table.has_header and unnamed > 1)),
        "--sizes needs each stratum's label, and then its size; name its columns of labels as --strata does",
    )
    return [free.pop(0) if at is None else at for at in named]


def _size_among(columns: list[int], table: Table) -> int:
    require(bool(columns), "--sizes needs each stratum's label, and then its size")
    named = [at for at in columns if name_key(table.names[at]) == "size"]
    numeric = [
        at for at in columns if table.holds_numbers(at) and not table.is_row_counter(at)
    ]
    found = named or numeric or columns
    require(
        len(found) == 1,
        f"--sizes has {quote_list([table.names[at] for at in found])}; name just the right one size",
    )
    return found[0]


@dataclass(frozen=True, eq=False)
class Sizes:
    labels: list[Label]
    sizes: Array
    ends: Array  # a row of low ends, and one of high ends
    size_unit: str  # as in 20k or 35%, which weights may have
    unit: str  # of the ends, which the values must then have too

    @classmethod
    def read(cls, table: Table, strata: Sequence[str]) -> "Sizes":
        """The labels are in the columns named as the `strata` are, or else in the first."""
        columns = range(table.row_name_column_count, len(table.names))
        titles = {name_key(table.column_title(at)): at for at in columns}
        named = {key: at for key, at in titles.items() if key and not key.isdecimal()}
        ends = {
            named[key]: end for end, key in enumerate(("low", "high")) if key in named
        }
        others = [at for at in columns if at not in ends]
        labels = _labels_among(
            others, [named.get(name_key(one)) for one in strata], table
        )
        others = [at for at in others if at not in labels]
        size_unit, unit = MeasurementUnit(), MeasurementUnit()
        rules = [
            NumberRule(
                _size_among(others, table),
                missing_remedy="every stratum needs its size",
                unit=size_unit,
            )
        ]
        rules += [NumberRule(at, unit=unit) for at in ends]
        found = table.read(
            ReadRequest(tuple(rules), tuple(labels), required_labels=tuple(labels))
        )
        names = [
            own.decode(codes)
            for own, codes in zip(table.labels, found.codes, strict=True)
        ]
        both = np.full((2, len(names[0])), np.nan)
        for end, cells in zip(ends.values(), found.numbers[1:], strict=True):
            both[end] = cells
        both = np.where(np.isnan(both), [[-np.inf], [np.inf]], both)
        sizes = found.numbers[0]
        require((sizes >= 0) & (sizes <= MAX_N), "--sizes takes sizes from 0 to 1e15")
        return cls(
            list(zip(*names, strict=True)),
            sizes,
            both,
            size_unit.name or "",
            unit.name or "",
        )

    @property
    def ranged(self) -> bool:
        return bool(np.isfinite(self.ends).any())

    def ends_within(self, known: Assumptions) -> Array:
        low, high = (
            np.maximum(self.ends[0], known.low),
            np.minimum(self.ends[1], known.high),
        )
        for at in np.flatnonzero(low > high):
            raise InputError(
                f"no value fits the range of stratum {quoted(name_of(self.labels[at]))}; "
                "check its low and high, and --range"
            )
        return floats([low, high])

    def hull(self, known: Assumptions) -> Assumptions:
        """What holds of a cell, whatever its stratum."""
        if known.binary or not self.ranged:
            return known
        low, high = self.ends_within(known)
        return known.with_range(low.min().item(), high.max().item())

    def lists_exactly(self, labels: Sequence[str]) -> bool:
        """Whether each of these labels that the table lists is spelled there in the same way."""
        spellings = {part for label in self.labels for part in label}
        keys = set(map(match_key, spellings))
        return all(
            label in spellings or match_key(label) not in keys for label in labels
        )

    def places(self, labels: Sequence[Label], literal: bool) -> Array:
        places = {key: at for at, key in enumerate(keys_of(self.labels, literal))}
        keys = keys_of(labels, literal)
        absent = [
            name_of(label)
            for label, key in zip(labels, keys, strict=True)
            if key not in places
        ]
        require(
            not absent,
            f"--sizes does not list {quote_list(absent)}; add each stratum's size",
        )
        return np.array([places[key] for key in keys])
