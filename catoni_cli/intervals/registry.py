"""For a quantity, a sampling and the assumptions: one method, or one refusal that says why.

The choice sees the samples' sizes and the level, and never a value.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, assert_never

from catoni_cli.errors import InputError
from catoni_cli.intervals.means.tightest import tightest, tightest_for_two
from catoni_cli.intervals.method import ArmMethod, Method
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.model.quantity import (
    Contrast,
    Mean,
    Metrics,
    OfOneSample,
    Quantile,
    Quantity,
    RatioOfTotals,
    Total,
    in_each_sample,
)
from catoni_cli.model.sampling import (
    Clusters,
    Pairs,
    Population,
    Proxy,
    RowAverages,
    Rows,
    Sampling,
    Strata,
    Trials,
    TwoArms,
)
from catoni_cli.numerics.arrays import require

# Most methods are imported where they are chosen, since start-up time counts.

_ANY_LEVEL = Level()
_PAIR_WITH_WHAT = "--pair needs --versus, the group to match the others with"
_SUM_OF_WHAT = (
    "--sum needs to know how many values there are in all: give --population or --sizes"
)
_SUM_OF_AVERAGES = (
    "--sum would add up averages here; give each unit one row, with its total"
)


def method_for(
    quantity: Quantity,
    sampling: Sampling,
    known: Assumptions,
    sizes: Sequence[float] = (1,),
    level: Level = _ANY_LEVEL,
) -> Method[Any]:
    """`sizes` has the n of each arm. Whether it refuses depends on neither them nor the level."""
    if isinstance(quantity, Metrics):
        from catoni_cli.intervals.metrics import CLOPPER_PEARSON

        return CLOPPER_PEARSON
    arm = sampling.each if isinstance(sampling, TwoArms) else sampling
    if isinstance(arm, Strata | Proxy):
        return _for_weighted_sum(quantity, arm, known)
    if isinstance(quantity, Contrast):
        return _for_contrast(quantity, sampling, known, sizes, level)
    match sampling:
        case Rows() | RowAverages() | Trials() | Clusters():
            return _for_each_arm(quantity, sampling, known, sizes, level)
        case Population(each):
            require(
                isinstance(quantity, Mean | Total),
                "--population is only for a mean or its --sum; a quantile and --per need independent draws",
            )
            require(
                not known.has_spread,
                "--population takes no variance, moment or kurtosis",
            )
            require(
                not isinstance(each, Strata | Proxy),
                "--population goes with neither --strata, which take --sizes, nor --proxy",
            )
            if isinstance(quantity, Mean):
                return method_for(quantity, each, known, sizes, level)
            from catoni_cli.intervals.means.total import TimesPopulation

            require(isinstance(each, Rows | Trials), _SUM_OF_AVERAGES)
            return TimesPopulation(
                tightest(known, sizes[0], level), known.population or 0
            )
        case Pairs() | Strata() | Proxy() | TwoArms():
            raise InputError(_PAIR_WITH_WHAT)
        case _:
            assert_never(sampling)


def _for_each_arm(
    quantity: OfOneSample,
    sampling: Sampling,
    known: Assumptions,
    sizes: Sequence[float],
    level: Level,
) -> ArmMethod[Any]:
    """For one sample, or for each of two."""
    match quantity:
        case Mean():
            return _for_mean(sampling, known, sizes, level)
        case Quantile(q):
            assert q is not None  # it is None only in the words for several records
            return _for_quantile(q, sampling, known)
        case RatioOfTotals():
            require(
                isinstance(sampling, Rows),
                "--per takes each row as it is, and these look like averages; give each unit a row",
            )
            return _for_ratio("--per", known)
        case Total():
            raise InputError(_SUM_OF_WHAT)
        case _:
            assert_never(quantity)


def _for_mean(
    sampling: Sampling, known: Assumptions, sizes: Sequence[float], level: Level
) -> ArmMethod[Any]:
    if isinstance(sampling, RowAverages):
        from catoni_cli.intervals.means.classical import ChernoffKl

        require(
            known.bounded and not known.has_spread and known.population is None,
            "--count says that all of a row's values are equal, but these look like averages, "
            "which take a finite --range and nothing else; for rates, use --successes COL/COL",
        )
        return _one_of(ChernoffKl, known)
    if len(sizes) == 1:
        return tightest(known, sizes[0], level)
    return tightest_for_two(known, sizes[0], sizes[1], level)


def _for_quantile(q: float, sampling: Sampling, known: Assumptions) -> ArmMethod[Any]:
    from catoni_cli.intervals.quantiles.quantile import OrderStatistics

    require(
        not known.has_spread, "a quantile's interval has no use for a variance; drop it"
    )
    require(
        not isinstance(sampling, RowAverages),
        "averages say nothing of the quantiles of their values; give the values",
    )
    if isinstance(sampling, Clusters) and not sampling.averaged:
        from catoni_cli.intervals.quantiles.cluster_shares import ClusterShares

        return _one_of(ClusterShares, known, q)
    return _one_of(OrderStatistics, known, q)


def _for_ratio(flags: str, known: Assumptions) -> ArmMethod[Any]:
    """Of the totals of matched values."""
    from catoni_cli.intervals.delta import DeltaRatio
    from catoni_cli.intervals.pairs.paired_ratio import PairedRatio

    if known.says_nothing:
        return _one_of(DeltaRatio, known)
    require(
        known.bounded and known.low >= 0 and not known.has_spread,
        f"{flags} takes a --range with two finite ends, from 0 or more, and no variance",
    )
    return _one_of(PairedRatio, known)


@lru_cache(maxsize=64)  # one object, so that samples of every size share a batch
def _one_of(kind: Callable[..., ArmMethod[Any]], *arguments: object) -> ArmMethod[Any]:
    return kind(*arguments)


def _for_weighted_sum(
    quantity: Quantity, sampling: Strata | Proxy, known: Assumptions
) -> Method[Any]:
    from catoni_cli.intervals.pooled import Pooled, Satterthwaite

    flag = "--proxy" if isinstance(sampling, Proxy) else "--strata"
    own, contrast = in_each_sample(quantity), isinstance(quantity, Contrast)
    require(
        isinstance(own, Mean | Total),
        f"{flag} is only for a mean or its --sum, since quantiles and --per do not add up",
    )
    require(
        not known.has_spread,
        f"{flag} takes a range, and no variance, moment or kurtosis",
    )
    require(
        not (isinstance(quantity, Contrast) and quantity.ratio),
        f"no theorem here bounds a --ratio with {flag}; drop it, to bound the difference",
    )
    require(
        not (known.one_end_only and (contrast or isinstance(sampling, Proxy))),
        f"with {flag}, a half-open --range bounds neither end of this; close it",
    )
    if isinstance(sampling, Proxy):
        needs = _needs_of_proxy(quantity, known)
    else:
        needs = _needs_of_strata(quantity, sampling, known)
    if not known.has_range:
        return Satterthwaite(needs)
    if known.bounded:
        return Pooled(needs)
    return Pooled(needs, "lower" if math.isfinite(known.low) else "upper")


def _needs_of_proxy(quantity: Quantity, known: Assumptions) -> str:
    require(
        not isinstance(quantity, Contrast),
        "--proxy does not go with --versus; compare --joint intervals",
    )
    require(isinstance(quantity, Mean), "--proxy does not go with --sum")
    in_range = (
        f", with value and proxy {known.range_words()}" if known.has_range else ""
    )
    return (
        f"independent, identically distributed rows{in_range}; the measured rows were "
        "chosen at random, every row had the same chance of being measured, and the proxy was not fitted on them"
    )


def _needs_of_strata(quantity: Quantity, strata: Strata, known: Assumptions) -> str:
    contrast, paired = isinstance(quantity, Contrast), isinstance(strata.each, Pairs)
    require(
        not isinstance(strata.each, RowAverages),
        "--strata takes no averages under --count; use --successes COL/COL",
    )
    require(contrast or not paired, _PAIR_WITH_WHAT)
    if isinstance(in_each_sample(quantity), Total):
        require(strata.sized, _SUM_OF_WHAT)
        require(not contrast, "--sum does not go with --versus; use --minus")
        require(isinstance(strata.each, Rows | Trials), _SUM_OF_AVERAGES)
    final = known.of_differences() if paired else known
    in_range = f", {final.range_words()}" if known.has_range else ""
    samples = "two independent samples, each of " if contrast and not paired else ""
    # Whoever knows a stratum's size is likely to have drawn from it without replacement.
    is_total = isinstance(quantity, Total)
    draws = "the draws were made with replacement, and " if is_total else ""
    return (
        f"{samples}independent values, with a common mean within each stratum{in_range}; "
        f"{draws}the strata and their weights were fixed beforehand"
    )


def _for_contrast(
    contrast: Contrast,
    sampling: Sampling,
    known: Assumptions,
    sizes: Sequence[float],
    level: Level,
) -> Method[Any]:
    require(
        not (contrast.needs_assumptions and known.one_end_only),
        "a half-open --range bounds neither end of a comparison of means; close it, add a "
        "variance, or compare quantiles",
    )
    require(
        known.low >= 0
        or known.says_nothing
        or not (contrast.ratio and contrast.needs_assumptions),
        "--ratio needs values that cannot be negative; say so with --range 0:B, "
        "--range 0:inf and a variance, or --binary",
    )
    match sampling:
        case TwoArms(each, independent):
            from catoni_cli.intervals.comparing.comparer import Comparer
            from catoni_cli.intervals.comparing.contrast import Union

            base = _for_each_arm(contrast.of, each, known, (sizes[0], sizes[-1]), level)
            if independent:
                return Comparer.of(base, contrast.ratio, max(sizes), level)
            require(
                not contrast.can_average_rows,
                "the groups share clusters, so they are not independent; use --pair instead",
            )
            return Comparer(base, (Union(base, contrast.ratio),), contrast.ratio)
        case Pairs():
            return _for_pairs(contrast, known, sizes[0], level)
        case Population():
            raise InputError("--population does not go with --versus")
        case Rows() | RowAverages() | Trials() | Clusters() | Strata() | Proxy():
            raise InputError("--versus needs groups: several files, or --by")
        case _:
            assert_never(sampling)


def _for_pairs(
    contrast: Contrast, known: Assumptions, n: float, level: Level
) -> Method[Any]:
    from catoni_cli.intervals.pairs.paired_difference import PairedDifference

    require(
        isinstance(contrast.of, Mean),
        "--pair is for means: a difference of quantiles is no quantile of the differences",
    )
    if not contrast.ratio:
        return PairedDifference(tightest(known.of_differences(), n, level))
    return _for_ratio("--ratio with --pair", known)
