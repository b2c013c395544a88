"""Choose the bounds that `catoni erm-rate` can apply, from the flags that it was given.

The excess risk of a fitted model is its true risk less that of the best model in its class.
Each bound on it, called a rate, is a dataclass whose fields are the facts that it needs,
such as `dim` and `lipschitz`. See "Excess risk" in docs/theorems/learning.md.
"""

from collections.abc import Collection
from dataclasses import MISSING, fields
from typing import Any

from catoni_cli.analysis.textbook.by_name import choose_by_name, split_method_names
from catoni_cli.bounds.excess_risk import (
    Chaining,
    Entropy,
    ExcessRisk,
    Fast,
    FiniteClass,
    Margin,
    Slow,
    SlowTuned,
)
from catoni_cli.bounds.heavy_tailed_risk import (
    HeavyBall,
    HeavyEntropy,
    HeavyFinite,
    KMeansRate,
)
from catoni_cli.bounds.rademacher import Rademacher, VapnikChervonenkis
from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import require

RATES: tuple[type[ExcessRisk], ...] = (
    Slow,
    SlowTuned,
    Chaining,
    Entropy,
    FiniteClass,
    Fast,
    Margin,
    HeavyBall,
    HeavyFinite,
    HeavyEntropy,
    KMeansRate,
    VapnikChervonenkis,
    Rademacher,
)

# For each kind of rate, the facts that it requires and that were not stated.
_MissingFacts = dict[type[ExcessRisk], list[str]]


def excess_rates(method_flag: str | None, **facts: Any) -> list[ExcessRisk]:
    """Build every rate that the facts allow, or those of them that --method names.

    Each fact is named as a rate's field is, and is None if it was not stated. A stated fact
    that no allowed rate uses is refused, so that no flag is ignored. Several rates can have
    one name: with --classes, --entropy and a variance, `heavy` has one for each description
    of the class.
    """
    stated = {fact: value for fact, value in facts.items() if value is not None}
    require(
        not {"clusters", "lipschitz"} <= stated.keys(),
        "--lipschitz does not go with --clusters, which fixes the loss",
    )
    require(
        not {"classes", "dim"} <= stated.keys(),
        "--dim describes a ball, and --classes a finite set; give one of them",
    )
    require(
        stated.keys() != {"vc", "loss_range"}
        and ("vc" not in stated or stated.get("loss_range", 1) == 1),
        "--vc is for the 0-1 loss, whose range is 1; drop --loss-range",
    )
    # With --clusters only the k-means rate applies, and without it only the others do.
    kinds = [kind for kind in RATES if (kind is KMeansRate) == ("clusters" in stated)]
    missing = {kind: _missing_facts(kind, stated) for kind in kinds}
    _require_facts_for_named_methods(method_flag, missing)
    allowed = [kind for kind in kinds if not missing[kind]]
    if not allowed and "rademacher" in stated:
        raise _unused_fact_error("rademacher", missing)
    require(
        bool(allowed),
        "erm-rate needs --dim and --lipschitz, or --vc, or --rademacher and --loss-range, "
        "or --clusters, --dim and a variance; or else --classes or --entropy, with "
        "--loss-range or a variance",
    )
    used_facts = {fact for kind in allowed for fact in _accepted_facts(kind)}
    if unused_facts := [fact for fact in stated if fact not in used_facts]:
        raise _unused_fact_error(unused_facts[0], missing)
    rates = [
        kind(**{fact: stated[fact] for fact in _accepted_facts(kind) & stated.keys()})
        for kind in allowed
    ]
    names = list(dict.fromkeys(rate.method for rate in rates))
    chosen_names = choose_by_name(names, method_flag or "all", names)
    return [rate for name in chosen_names for rate in rates if rate.method == name]


def _accepted_facts(kind: type[ExcessRisk]) -> set[str]:
    """Return the facts that a kind of rate can use, whether required or optional."""
    return {field.name for field in fields(kind)}


def _missing_facts(kind: type[ExcessRisk], stated: Collection[str]) -> list[str]:
    """Return the facts that a kind of rate requires, and that were not stated."""
    return [
        field.name
        for field in fields(kind)
        if field.default is MISSING and field.name not in stated
    ]


def _require_facts_for_named_methods(
    method_flag: str | None, missing: _MissingFacts
) -> None:
    """Refuse a --method that lacks a fact, and name the fewest flags that would complete it."""
    for name in split_method_names(method_flag):
        # Kinds can have the same name: `heavy` is for a ball, a finite set or an entropy.
        remedies = [facts for kind, facts in missing.items() if kind.method == name]
        if remedies and all(remedies):
            raise InputError(
                f"--method {name} needs {_as_flags(min(remedies, key=len))}"
            )


def _unused_fact_error(fact: str, missing: _MissingFacts) -> InputError:
    """Return the refusal of an unused fact, with the fewest flags that would put it to use."""
    remedies = [
        facts
        for kind, facts in missing.items()
        if facts and fact in _accepted_facts(kind)
    ]
    flag = _as_flags([fact])
    if not remedies:
        return InputError(
            f"{flag} is not used by any method that these flags allow; drop it"
        )
    return InputError(f"{flag} also needs {_as_flags(min(remedies, key=len))}")


def _as_flags(facts: list[str]) -> str:
    """Spell facts as flags: ["ball_radius", "loss_range"] is "--radius and --loss-range"."""
    names = (fact.removeprefix("ball_").replace("_", "-") for fact in facts)
    # The command passes n along with --rademacher, so it is never asked for separately.
    return " and ".join(f"--{name}" for name in names if name != "n")
