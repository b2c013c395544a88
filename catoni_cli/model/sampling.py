"""How rows become independent units, and the words for that."""

from dataclasses import dataclass
from typing import TypeAlias, assert_never


@dataclass(frozen=True)
class Rows:
    """Each row is a value, or with a `count` column, that many equal ones."""

    count: str | None = None


@dataclass(frozen=True)
class RowAverages:
    """Each row may be the average of `count` values, so only their total is known."""

    count: str


@dataclass(frozen=True)
class Trials:
    """Each row gives the successes among so many independent trials."""

    count: str


@dataclass(frozen=True)
class Clusters:
    """Rows that share a label, or lie in one block, are dependent."""

    label: str
    block: int | None = None
    averaged: bool = True  # or else a value is a random row of a random cluster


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
class Strata:
    """Each label's units have a mean of their own, and a weight that was fixed beforehand."""

    each: "Sampling"
    label: str
    sized: bool = False  # or else they weigh the same
    ranged: bool = False


@dataclass(frozen=True)
class Proxy:
    """A random part of the rows have a value, and all have a stand-in for it."""

    label: str


@dataclass(frozen=True)
class TwoArms:
    """A group and its baseline. They are independent unless they share clusters."""

    each: "Sampling"
    independent: bool = True


Sampling: TypeAlias = (
    Rows
    | RowAverages
    | Trials
    | Clusters
    | Pairs
    | Population
    | Strata
    | Proxy
    | TwoArms
)


def in_each_arm(sampling: Sampling) -> Sampling:
    """The units themselves."""
    while isinstance(sampling, Population | Strata | TwoArms):
        sampling = sampling.each
    return sampling


def caveat_of(sampling: Sampling) -> str:
    """What must be added to a method's own assumptions."""
    match sampling:
        case Rows(count):
            counted = f"; each row stands for as many such values as {count} says"
            return "" if count is None else counted
        case RowAverages(count):
            return (
                f"; each row stands for as many such values as {count} says, and since it "
                "may be their average, only their total is used"
            )
        case Trials(count):
            return f"; column {count} gives each row's number of such values, and all share one rate"
        case Clusters(label, block, averaged):
            rows = f"the rows that share a {label}"
            if block:
                rows = f"a block of {block} consecutive rows"
            return f"; {'a value is the average of' if averaged else 'a cluster is'} {rows}"
        case Pairs(label, ratio):
            what = "a pair" if ratio else "the difference"
            return f"; a value is {what} of the two groups' averages over one {label}"
        case Strata(each, label, sized, ranged):
            listed = f"with the size{' and the range' if ranged else ''} listed for it"
            weights = listed if sized else "and all weigh the same"
            inside = f" in one {label}" if isinstance(each, Clusters | Pairs) else ""
            return f"; a stratum is a {label}, {weights}{caveat_of(each)}{inside}"
        case Proxy(label):
            return f"; the proxy is {label}, and a missing cell was not measured"
        case Population(Clusters() as each):
            kind = "block" if each.block else "cluster"
            return (
                f"{caveat_of(each)}, every row of each sampled {kind} is present, "
                f"and the population counts {what_n_counts(each)}"
            )
        case Population(each) | TwoArms(each):
            return caveat_of(each)
        case _:
            assert_never(sampling)


def what_n_counts(sampling: Sampling) -> str:
    match sampling:
        case Rows() | RowAverages():
            return "values"
        case Trials():
            return "trials"
        case Clusters(block=block):
            return "blocks" if block else "clusters"
        case Pairs():
            return "pairs"
        case Proxy():
            return "measured rows"
        case Population(each) | Strata(each):
            return what_n_counts(each)
        case TwoArms(each):
            return f"{what_n_counts(each)} in each arm"
        case _:
            assert_never(sampling)
