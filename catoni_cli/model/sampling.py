"""How rows become independent units, and the words for that."""

from dataclasses import dataclass
from typing import TypeAlias, assert_never


@dataclass(frozen=True)
class Rows:
    """Each row is a value, or with a `count` column, that many equal ones."""

    count: str | None = None


@dataclass(frozen=True)
class Clusters:
    """Rows that share a label are dependent, and their average is one value."""

    label: str


@dataclass(frozen=True)
class Pairs:
    """Two groups' averages over the rows that share a label are one unit."""

    label: str
    ratio: bool = False


@dataclass(frozen=True)
class Population:
    """The units are drawn without replacement. `Assumptions` says from how many."""

    each: "Sampling"


@dataclass(frozen=True)
class TwoArms:
    """A group and its baseline, drawn independently."""

    each: "Sampling"


Sampling: TypeAlias = Rows | Clusters | Pairs | Population | TwoArms


def caveat_of(sampling: Sampling) -> str:
    """What must be added to a method's own assumptions."""
    match sampling:
        case Rows(count):
            counted = f"; each row stands for as many such values as {count} says"
            return "" if count is None else counted
        case Clusters(label):
            return f"; a value is the average of the rows that share a {label}"
        case Pairs(label, ratio):
            what = "a pair" if ratio else "the difference"
            return f"; a value is {what} of the two groups' averages over one {label}"
        case Population(each) | TwoArms(each):
            return caveat_of(each)
        case _:
            assert_never(sampling)


def what_n_counts(sampling: Sampling) -> str:
    match sampling:
        case Rows():
            return "values"
        case Clusters():
            return "clusters"
        case Pairs():
            return "pairs"
        case Population(each):
            return what_n_counts(each)
        case TwoArms(each):
            return f"{what_n_counts(each)} in each arm"
        case _:
            assert_never(sampling)
