"""Arithmetic on typed decimals, against fractions. Rounding decides no gate."""

from fractions import Fraction

import numpy as np
import pytest

from catoni_cli.intervals.comparing.two_samples import decimal_contrast
from catoni_cli.numerics import decimals
from tests.support.records import table


def typed(power):
    """Two rows of short decimals: as floats, and as fractions."""
    digits = np.random.default_rng(abs(power)).integers(1, 10**6, (2, 200))
    exact = digits.astype(object) * Fraction(10) ** power
    return exact.astype(float), exact


@pytest.mark.parametrize("power", [-22, -15, -6, -1, 8])
def test_a_difference_of_rows_is_the_nearest_float(power):
    values, (own, other) = typed(power)
    assert (decimals.difference(*values) == (own - other).astype(float)).all()


def test_other_rows_are_subtracted_as_floats():
    own, other = np.array([[np.pi, 1e300, np.inf, 0, 1e-40], [0.1, 1e299, 1, 0, 3e-41]])
    assert (decimals.difference(own, other) == own - other).all()


@pytest.mark.parametrize("power", [-200, -6, 40])
def test_a_contrast_of_ends_is_the_nearest_float(power):
    values, (own, other) = typed(power)
    assert (decimal_contrast(*values, ratio=False) == (own - other).astype(float)).all()
    assert (decimal_contrast(*values, ratio=True) == (own / other).astype(float)).all()


def test_an_average_is_moved_by_no_more_than_its_rounding():
    values, groups = np.array([0.1, 0.2, 0.3, 0, 0, 1]), np.arange(6) // 3
    assert decimals.group_averages(values, groups, None).tolist() == [0.2, 1 / 3]


@pytest.mark.parametrize("cells", [[0.3], [0.1, 0.5], [-9.9, 10.5]])
@pytest.mark.parametrize("flags", ["", "--count times"])
def test_long_clusters_average_to_the_decimal(catoni, monkeypatch, cells, flags):
    monkeypatch.setattr(np, "longdouble", np.float64)  # as on Windows and Apple Silicon
    values = np.tile(np.repeat(cells, 100), 20)
    runs = np.arange(values.size) // (100 * len(cells))
    rows = table(x=values, run=runs, times=np.full(values.size, 7))
    gate = "--at-least 0.3 --at-most 0.3 --format json"
    record = catoni(f"quantile -c x --average run {flags} {gate}", rows).record
    assert (record["verdict"], record["lower"], record["upper"]) == ("shown", 0.3, 0.3)


@pytest.mark.parametrize(
    "command",
    [
        "quantile",
        "quantile --block 2",
        "quantile --cluster run",
        "quantile --average run",
        "mean --sigma 0 --range 0:inf",
    ],
)
@pytest.mark.parametrize(
    ("new", "old", "flags", "truth"),
    [(0.4, 0.3, "", 0.1), (5, 5, "--ratio", 1), (0.3, 0.1, "--ratio", 3)],
)
def test_a_gate_at_the_truth_is_shown(catoni, command, new, old, flags, truth):
    rows = table(arm=["new", "old"] * 60, x=[new, old] * 60, run=np.arange(120) // 6)
    gate = f"--at-least {truth} --at-most {truth}"
    line = f"{command} -c x --by arm --versus old {flags} {gate} --format json"
    found = catoni(line, rows).record
    assert (found["verdict"], found["lower"], found["upper"]) == ("shown", truth, truth)
