"""The units of a mean that a proxy helps with: a few measured rows, and many that are not."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from catoni_cli.analysis.rows.batch_means import FALSE_ALARM
from catoni_cli.analysis.rows.collect import Arranged
from catoni_cli.analysis.rows.gather import Gathered
from catoni_cli.analysis.rows.units import Units, each_alone, factors_of
from catoni_cli.errors import InputError
from catoni_cli.intervals.pooled import WeightedSamples
from catoni_cli.model.sampling import ProxySampling
from catoni_cli.numerics.arrays import Array, floats, require
from catoni_cli.numerics.discrete import hypergeometric_tail

_CUTS = np.arange(1, 10) / 10


def with_proxy(found: Gathered, sampling: ProxySampling) -> Units[Any]:
    def by_sample(parts: list[Arranged]) -> list[Array]:
        return [own for part in parts for own in part.by_group(part.least)]

    measured = [part.only(~np.isnan(part.least)) for part in found.columns]
    known = found.transform.known
    require(
        any(part.least.size for part in measured),
        "no row has both a value and its proxy",
    )
    parts, unlike = [], []
    samples = list(
        zip(by_sample(found.columns), by_sample(found.companions), strict=True)
    )
    for record, (values, proxies) in enumerate(samples):
        if (seen := ~np.isnan(values)).any():
            parts.append(
                WeightedSamples.with_proxy(
                    values[seen], proxies[seen], proxies[~seen], known.low, known.high
                )
            )
            if _chance_of_split(proxies, seen) < FALSE_ALARM / len(samples):
                unlike.append(record)
    in_order = measured if found.in_order else []
    units = each_alone(replace(found, columns=measured, in_order=in_order), sampling)
    for record in unlike:
        cause = (
            f"{sampling.label} differs between the rows that were measured and the rest, so "
            "they were not chosen at random; measure a random part, and keep only that"
        )
        raise InputError(units.placed(record, cause))
    of_proxies = factors_of(in_order and found.companions, found.transform)
    return replace(
        units,
        data=WeightedSamples.joined(parts),
        described=units,
        rows=floats([values.size for values, _ in samples]),
        variance_factors={
            q: np.maximum(own, of_proxies[q])
            for q, own in units.variance_factors.items()
        },
    )


def _chance_of_split(proxies: Array, seen: Array) -> float:
    """A p-value for "the measured rows are a random part": Fisher's, at each decile."""
    own, least = proxies[seen], math.inf
    cuts = np.unique(np.quantile(proxies, _CUTS, method="lower"))
    # Where values tie, the cuts on both sides of them tell.
    sides = [(proxies < cut, own < cut) for cut in cuts[:1]]
    sides += [(proxies <= cut, own <= cut) for cut in cuts]
    counts = {(int(every.sum()), int(drawn.sum())) for every, drawn in sides}
    counts = {one for one in counts if 0 < one[0] < proxies.size}
    for marked, k in counts:
        for side in (k, marked), (own.size - k, proxies.size - marked):
            least = min(
                least, hypergeometric_tail(side[0], own.size, side[1], proxies.size)
            )
    return 2 * len(counts) * least if counts else 1.0
