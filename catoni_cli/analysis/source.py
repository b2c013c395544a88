"""Rows as the analysis takes them, whether from files or from arrays."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.limits import MAX_GROUPS
from catoni_cli.numerics.arrays import Array
from catoni_cli.numerics.coding import PairCoder

Labelling: TypeAlias = Callable[[Array], list[str]]  # from codes to their labels


class Stretch(NamedTuple):
    """Consecutive rows. A missing cell is NaN."""

    columns: list[Array]
    minus: Array | None = None
    counts: Array | None = None
    keys: tuple[Array, ...] = ()  # codes, for each labelling
    units: Array | None = None  # codes of clusters or pairs

    def subset(self, rows: Array | slice) -> "Stretch":
        minus, counts, units = (
            None if part is None else part[rows]
            for part in (self.minus, self.counts, self.units)
        )
        columns = [cells[rows] for cells in self.columns]
        return Stretch(
            columns, minus, counts, tuple(key[rows] for key in self.keys), units
        )


@dataclass(frozen=True, kw_only=True)
class Source:
    """The names say which parts the stretches have. Labels come to be known as they are read."""

    stretches: Iterable[Stretch]
    columns: tuple[str | None, ...]
    minus: str | None = None
    count: str | None = None
    cluster: str | None = None
    pair: str | None = None
    labellings: tuple[Labelling, ...] = ()
    equals: str | None = None  # each cell is 1 if it was this text
    truths: bool = False  # the cells are True and False

    def __post_init__(self) -> None:
        if self.cluster is not None and self.pair is not None:
            raise InputError(
                "--cluster does not go with --pair, which averages dependent rows itself; "
                "pair on the cluster's column"
            )

    @property
    def unit(self) -> str | None:
        return self.pair if self.cluster is None else self.cluster


class Groups:
    """Gives one code to each combination of labels."""

    def __init__(self, labellings: tuple[Labelling, ...]) -> None:
        self._labellings = labellings
        self._coders = [PairCoder() for _ in labellings[1:]]

    def codes(self, stretch: Stretch) -> Array | None:
        """None if the rows are all of one group."""
        if not stretch.keys:
            return None
        codes = stretch.keys[0]
        for coder, more in zip(self._coders, stretch.keys[1:], strict=True):
            codes = coder.codes(codes, more)
        if codes.max(initial=0) >= MAX_GROUPS:
            raise InputError(
                f"there are more than {MAX_GROUPS:,} groups, the limit; check --by"
            )
        return codes

    def labels(self, codes: Array) -> list[list[str]]:
        """For each labelling, the labels of these groups."""
        parts = []
        for coder in reversed(self._coders):
            codes, last = coder.pairs(codes)
            parts.append(last)
        keys = [codes, *reversed(parts)] if self._labellings else []
        return [names(key) for names, key in zip(self._labellings, keys, strict=True)]


def group_names(labels: list[list[str]]) -> Array:
    if not labels:
        return np.array([None])
    names = (
        labels[0]
        if len(labels) == 1
        else list(map(" / ".join, zip(*labels, strict=True)))
    )
    return np.array(names, dtype=object)
