"""Write a table, and compare the numbers of two runs."""

import numpy as np

from tests.conftest import lines

NUMBERS = ("n", "estimate", "lower", "upper", "approx_lower", "approx_upper")


def table(**columns):
    """A CSV file. NaN is written as NA."""
    rows = zip(*columns.values(), strict=True)
    return lines(
        [",".join(columns), *(",".join(map(str, row)) for row in rows)]
    ).replace("nan", "NA")


def numbers(outcome):
    rows = [[one.get(name) for name in NUMBERS] for one in outcome.records]
    return np.array(rows, dtype=float)


def assert_same(first, second):
    np.testing.assert_allclose(numbers(first), numbers(second), rtol=1e-5, strict=True)
