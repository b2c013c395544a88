"""The methods for one mean, and the tightest of them. The choice never sees the data."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from catoni_cli.intervals.means.approximate import PluginCatoni
from catoni_cli.intervals.means.catoni import MomentInterval
from catoni_cli.intervals.means.catoni_gaffke import CatoniGaffke
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.means.hypergeometric import Hypergeometric
from catoni_cli.intervals.means.kurtosis import KurtosisInterval
from catoni_cli.intervals.means.shared import Shared, parts_of
from catoni_cli.intervals.means.without_replacement import WithoutReplacement
from catoni_cli.intervals.method import IntervalMethod
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import require

METHODS: tuple[type[IntervalMethod], ...] = (
    Hypergeometric,
    WithoutReplacement,
    Gaffke,
    CatoniGaffke,
    MomentInterval,
    KurtosisInterval,
)


def methods_given(
    known: Assumptions, kinds: Sequence[type[IntervalMethod]]
) -> list[IntervalMethod]:
    methods = [method for kind in kinds for method in kind.given(known)]
    if known.population is not None:  # the others need independence
        return [method for method in methods if "without replacement" in method.needs]
    return methods


def tightest(known: Assumptions, n: float, level: Level) -> IntervalMethod:
    """What `mean` uses. A further assumption costs no more than sharing eps with it."""
    candidates = _candidates(known)
    if len(candidates) > 1:
        trial = level.shared(len(candidates))
        useful = [one for one in candidates if one.helps(n, trial)] or candidates[-1:]
        candidates = tuple(
            one
            for one in useful
            if not any(other.outdoes(one, n, level) for other in useful)
        )
    return _together(known, candidates)


def tightest_for_two(
    known: Assumptions, n1: float, n2: float, level: Level
) -> IntervalMethod:
    """One method for both samples of a comparison, which needs both ends of each."""
    chosen = [tightest(known, n, level.on("both")) for n in (n1, n2)]
    used = [part for one in chosen for part in parts_of(one)]
    two_ended = [
        one
        for one in _candidates(known)
        if known.bounded or not isinstance(one, Gaffke)
    ]
    return _together(
        known, tuple([one for one in two_ended if one in used] or two_ended)
    )


@lru_cache(maxsize=64)
def _candidates(known: Assumptions) -> tuple[IntervalMethod, ...]:
    methods = methods_given(known.without_implied(), METHODS)
    require(
        bool(methods) or known.population is None,
        "--population needs --binary, or a --range with two finite ends",
    )
    # Each still checks the sample against everything that was stated.
    return tuple(replace(method, known=known) for method in methods)


@lru_cache(maxsize=64)
def _together(known: Assumptions, parts: tuple[IntervalMethod, ...]) -> IntervalMethod:
    if not parts:
        return PluginCatoni(known)
    return parts[0] if len(parts) == 1 else Shared(known, parts)
