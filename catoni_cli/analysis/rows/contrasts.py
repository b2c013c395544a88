"""The units of comparisons: two independent arms, or matched pairs."""

from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from catoni_cli.analysis.rows.collect import Arranged
from catoni_cli.analysis.rows.gather import Gathered
from catoni_cli.analysis.rows.group import (
    NO_BASELINE,
    Comparisons,
    baseline_label,
    comparisons_of,
    group_names,
)
from catoni_cli.analysis.rows.match import Matched, matched
from catoni_cli.analysis.rows.roles import CLUSTER_ROLES
from catoni_cli.analysis.rows.transform import Transform
from catoni_cli.analysis.rows.units import (
    Units,
    each_alone,
    factors_of,
    for_every_record,
)
from catoni_cli.intervals.comparing.two_samples import TwoSamples, decimal_contrast
from catoni_cli.intervals.pairs.paired_samples import PairedSamples
from catoni_cli.model.quantity import Contrast
from catoni_cli.model.sampling import Sampling, TwoArms
from catoni_cli.numerics.arrays import floats, require

_NOT_BOTH_ZERO = "; the true values are not negative, and not both 0"
_NO_PAIRS = Matched(np.empty((2, 0)), np.empty((2, 0)), 0)


def comparisons_in(
    labels: list[list[str]], transform: Transform, contrast: Contrast
) -> Comparisons:
    versus = baseline_label(chain(*labels), contrast.baseline, transform.steps.literal)
    comparisons = comparisons_of(labels, versus)
    if not transform.missing.gated:
        return comparisons
    return comparisons.all_matched(group_names(labels), transform.missing)


def contrasted(
    found: Gathered, comparisons: Comparisons, sampling: Sampling, contrast: Contrast
) -> Units[Any]:
    transform = found.transform
    every = comparisons.in_each_column(len(found.columns), len(found.labels[0]))
    if isinstance(sampling, TwoArms):
        if _share_clusters(found, comparisons):
            require(
                not contrast.can_average_rows,
                "a --cluster has rows in both groups, so they are not independent; "
                f"use --pair {' --pair '.join(transform.source.columns.names(*CLUSTER_ROLES))} instead",
            )
            sampling = replace(sampling, independent=False)
        smallest = min(part.least.min(initial=0) for part in found.columns)
        require(
            not contrast.ratio or smallest >= 0,
            "--ratio needs values that are not negative; drop it, to bound the difference",
        )
        return two_arms(each_alone(found, sampling), every, contrast)
    pairs = [
        _NO_PAIRS
        if baseline == NO_BASELINE
        else matched(part, [group, baseline], transform.known, transform.missing.policy)
        for part in found.columns
        for group, baseline in zip(*comparisons[:2], strict=True)
    ]
    differences = [
        Arranged(
            np.array([one.least.shape[1]]),
            one.least[0] - one.most[1],
            one.most[0] - one.least[1],
        )
        for one in (pairs if found.in_order else [])
    ]
    arms = each_alone(replace(found, in_order=[]), sampling)
    units = _paired(_of_groups(arms, every, contrast), pairs, contrast)
    unmatched = sum(one.unmatched for one in pairs)
    notices = transform.missing.notices(
        unmatched, "label", " with a value on one side only"
    )
    factors = factors_of(differences, transform)
    return replace(units, notices=units.notices + notices, variance_factors=factors)


def two_arms(
    arms: Units[Any], every: Comparisons, contrast: Contrast
) -> Units[TwoSamples]:
    present = arms.present[every.groups] & every.of_baselines(arms.present, False)
    require(
        present.any(), "no group has both values and a baseline to be compared with"
    )
    places = np.cumsum(arms.present) - 1
    firsts, seconds = places[every.groups[present]], places[every.baselines[present]]
    return replace(
        _of_groups(arms, every, contrast),
        data=TwoSamples(arms.data, firsts, seconds),
        present=present,
        described=arms,
    )


def _of_groups(arms: Units[Any], every: Comparisons, contrast: Contrast) -> Units[Any]:
    """The words and figures of each comparison. Its data are still the arms'."""
    groups, baseline_mean = every.groups, every.of_baselines(arms.mean, np.nan)
    return replace(
        arms,
        caveat=arms.caveat + (_NOT_BOTH_ZERO if contrast.ratio else ""),
        notices=arms.notices + every.notices,
        variance_factors={
            q: np.maximum(factors[groups], every.of_baselines(factors, 1))
            for q, factors in arms.variance_factors.items()
        },
        column=arms.column[groups],
        group=arms.group[groups],
        n=arms.n[groups],
        mean=decimal_contrast(arms.mean[groups], baseline_mean, contrast.ratio),
        missing=arms.missing[groups] + every.of_baselines(arms.missing, 0),
        rows=None if arms.rows is None else arms.rows[groups],
        strata=None if arms.strata is None else arms.strata[groups],
        baseline=every.of_baselines(arms.group, None),
        baseline_n=every.of_baselines(arms.n, 0),
        lacks_baseline=every.baselines == NO_BASELINE,
    )


def _paired(
    units: Units[Any], pairs: list[Matched], contrast: Contrast
) -> Units[PairedSamples]:
    sizes = np.array([one.least.shape[1] for one in pairs])
    present = sizes > 0
    require(
        present.any(),
        "--pair finds no label in both groups; spell them alike, since 1 is not 1.0 here",
    )
    data = PairedSamples(
        np.hstack([one.least for one in pairs]),
        np.hstack([one.most for one in pairs]),
        np.r_[0, np.cumsum(sizes[present])],
    )
    means, baseline_means = data.means
    units = replace(
        units,
        data=data,
        present=present,
        n=floats(sizes),
        baseline_n=floats(sizes),
        mean=for_every_record(
            decimal_contrast(means, baseline_means, contrast.ratio), present
        ),
        # A missing cell that leaves its label unmatched is one missing value, not two.
        missing=np.maximum(units.missing, [one.unmatched for one in pairs]),
    )
    known = units.known.for_differences()
    return replace(units, described=replace(units, data=data.differences, known=known))


def _share_clusters(found: Gathered, comparisons: Comparisons) -> bool:
    for part in found.columns:
        if part.units is None:
            continue
        units = part.by_group(part.units)
        for group, baseline in zip(*comparisons[:2], strict=True):
            if baseline != NO_BASELINE and np.isin(units[group], units[baseline]).any():
                return True
    return False
