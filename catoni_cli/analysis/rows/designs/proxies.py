"""Build the samples for --proxy: a mean by prediction-powered inference.

Every row has a cheap proxy, and a random subset also has the real value; the others' are NaN.
The mean is then bounded as a weighted sum. See `pooled` in docs/theorems/populations.md.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from catoni_cli.analysis.rows.designs.labelled_samples import LabelledSamples
from catoni_cli.analysis.rows.designs.single_samples import build_single_samples
from catoni_cli.analysis.rows.grouping.collect_values import CollectedValues
from catoni_cli.analysis.rows.grouping.value_stores import GroupedValues
from catoni_cli.analysis.rows.independence.batch_means import FALSE_ALARM
from catoni_cli.analysis.rows.independence.factors import check_independence
from catoni_cli.errors import InputError
from catoni_cli.intervals.pooled import WeightedSamples
from catoni_cli.model.sampling import ProxySampling
from catoni_cli.numerics.arrays import Array, floats, require
from catoni_cli.numerics.discrete import hypergeometric_tail

_DECILES = np.arange(1, 10) / 10


def build_proxy_samples(
    collected: CollectedValues, sampling: ProxySampling
) -> LabelledSamples[WeightedSamples]:
    """Return a weighted sum for each column and group, from its values and their proxies.

    It is an error if the proxies show that the measured rows were not chosen at random.
    """

    def by_sample(columns: list[GroupedValues]) -> list[Array]:
        return [
            values
            for column in columns
            for values in column.split_by_group(column.lowest)
        ]

    measured = [column.masked(~np.isnan(column.lowest)) for column in collected.columns]
    assumptions = collected.transform.assumptions
    require(
        any(column.lowest.size for column in measured),
        "no row has both a value and its proxy",
    )
    weighted_sums, not_random = [], []
    values_and_proxies = list(
        zip(by_sample(collected.columns), by_sample(collected.companions), strict=True)
    )
    for record, (values, proxies) in enumerate(values_and_proxies):
        if (is_measured := ~np.isnan(values)).any():
            weighted_sums.append(
                WeightedSamples.with_proxy(
                    values[is_measured],
                    proxies[is_measured],
                    proxies[~is_measured],
                    assumptions.low,
                    assumptions.high,
                )
            )
            if _random_subset_p_value(proxies, is_measured) < FALSE_ALARM / len(
                values_and_proxies
            ):
                not_random.append(record)
    in_order = measured if collected.in_order else []
    samples: LabelledSamples[Any] = build_single_samples(
        replace(collected, columns=measured, in_order=in_order), sampling
    )
    if not_random:
        cause = (
            f"{sampling.label} differs between the rows that were measured and the rest, so "
            "they were not chosen at random; measure a random part, and keep only that"
        )
        raise InputError(samples.locate_message(not_random[0], cause))
    proxy_factors = check_independence(
        in_order and collected.companions, collected.transform
    )
    return replace(
        samples,
        data=WeightedSamples.joined(weighted_sums),
        variance_samples=samples,
        rows=floats([values.size for values, _ in values_and_proxies]),
        variance_factors={
            q: np.maximum(factors, proxy_factors[q])
            for q, factors in samples.variance_factors.items()
        },
    )


def _random_subset_p_value(proxies: Array, is_measured: Array) -> float:
    """Return a p-value for "the measured rows are a random subset", judged by their proxies.

    It is Fisher's exact test at each decile of the proxy, with a Bonferroni correction for
    the cut points and for the two tails. It may exceed 1.
    """
    measured, total = proxies[is_measured], proxies.size
    cuts = np.unique(np.quantile(proxies, _DECILES, method="lower"))
    # Where most proxies tie, every decile is that value, so cut just below it too.
    masks = [(proxies < cut, measured < cut) for cut in cuts[:1]]
    masks += [(proxies <= cut, measured <= cut) for cut in cuts]
    # For each cut: how many of all the rows are below it, and how many of those measured.
    splits = {
        (int(of_all.sum()), int(of_measured.sum())) for of_all, of_measured in masks
    }
    splits = {split for split in splits if 0 < split[0] < total}
    smallest = math.inf
    for all_below, measured_below in splits:
        below = measured_below, all_below
        above = measured.size - measured_below, total - all_below
        for drawn, marked in below, above:
            smallest = min(
                smallest, hypergeometric_tail(drawn, measured.size, marked, total)
            )
    return 2 * len(splits) * smallest if splits else 1.0
