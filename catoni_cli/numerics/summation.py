"""Means of groups of values, accurate to the last digit with float64 arithmetic alone.

The rows of a cluster are replaced by their mean, which is then compared with a range or a
threshold. An error in the last digit could put it on the wrong side.
"""

import numpy as np

from catoni_cli.numerics.arrays import Array, quiet
from catoni_cli.numerics.blocks import BLOCK_SIZE

# Floats hold every whole number up to 2^53. Two bits are left spare for rounding.
_TOTAL_BITS = 51


@quiet
def group_means(
    values: Array, groups: Array, counts: Array | None
) -> tuple[Array, Array]:
    """Each group's mean, and the mean of its absolute values, which is only approximate.

    `groups` numbers each value's group from 0. A value stands for a whole number `counts`
    of equal ones, or for one.

    A running total rounds at each step, so a hundred 0.3s would average above 0.3. Here
    each group is scaled by a power of two, which is exact, until its absolute values add
    up to nearly 2^51. Each value is then split into a whole number and a fraction. The
    whole numbers add up exactly, and the fractions are too small for their rounding to show.
    """
    sizes = np.bincount(groups, counts).astype(float)
    blocks = [
        slice(start, start + BLOCK_SIZE) for start in range(0, values.size, BLOCK_SIZE)
    ]

    # The first pass finds how large each group's values are, and so its power of two.
    rough_means, magnitudes = np.zeros((2, sizes.size))
    for rows in blocks:
        # Dividing each term, and not the total, avoids overflow.
        weights = (1 if counts is None else counts[rows]) / sizes[groups[rows]]
        terms = values[rows] * weights
        np.add.at(rough_means, groups[rows], terms)
        np.add.at(magnitudes, groups[rows], np.abs(terms))
    exponents = _TOTAL_BITS - np.frexp(magnitudes)[1] - np.frexp(sizes)[1]

    # The second pass adds up the whole parts and the fractions of the scaled values.
    whole_totals, fraction_totals = np.zeros((2, sizes.size))
    for rows in blocks:
        wholes, fractions = _split(np.ldexp(values[rows], exponents[groups[rows]]))
        if counts is not None:
            carries, fractions = _split(fractions * counts[rows])
            wholes = wholes * counts[rows] + carries
        np.add.at(whole_totals, groups[rows], wholes)
        np.add.at(fraction_totals, groups[rows], fractions)

    # Adding the two totals before dividing would round twice.
    quotients = np.rint(whole_totals / sizes)
    remainders = whole_totals - quotients * sizes + fraction_totals
    means = np.ldexp(quotients + remainders / sizes, -exponents)
    # An infinite value has no fraction, and makes its group's mean infinite.
    return np.where(np.isfinite(means), means, rough_means), magnitudes


def _split(values: Array) -> tuple[Array, Array]:
    """Split values into the nearest whole numbers, and exactly what is left over."""
    wholes = np.rint(values)
    return wholes, values - wholes
