"""Build the samples for --versus, which compares each group with a baseline.

The two groups are either independent arms, or with --pair, matched on a label. A *contrast* is
the quantity that is bounded: their difference, or with --ratio their ratio.
"""

from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from catoni_cli.analysis.rows.collect import Arranged
from catoni_cli.analysis.rows.designs.single_samples import build_single_samples
from catoni_cli.analysis.rows.gather import Gathered
from catoni_cli.analysis.rows.group import (
    NO_BASELINE,
    Comparisons,
    baseline_label,
    comparisons_of,
    group_names,
)
from catoni_cli.analysis.rows.independence.factors import check_independence
from catoni_cli.analysis.rows.match import Matched, matched
from catoni_cli.analysis.rows.roles import CLUSTER_ROLES
from catoni_cli.analysis.rows.transform import Transform
from catoni_cli.analysis.rows.units import (
    Units,
    spread_over_records,
)
from catoni_cli.intervals.comparing.two_samples import TwoSamples, decimal_contrast
from catoni_cli.intervals.pairs.paired_samples import PairedSamples
from catoni_cli.model.quantity import Contrast
from catoni_cli.model.sampling import Sampling, TwoArms
from catoni_cli.numerics.arrays import floats, require

_NOT_BOTH_ZERO = "; the true values are not negative, and not both 0"
_NO_PAIRS = Matched(np.empty((2, 0)), np.empty((2, 0)), 0)


def find_comparisons(
    labels: list[list[str]], transform: Transform, contrast: Contrast
) -> Comparisons:
    """Return which group is compared with which. Under a gate, all must have a counterpart."""
    versus = baseline_label(chain(*labels), contrast.baseline, transform.steps.literal)
    comparisons = comparisons_of(labels, versus)
    if not transform.missing.gated:
        return comparisons
    return comparisons.all_matched(group_names(labels), transform.missing)


def build_contrasts(
    collected: Gathered,
    comparisons: Comparisons,
    sampling: Sampling,
    contrast: Contrast,
) -> Units[Any]:
    """Return a record for each column and comparison, of two independent arms or of pairs."""
    if isinstance(sampling, TwoArms):
        return _compare_independent_arms(collected, comparisons, sampling, contrast)
    return _compare_pairs(collected, comparisons, sampling, contrast)


def _compare_independent_arms(
    collected: Gathered, comparisons: Comparisons, sampling: TwoArms, contrast: Contrast
) -> Units[TwoSamples]:
    """Return the comparisons of unpaired groups. Only a quantile's may share clusters."""
    if _share_clusters(collected, comparisons):
        cluster_names = collected.transform.source.columns.names(*CLUSTER_ROLES)
        require(
            not contrast.can_average_rows,
            "a --cluster has rows in both groups, so they are not independent; "
            f"use --pair {' --pair '.join(cluster_names)} instead",
        )
        sampling = replace(sampling, independent=False)
    smallest = min(column.least.min(initial=0) for column in collected.columns)
    require(
        not contrast.ratio or smallest >= 0,
        "--ratio needs values that are not negative; drop it, to bound the difference",
    )
    of_records = comparisons.in_each_column(
        len(collected.columns), len(collected.labels[0])
    )
    return two_arms(build_single_samples(collected, sampling), of_records, contrast)


def _compare_pairs(
    collected: Gathered,
    comparisons: Comparisons,
    sampling: Sampling,
    contrast: Contrast,
) -> Units[PairedSamples]:
    """Return the comparisons of groups whose values are matched on the --pair labels."""
    transform = collected.transform
    pairs = [
        _NO_PAIRS
        if baseline == NO_BASELINE
        else matched(
            column, [group, baseline], transform.known, transform.missing.policy
        )
        for column in collected.columns
        for group, baseline in zip(
            comparisons.groups, comparisons.baselines, strict=True
        )
    ]
    # It is the pairs' differences that must be independent, so the arms are not checked.
    differences = [
        Arranged(
            np.array([lined_up.least.shape[1]]),
            lined_up.least[0] - lined_up.most[1],
            lined_up.most[0] - lined_up.least[1],
        )
        for lined_up in (pairs if collected.in_order else [])
    ]
    arms = build_single_samples(replace(collected, in_order=[]), sampling)
    of_records = comparisons.in_each_column(
        len(collected.columns), len(collected.labels[0])
    )
    samples = _with_paired_data(
        _label_comparisons(arms, of_records, contrast), pairs, contrast
    )
    unmatched = sum(lined_up.unmatched for lined_up in pairs)
    notices = transform.missing.notices(
        unmatched, "label", " with a value on one side only"
    )
    factors = check_independence(differences, transform)
    return replace(samples, notices=samples.notices + notices, variance_factors=factors)


def two_arms(
    arms: Units[Any], comparisons: Comparisons, contrast: Contrast
) -> Units[TwoSamples]:
    """Turn a record for each arm into one for each comparison. `comparisons` indexes `arms`."""
    present = arms.present[comparisons.groups] & comparisons.of_baselines(
        arms.present, False
    )
    require(
        present.any(), "no group has both values and a baseline to be compared with"
    )
    index_in_data = np.cumsum(arms.present) - 1
    group_indices = index_in_data[comparisons.groups[present]]
    baseline_indices = index_in_data[comparisons.baselines[present]]
    return replace(
        _label_comparisons(arms, comparisons, contrast),
        data=TwoSamples(arms.data, group_indices, baseline_indices),
        present=present,
        described=arms,
    )


def _label_comparisons(
    arms: Units[Any], comparisons: Comparisons, contrast: Contrast
) -> Units[Any]:
    """Return the names, counts and estimate of each comparison. The data are still the arms'."""
    groups, baseline_mean = (
        comparisons.groups,
        comparisons.of_baselines(arms.mean, np.nan),
    )
    return replace(
        arms,
        caveat=arms.caveat + (_NOT_BOTH_ZERO if contrast.ratio else ""),
        notices=arms.notices + comparisons.notices,
        variance_factors={
            q: np.maximum(factors[groups], comparisons.of_baselines(factors, 1))
            for q, factors in arms.variance_factors.items()
        },
        column=arms.column[groups],
        group=arms.group[groups],
        n=arms.n[groups],
        mean=decimal_contrast(arms.mean[groups], baseline_mean, contrast.ratio),
        missing=arms.missing[groups] + comparisons.of_baselines(arms.missing, 0),
        rows=None if arms.rows is None else arms.rows[groups],
        strata=None if arms.strata is None else arms.strata[groups],
        baseline=comparisons.of_baselines(arms.group, None),
        baseline_n=comparisons.of_baselines(arms.n, 0),
        lacks_baseline=comparisons.baselines == NO_BASELINE,
    )


def _with_paired_data(
    samples: Units[Any], pairs: list[Matched], contrast: Contrast
) -> Units[PairedSamples]:
    """Put the matched values in as each comparison's data, and count pairs as its n."""
    sizes = np.array([lined_up.least.shape[1] for lined_up in pairs])
    present = sizes > 0
    require(
        present.any(),
        "--pair finds no label in both groups; spell them alike, since 1 is not 1.0 here",
    )
    data = PairedSamples(
        np.hstack([lined_up.least for lined_up in pairs]),
        np.hstack([lined_up.most for lined_up in pairs]),
        np.r_[0, np.cumsum(sizes[present])],
    )
    means, baseline_means = data.means
    samples = replace(
        samples,
        data=data,
        present=present,
        n=floats(sizes),
        baseline_n=floats(sizes),
        mean=spread_over_records(
            decimal_contrast(means, baseline_means, contrast.ratio), present
        ),
        # A missing cell that leaves its label unmatched is one missing value, not two.
        missing=np.maximum(samples.missing, [lined_up.unmatched for lined_up in pairs]),
    )
    of_differences = samples.known.for_differences()
    return replace(
        samples, described=replace(samples, data=data.differences, known=of_differences)
    )


def _share_clusters(collected: Gathered, comparisons: Comparisons) -> bool:
    """Whether any cluster has rows both in a group and in its baseline."""
    for column in collected.columns:
        if column.units is None:
            continue
        cluster_codes = column.by_group(column.units)
        for group, baseline in zip(
            comparisons.groups, comparisons.baselines, strict=True
        ):
            if (
                baseline != NO_BASELINE
                and np.isin(cluster_codes[group], cluster_codes[baseline]).any()
            ):
                return True
    return False
