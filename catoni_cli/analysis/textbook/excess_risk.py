"""Which rates bound the excess risk of a minimiser, given what is known of its losses."""

from dataclasses import MISSING, dataclass, fields

from catoni_cli.analysis.textbook.by_name import chosen, names_in
from catoni_cli.bounds.erm import (
    Chaining,
    Entropy,
    ExcessRisk,
    Fast,
    Margin,
    Slow,
    SlowTuned,
)
from catoni_cli.bounds.heavy import HeavyBall, HeavyFinite, KMeansRate
from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import require

RATES: tuple[type[ExcessRisk], ...] = (
    Slow,
    SlowTuned,
    Chaining,
    Entropy,
    Fast,
    Margin,
    HeavyBall,
    HeavyFinite,
    KMeansRate,
)


@dataclass(frozen=True, kw_only=True)
class Losses:
    """What is known of a class of losses. The names are those of the rates' own fields."""

    dim: float | None = None
    lipschitz: float | None = None
    ball_radius: float | None = None
    loss_range: float | None = None
    entropy: tuple[float, float] | None = None
    smoothness: float | None = None
    curvature: float | None = None
    chi: float | None = None
    margin: tuple[float, float] | None = None
    classes: float | None = None
    clusters: float | None = None
    variance: float | None = None


def excess_rates(losses: Losses, name: str | None) -> list[ExcessRisk]:
    """The rates that these facts allow. Every fact must serve one of them."""
    stated = {key: value for key, value in vars(losses).items() if value is not None}
    kinds = [
        kind for kind in RATES if (kind is KMeansRate) == (losses.clusters is not None)
    ]
    if losses.clusters is not None and losses.lipschitz is not None:
        raise InputError(
            "--lipschitz does not go with --clusters, which fixes the loss"
        )
    if losses.classes is not None and losses.dim is not None:
        raise InputError(
            "--dim describes a ball, and --classes a finite set; give one of them"
        )
    takes = {kind: {one.name for one in fields(kind)} for kind in kinds}
    lacks = {
        kind: [
            one.name
            for one in fields(kind)
            if one.default is MISSING and one.name not in stated
        ]
        for kind in kinds
    }
    allowed = [kind for kind in kinds if not lacks[kind]]
    for method in names_in(name):
        asked = [lacks[kind] for kind in kinds if kind.method == method]
        if asked and all(asked):
            raise InputError(f"--method {method} needs {_flags(min(asked, key=len))}")
    require(
        bool(allowed),
        "erm-rate needs --dim and --lipschitz, or --entropy and --loss-range, "
        "or --classes and a variance, or --clusters, --dim and a variance",
    )
    for fact in stated.keys() - {key for kind in allowed for key in takes[kind]}:
        wanting = [lacks[kind] for kind in kinds if fact in takes[kind]]
        cause = (
            f"also needs {_flags(min(wanting, key=len))}"
            if wanting
            else "has no use here"
        )
        raise InputError(f"{_flags([fact])} {cause}")
    rates = [
        kind(**{key: stated[key] for key in takes[kind] & stated.keys()})
        for kind in allowed
    ]
    return chosen(rates, name or "all", [rate.method for rate in rates])


def _flags(facts: list[str]) -> str:
    names = (fact.removeprefix("ball_").replace("_", "-") for fact in facts)
    return " and ".join(f"--{name}" for name in names)
