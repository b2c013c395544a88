"""The methods that a command named after an inequality applies to a sample."""

from catoni_cli.analysis.question import Choice
from catoni_cli.analysis.textbook.by_name import chosen
from catoni_cli.bounds.catoni import FixedScale
from catoni_cli.errors import InputError
from catoni_cli.intervals.means.approximate import PluginCatoni, Student
from catoni_cli.intervals.means.catoni import MomentInterval
from catoni_cli.intervals.means.classical import (
    CatoniInterval,
    ChernoffKl,
    EmpiricalBernstein,
    FromInequality,
)
from catoni_cli.intervals.means.tightest import METHODS, methods_given
from catoni_cli.intervals.method import IntervalMethod
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Family
from catoni_cli.numerics.arrays import require

_FINITE_RANGE = (
    "a --range with two finite ends, such as 0:1, known before seeing the data"
)
_NEEDS: dict[Family, str] = {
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
    return methods_given(known, (*METHODS, *textbook))


def named_methods(
    known: Assumptions, choice: Choice, mean_only: bool
) -> list[IntervalMethod]:
    """Those of a textbook command, or for `compare`, all of them."""
    allowed = allowed_methods(known)
    if choice.family == "compare":
        usable = [one for one in allowed if one.from_mean_alone or not mean_only]
        usable = chosen(usable, choice.name or "all", [one.method for one in usable])
        if mean_only:
            return usable
        return [*(usable or [PluginCatoni(known)]), Student(known)]
    methods = [method for method in allowed if method.family == choice.family]
    # A command's default is the inequality that it is named after.
    methods.sort(key=lambda method: not isinstance(method, FromInequality))
    if choice.family == "catoni-mean":
        if choice.alpha is not None and known.variance is not None:
            fixed = FixedScale(variance=known.variance, scale=choice.alpha)
            return [CatoniInterval(known, fixed)]
        methods += MomentInterval.given(known)
        methods = methods or [PluginCatoni(known, choice.alpha)]
    methods = [method for method in methods if method.from_mean_alone or not mean_only]
    if not methods:
        require(
            choice.family != "catoni-mean",
            "catoni-mean needs values, and these may be averages; use mean",
        )
        raise InputError(f"{choice.family} needs {_NEEDS[choice.family]}")
    return chosen(methods, choice.name, [one.name_in(choice.family) for one in methods])
