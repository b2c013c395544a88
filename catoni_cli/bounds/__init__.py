"""Inequalities: arrays in, arrays out. Each is solved for n, eps or the deviation."""

from catoni_cli.bounds.assumptions import Assumptions
from catoni_cli.bounds.bennett import Bennett, Bernstein, Explicit, HoeffdingKl
from catoni_cli.bounds.bentkus import Bentkus
from catoni_cli.bounds.catoni import Catoni, FixedScale, Sharp
from catoni_cli.bounds.chebyshev import Chebyshev
from catoni_cli.bounds.chernoff import Legendre, VarianceForm, cumulant_table
from catoni_cli.bounds.hoeffding import Hoeffding, UnequalRanges, WithoutReplacement
from catoni_cli.bounds.inequality import Inequality, Tail
from catoni_cli.bounds.laws import FiniteLaw, Law, Mixture

# The bounds on a mean, by the command that offers them; each command's default comes first.
FAMILIES: dict[str, tuple[type[Inequality], ...]] = {
    "hoeffding": (Hoeffding,),
    "bennett": (Bennett, Bernstein, Explicit, HoeffdingKl, Bentkus),
    "chernoff": (Legendre, VarianceForm),
    "catoni-mean": (Catoni, Sharp),
    "compare": (Chebyshev,),
}


def allowed_bounds(
    known: Assumptions, tail: Tail = "both", family: str | None = None
) -> list[Inequality]:
    """Every bound on a mean that the assumptions allow, or those of one family."""
    kinds = (
        FAMILIES[family]
        if family
        else [kind for members in FAMILIES.values() for kind in members]
    )
    return [bound for kind in kinds if (bound := kind.given(known, tail)) is not None]


__all__ = [
    "FAMILIES",
    "Assumptions",
    "Bennett",
    "Bentkus",
    "Bernstein",
    "Catoni",
    "Chebyshev",
    "Explicit",
    "FiniteLaw",
    "FixedScale",
    "Hoeffding",
    "HoeffdingKl",
    "Inequality",
    "Law",
    "Legendre",
    "Mixture",
    "Sharp",
    "Tail",
    "UnequalRanges",
    "VarianceForm",
    "WithoutReplacement",
    "allowed_bounds",
    "cumulant_table",
]
