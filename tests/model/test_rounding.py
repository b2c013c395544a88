"""Rounding is outward and close, for one number or many."""

import math
from decimal import Decimal

import numpy as np
import pytest

from catoni_cli.model.rounding import digits_by_row, format_all_rounded, format_rounded


def test_rounding_is_outward_and_close():
    for value in (
        np.random.default_rng(0).normal(size=2000)
        * 10.0 ** np.resize(np.arange(-20, 20), 2000)
    ).tolist():
        down, up = (
            Decimal(format_rounded(value, direction)) for direction in ("down", "up")
        )
        assert down <= Decimal(value) <= up <= down + abs(Decimal(value)) / 999
    assert [
        format_rounded(value, "up") for value in (0.99999, 0.5, 123456.7, 3e-300)
    ] == [
        "1.000",
        "0.5000",
        "123457",
        "3.000e-300",
    ]


def test_close_ends_get_more_digits(catoni):
    row = catoni("hoeffding -n 1e12 --observed 0.5 --range 0:1").out.split("\n\n")[1]
    assert row.split()[-2:] == ["0.4999986", "0.5000014"]


@pytest.mark.parametrize(
    ("value", "ends"),
    [
        (1 / 600, ["0.0016666666", "0.0016666667"]),
        (123456789, ["1.2345678e+8", "1.2345679e+8"]),
        (12.25, ["12.25", "12.25"]),
    ],
)
def test_a_constant_gets_at_most_eight_digits(catoni, value, ends):
    row = catoni("quantile", f"{value}\n" * 30).out.split("\n\n")[1]
    assert row.split()[-2:] == ends


def test_a_long_eps_is_rounded_up(catoni):
    assert "\n0.033333334 " in catoni("mean --successes 1/9 -e 0.0333333333333,0.1").out


def awkward_numbers():
    random = np.random.default_rng(0)
    short = [
        float(f"{lead}e{power}")
        for lead in ("1", "9.9995", "9.999", "1.2345", "1.5", "1.234565", "2.5")
        for power in (*range(-12, 19), -323, -308, -300, 300, 307)
    ]
    near = [np.nextafter(short, side) for side in (0, np.inf)]
    spread = 10 ** random.uniform(-12, 18, 800)
    crowded = random.uniform(0.999, 1.001, 300)
    extremes = [0.0, 5e-324, np.finfo(float).max]
    values = np.concatenate([short, *near, spread, crowded, extremes])
    return np.concatenate([values, -values])


@pytest.mark.parametrize("digits", [4, 6, 12, 17])
@pytest.mark.parametrize("rounding", ["up", "down", "nearest"])
def test_arrays_round_as_single_numbers_do(rounding, digits):
    values = awkward_numbers()
    assert format_all_rounded(values, rounding, digits).tolist() == [
        format_rounded(value, rounding, digits) for value in values.tolist()
    ]


@pytest.mark.parametrize(
    ("ends", "thresholds", "digits"),
    [
        ((0.5, 0.4, 0.6), (), 4),
        ((0.5, 0.4999986, 0.5000014), (), 7),
        ((0.95, 0.930002, math.nan), (0.93,), 6),
        ((1.234567, 1.234567, 1.234567), (), 7),
        ((6.2000222, math.nan, math.nan), (), 4),
        ((0.0, 0.0, 0.0), (1.0,), 4),
        ((math.nan, -math.inf, math.inf), (1.0,), 4),
        ((0.0, -1e308, 1e308), (), 4),
        ((1.0, 1.0, 1 + 2**-52), (), 8),
        ((1 / 600, 1 / 600, 1 / 600), (), 8),
        ((1 / 600, 1 / 600, 1 / 600), (0.00166666666,), 10),
        ((0.1 + 0.2, 0.2, math.nan), (0.3,), 4),
        ((1.00000005, 1.0, 1.0000003), (), 8),
        ((1700000000.13, 1700000000.12, 1700000000.15), (), 13),
    ],
)
def test_digits_tell_the_ends_apart(ends, thresholds, digits):
    columns = [np.array([end, end]) for end in ends]
    assert digits_by_row(columns, thresholds).tolist() == [digits, digits]
