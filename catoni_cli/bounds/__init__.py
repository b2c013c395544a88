"""Concentration inequalities, each in a file of its own.

An inequality relates the sample size n, the failure probability eps and the deviation
of an estimate from the truth. It is built from assumptions, such as a range or a
variance, and never from the sample. `inequality.py` has the base class, and this file
lists the inequalities for a mean and picks those that given assumptions allow.
"""

from catoni_cli.bounds.bennett import Bennett, Bernstein, Explicit, HoeffdingKl
from catoni_cli.bounds.bentkus import Bentkus
from catoni_cli.bounds.catoni import Catoni, Sharp
from catoni_cli.bounds.chebyshev import Chebyshev
from catoni_cli.bounds.chernoff import Legendre, VarianceForm
from catoni_cli.bounds.hoeffding import Hoeffding, WithoutReplacement
from catoni_cli.bounds.inequality import Inequality, Tail
from catoni_cli.bounds.sub_gaussian import SubGamma, SubGaussian
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import MethodFamily

# The bounds on a mean, by the command that offers them. A command's default is the first
# that the assumptions allow.
FAMILIES: dict[MethodFamily, tuple[type[Inequality], ...]] = {
    "hoeffding": (SubGaussian, Hoeffding, WithoutReplacement),
    "bennett": (SubGamma, Bennett, Bernstein, Explicit, HoeffdingKl, Bentkus),
    "chernoff": (Legendre, VarianceForm),
    "catoni-mean": (Catoni, Sharp),
    "compare": (Chebyshev,),
}


def allowed_bounds(
    known: Assumptions, tail: Tail = "both", family: MethodFamily | None = None
) -> list[Inequality]:
    """Every inequality for a mean that is a guarantee under `known`.

    None of them sees data, so the smallest of their deviations is a guarantee too, for
    the estimate that its `subject` names.

    Args:
        known: what is assumed of the values.
        tail: "upper" for an estimate that is too high, "lower", or "both".
        family: only those of this command, such as "bennett".

    Example:
        >>> for bound in allowed_bounds(Assumptions(low=0, high=1), family="hoeffding"):
        ...     print(bound.method, bound.deviation(n=1000, eps=0.05).round(4))
        hoeffding 0.0429
    """
    if known.population is not None:  # the other families need independent draws
        family = "hoeffding"
    bound_classes = (
        FAMILIES[family]
        if family
        else [member for members in FAMILIES.values() for member in members]
    )
    bounds = (
        bound_class.from_assumptions(known, tail) for bound_class in bound_classes
    )
    return [bound for bound in bounds if bound is not None]
