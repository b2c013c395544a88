"""List the confidence intervals for a mean that can be asked for by name.

`mean` takes the tightest method from the registry. The commands that are named after an
inequality, such as `hoeffding` and `bennett`, take theirs from here, and `compare` takes them
all.
"""

from catoni_cli.analysis.question import MethodChoice
from catoni_cli.analysis.textbook.by_name import choose_by_name
from catoni_cli.bounds.catoni import FixedScale
from catoni_cli.errors import InputError
from catoni_cli.intervals.means.approximate import PluginCatoni, RobustCatoni, Student
from catoni_cli.intervals.means.catoni import MomentInterval
from catoni_cli.intervals.means.classical import (
    CatoniInterval,
    ChernoffKl,
    EmpiricalBernstein,
    FromInequality,
)
from catoni_cli.intervals.means.tightest import METHODS, applicable_methods
from catoni_cli.intervals.method import IntervalMethod
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import MethodFamily
from catoni_cli.numerics.arrays import require

_FINITE_RANGE = (
    "a --range with two finite endpoints, such as 0:1, known before seeing the data"
)
# What each command must be told before it has any method, for its error message.
_NEEDS: dict[MethodFamily, str] = {
    "hoeffding": _FINITE_RANGE,
    "chernoff": f"{_FINITE_RANGE}, for a sample",
    "bennett": "a --range (for a table), or a variance with a --bound or a --range",
}


def allowed_methods(known: Assumptions) -> list[IntervalMethod]:
    """Every method that gives a guaranteed interval for the mean under `known`.

    Each has `interval(values, eps, side)`. Choose one before seeing the data: the
    narrowest of several intervals carries no guarantee.

    Args:
        known: the `Assumptions`.

    >>> first = allowed_methods(Assumptions(binary=True))[0]
    >>> first.method, round(first.interval([1] * 10, side="lower").lower, 4)
    ('gaffke', 0.7411)
    """
    textbook = ChernoffKl, EmpiricalBernstein, FromInequality, CatoniInterval
    return applicable_methods(known, (*METHODS, *textbook))


def named_methods(
    assumptions: Assumptions, choice: MethodChoice, mean_only: bool
) -> list[IntervalMethod]:
    """Return the methods that a command applies to each sample, narrowed by any --method.

    `mean_only` says that nothing is known of a sample but its size and its mean.
    """
    allowed = allowed_methods(assumptions)
    if choice.family == "compare":
        return _compared_methods(allowed, assumptions, choice, mean_only)
    methods = [method for method in allowed if method.family == choice.family]
    # The first is the default, so put first the inequality that the command is named after.
    methods.sort(key=lambda method: not isinstance(method, FromInequality))
    if choice.family == "catoni-mean":
        if choice.alpha is not None and assumptions.variance is not None:
            fixed = FixedScale(variance=assumptions.variance, scale=choice.alpha)
            return [CatoniInterval(assumptions, fixed)]
        methods += MomentInterval.from_assumptions(assumptions)
        # With neither a variance nor a moment, there is only an approximate interval.
        methods = methods or [RobustCatoni(assumptions, choice.alpha)]
    methods = [method for method in methods if method.from_mean_alone or not mean_only]
    if not methods:
        require(
            choice.family != "catoni-mean",
            "catoni-mean needs values, and these may be averages; use mean",
        )
        raise InputError(f"{choice.family} needs {_NEEDS[choice.family]}")
    names = [method.name_in(choice.family) for method in methods]
    return choose_by_name(methods, choice.name, names)


def _compared_methods(
    allowed: list[IntervalMethod],
    assumptions: Assumptions,
    choice: MethodChoice,
    mean_only: bool,
) -> list[IntervalMethod]:
    """The methods of `compare`: by default all that are allowed, and then Student's for reference."""
    usable = [method for method in allowed if method.from_mean_alone or not mean_only]
    usable = choose_by_name(
        usable, choice.name or "all", [method.method for method in usable]
    )
    if mean_only:  # the approximate intervals need the values
        return usable
    return [*(usable or [PluginCatoni(assumptions)]), Student(assumptions)]
