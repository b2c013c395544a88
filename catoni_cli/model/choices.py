"""The fixed vocabularies. Help reads them, so this stays free of NumPy."""

from typing import Literal, TypeAlias

Side: TypeAlias = Literal["upper", "lower", "both"]
Missing: TypeAlias = Literal["skip", "error", "worst"]
Verdict: TypeAlias = Literal["shown", "refuted", "undecided"]
MetricName: TypeAlias = Literal["accuracy", "precision", "recall", "specificity", "f1"]
FailOn: TypeAlias = Literal["undecided", "refuted"]
Format: TypeAlias = Literal["table", "csv", "tsv", "json", "markdown", "latex"]

# The command that offers a method. Those of `mean` are used when none is named.
Family: TypeAlias = Literal[
    "mean", "hoeffding", "bennett", "chernoff", "catoni-mean", "compare"
]

# Parameters that take lists and ranges, and further results of a solved question.
Swept: TypeAlias = Literal["kl", "risk", "classes", "dim", "sigma", "variance"]
Detail: TypeAlias = Literal[
    "exact",
    "distance",
    "alpha",
    "risk",
    "kl",
    "bound",
    "floor",
    "approx_deviation",
    "approx_n",
    "approx_eps",
]
