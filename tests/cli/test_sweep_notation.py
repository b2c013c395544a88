"""Linear sweeps, and the notation in which a sweep's points are shown."""

import re

import pytest


@pytest.mark.parametrize(
    ("sweep", "points"),
    [
        ("1e-1..1e-5", "1e-1 1e-2 1e-3 1e-4 1e-5"),
        ("1e-1..1e-5:3", "1e-1 1e-3 1e-5"),
        ("0.1..1e-3", "1e-1 1e-2 1e-3"),
        ("0.001..0.000001", "0.001 0.0001 0.00001 0.000001"),
        ("10%..0.1%", "10% 1% 0.1%"),
        ("10^-1..10^-3", "10^-1 10^-2 10^-3"),
        ("2^-10..2^-30:3", "2^-10 2^-20 2^-30"),
        ("1/10..1/1000", "1/10 1/100 1/1000"),
    ],
)
def test_points_use_the_notation_of_the_endpoints(catoni, sweep, points):
    text = catoni(f"hoeffding -n 100 -e {sweep}").out
    assert re.findall(r"eps=(\S+)", text) == points.split()


def test_another_flag_does_not_change_the_notation(catoni):
    text = catoni("bennett --variance 0.01 --bound 1 -n 100 -e 1e-1..1e-3").out
    assert re.findall(r"eps=(\S+)", text) == ["1e-1", "1e-2", "1e-3"]


def test_a_sweep_in_percent_makes_no_other_number_a_percentage(catoni):
    text = catoni("hoeffding --range 0:5 -x 0.01,0.02 -e 10%..0.1%").out
    assert re.search(r"^ *0\.01 ", text, re.MULTILINE)


@pytest.mark.parametrize(
    ("sweep", "points"),
    [("0..0.9:4", [0, 0.3, 0.6, 0.9]), ("0..-2:3", [0, -1, -2])],
)
def test_a_sweep_from_zero_is_linear(catoni, sweep, points):
    outcome = catoni(f"chernoff --dist exponential:1 --cumulant {sweep} --get lambda")
    assert list(map(float, outcome.out.split())) == points


@pytest.mark.parametrize("sweep", ["0..0.9", "-1..1:3", "1..0:3", "0..0:3"])
def test_a_refused_sweep_suggests_one_that_works(catoni, sweep):
    command = "chernoff --dist normal --cumulant"
    outcome = catoni(f"{command} {sweep}")
    assert outcome.code == 2
    remedy = re.search(r"as in ([\d.:]+)", outcome.err)[1]
    assert catoni(f"{command} {remedy}").code == 0
