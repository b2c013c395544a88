"""Which rates bound the excess risk of a minimiser, given what is known of its losses."""

from dataclasses import MISSING, fields
from typing import Any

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


def excess_rates(name: str | None, **facts: Any) -> list[ExcessRisk]:
    """The rates that the facts allow. Each is named as a rate's field is, and must serve one."""
    stated = {key: value for key, value in facts.items() if value is not None}
    kinds = [kind for kind in RATES if (kind is KMeansRate) == ("clusters" in stated)]
    require(
        not {"clusters", "lipschitz"} <= stated.keys(),
        "--lipschitz does not go with --clusters, which fixes the loss",
    )
    require(
        not {"classes", "dim"} <= stated.keys(),
        "--dim describes a ball, and --classes a finite set; give one of them",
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
