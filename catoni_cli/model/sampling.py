"""The sampling designs: the ways in which the rows of a table become independent units.

A theorem needs independent values, but a row is not always one: it may be a count of trials, or
one of many rows from the same user. Each class here describes one design, and holds no data.
Fields called `count` and `label` are names of columns, kept for the printed assumptions.
`FinitePopulation`, `StratifiedSampling` and `TwoArms` wrap another design, their `inner`.
"""

from dataclasses import dataclass
from typing import TypeAlias, assert_never


@dataclass(frozen=True)
class Rows:
    """Each row is an independent value, or with a `count` column, that many equal ones."""

    count: str | None = None


@dataclass(frozen=True)
class RowAverages:
    """Each row may be the average of `count` values, so only their total is known."""

    count: str


@dataclass(frozen=True)
class Trials:
    """Each row gives the successes among `count` independent trials."""

    count: str


@dataclass(frozen=True)
class Clusters:
    """Rows that share a label, or lie in one block, are dependent. Each cluster is one unit."""

    label: str
    # With --block, the number of consecutive rows in a cluster.
    block: int | None = None
    averaged: bool = True  # or else a value is a random row of a random cluster


@dataclass(frozen=True)
class Pairs:
    """Two groups are matched by a label. Their two averages for one label are one unit."""

    label: str
    ratio: bool = False  # or else the unit's value is their difference


@dataclass(frozen=True)
class Population:
    """The units are drawn without replacement. `Assumptions` says from how many."""

    each: "Sampling"


@dataclass(frozen=True)
class Strata:
    """Each label is a stratum, with a mean of its own and a weight that was fixed beforehand."""

    each: "Sampling"
    label: str
    sized: bool = False  # --sizes gives the weights; or else they are equal
    ranged: bool = False  # --sizes also gives each stratum a range


@dataclass(frozen=True)
class Proxy:
    """Prediction-powered inference: every row has a proxy, and a random subset has the true value."""

    label: str


@dataclass(frozen=True)
class TwoArms:
    """A group is compared with its baseline. They are independent unless they share clusters."""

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
    """Unwrap a design to the one that says what a single unit is."""
    while isinstance(sampling, Population | Strata | TwoArms):
        sampling = sampling.each
    return sampling


def caveat_of(sampling: Sampling) -> str:
    """Return the clauses that a design adds to a method's printed assumptions.

    Each starts with "; ". Plain independent rows add nothing.
    """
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
        case Strata(inner, label, sized, ranged):
            listed = f"with the size{' and the range' if ranged else ''} listed for it"
            weights = listed if sized else "and all weigh the same"
            inside = f" in one {label}" if isinstance(inner, Clusters | Pairs) else ""
            return f"; a stratum is a {label}, {weights}{caveat_of(inner)}{inside}"
        case Proxy(label):
            return f"; the proxy is {label}, and a missing cell was not measured"
        case Population(Clusters() as inner):
            kind = "block" if inner.block else "cluster"
            return (
                f"{caveat_of(inner)}, every row of each sampled {kind} is present, "
                f"and the population counts {what_n_counts(inner)}"
            )
        case Population(inner) | TwoArms(inner):
            return caveat_of(inner)
        case _:
            assert_never(sampling)


def what_n_counts(sampling: Sampling) -> str:
    """Return the plural noun for what the sample size counts, such as "clusters"."""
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
        case Population(inner) | Strata(inner):
            return what_n_counts(inner)
        case TwoArms(inner):
            return f"{what_n_counts(inner)} in each arm"
        case _:
            assert_never(sampling)
