"""The fixed sets of words that flags accept and that records hold.

The help imports this module, so it must not import NumPy, which would slow down --help.
"""

from typing import Literal, TypeAlias

# Which confidence limits are wanted.
Side: TypeAlias = Literal["upper", "lower", "both"]
# What to do with a missing cell. "worst" allows for any value in the range.
MissingPolicy: TypeAlias = Literal["skip", "error", "worst"]
# What a user may ask for. "zero" reads a missing value as 0, and refuses any other gap.
MissingChoice: TypeAlias = Literal["skip", "error", "worst", "zero"]
# The outcome of a gate (a pass/fail test): its claim is proved, disproved, or neither.
Verdict: TypeAlias = Literal["shown", "refuted", "undecided"]
MetricName: TypeAlias = Literal["accuracy", "precision", "recall", "specificity", "f1"]
# The mildest verdict that makes a gate fail.
FailOn: TypeAlias = Literal["undecided", "refuted"]
OutputFormat: TypeAlias = Literal["table", "csv", "tsv", "json", "markdown", "latex"]

# The command that offers a method. Those of `mean` are used when none is named.
MethodFamily: TypeAlias = Literal[
    "mean", "hoeffding", "bennett", "chernoff", "catoni-mean", "compare"
]

# The parameters of an inequality that may be given as a list or a range of values.
SweptParameter: TypeAlias = Literal[
    "kl", "risk", "classes", "dim", "vc", "sigma", "variance"
]
# Further fields that a record may have when an inequality is solved for n, eps or a deviation.
DetailField: TypeAlias = Literal[
    "exact",
    "distance",
    "gap",
    "alpha",
    "risk",
    "kl",
    "bound",
    "floor",
    "approx_deviation",
    "approx_n",
    "approx_eps",
]
