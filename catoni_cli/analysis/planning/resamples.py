"""Pilots that might as well have come up: a lucky one, and an unlucky one."""

from dataclasses import replace

import numpy as np

from catoni_cli.analysis.planning.shapes import Shape
from catoni_cli.analysis.planning.suppositions import Supposition
from catoni_cli.model.gate import Gate
from catoni_cli.model.quantity import q_of
from catoni_cli.numerics.arrays import Array, floats, quiet

_RESAMPLES = 1000


@quiet
def lucky_and_unlucky(
    supposed: Supposition, gate: Gate, sizes: list[float], *, ratio: bool
) -> list[Supposition]:
    """The resamples at the 10th and 90th percentiles of the size that they call for.

    They are ranked by a normal model near the planned `sizes`, so only two need a plan.
    """
    random, shapes = np.random.default_rng(0), supposed.shapes
    masses = [
        random.multinomial(int(n), shape.masses / shape.masses.sum(), _RESAMPLES) / n
        for shape, n in zip(shapes, supposed.pilot_sizes, strict=True)
    ]
    q = q_of(supposed.claim.quantity)
    estimates = [
        _estimates(one.points, own, n, q)
        for one, own, n in zip(shapes, masses, sizes, strict=True)
    ]
    values, errors = floats(estimates).swapaxes(0, 1)
    truth = values[0] / values[1] if ratio else np.subtract.reduce(values)
    error = np.hypot.reduce(errors * (truth / values if ratio else 1))
    ease = np.full(_RESAMPLES, np.inf) if gate else -error
    for sign, limit in (1, gate.at_least), (-1, gate.at_most):
        if limit is None:
            continue
        if q is not None and len(shapes) == 1:  # only the share past the limit matters
            share = masses[0] @ (sign * shapes[0].points >= sign * limit)
            room = share - (1 - q if sign > 0 else q)
        elif ratio:
            room = (
                sign
                * (values[0] - limit * values[1])
                / np.hypot(errors[0], limit * errors[1])
            )
        else:
            room = sign * (truth - limit) / error
        ease = np.minimum(ease, room)
    picked = np.argsort(-ease, kind="stable")[[_RESAMPLES // 10, -_RESAMPLES // 10]]
    return [
        replace(
            supposed,
            shapes=tuple(
                Shape.of(one.points, own[at])
                for one, own in zip(shapes, masses, strict=True)
            ),
        )
        for at in picked
    ]


def _estimates(points: Array, masses: Array, n: float, q: float | None) -> Array:
    """For each row of masses, the true value, and its estimate's standard error at size n."""
    if q is None:
        means = masses @ points
        squares = (masses * (points - means[:, None]) ** 2).sum(axis=1)
        return floats([means, np.sqrt(squares / n)])
    running, step = masses.cumsum(axis=1), 2 * np.sqrt(q * (1 - q) / n)
    low, middle, high = (
        points.take((running < share).sum(axis=1), mode="clip")
        for share in (q - step, q, q + step)
    )
    return floats([middle, (high - low) / 4])
