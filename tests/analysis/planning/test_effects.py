"""Plans with no pilot: the smallest effect that can be seen, and a normal mean."""

import numpy as np
import pytest
from scipy import stats

from catoni_cli import Assumptions, Gate, compare_means, mean_intervals, plan
from tests.conftest import lines, shell
from tests.support.real_power import by_bisection


@pytest.mark.parametrize("power", [0.5, 0.9])
def test_the_smallest_effect_on_one_rate(catoni, power):
    def chance(rate):
        ones = np.arange(400)
        passing = stats.beta.isf(0.05, ones + 1, 400 - ones) <= 0.1
        return stats.binom.pmf(ones[passing], 400, rate).sum()

    found = catoni(f"plan -n 400 --at-most 10% --power {power} --format json").record
    assert chance(found["expect"]) >= power > chance(found["expect"] + 2e-4)
    assert found["power"] == pytest.approx(chance(found["expect"]))


@pytest.mark.parametrize(("least", "ratio"), [(0.1, False), (2, True)])
def test_the_smallest_effect_beside_a_baseline(least, ratio):
    gate = Gate(at_least=least)
    (found,) = plan(versus=0.1, n=12, gate=gate, ratio=ratio)
    real = by_bisection((12, 12), (found.expect, 0.1), gate, ratio=ratio)
    assert real == pytest.approx(0.8, abs=0.005)
    assert f"a true rate of {found.expect}." in str(found)


@pytest.mark.parametrize("flags", ["", "--binary --versus 0", "--binary --power 0.8"])
def test_the_smallest_effect_leaves_standard_input_alone(flags):
    outcome = shell(f"catoni plan -n 20 --at-least 0.1 {flags} --get n; cat", b"kept\n")
    assert outcome.out == "20\nkept\n"
    assert ("was not read" in outcome.err) == (not flags)


def test_a_piped_pilot_still_gives_the_power():
    line = "catoni plan --binary -n 50 --at-least 0.5 --format json"
    record = shell(line, lines([1, 1, 1, 0] * 5).encode()).record
    assert record["power"] == plan(expect=0.75, n=50, gate=Gate(at_least=0.5))[0].power


def test_a_normal_mean_passes_as_often_as_planned():
    known, gate = Assumptions(sigma=15), Gate(at_most=0)
    (found,) = plan(known, expect=-12, gate=gate)
    fresh = np.random.default_rng(3).normal(-12, 15, (found.n, 600))
    passed = mean_intervals(fresh, known, gate=gate).verdict == "shown"
    assert passed.mean() == pytest.approx(0.8, abs=0.05)


def test_the_smallest_effect_on_a_mean_undoes_its_plan():
    question = {"known": Assumptions(sigma=15), "versus": 2, "gate": Gate(at_most=0)}
    (found,) = plan(expect=-1, **question)
    assert plan(n=found.n, **question)[0].expect == pytest.approx(-1, abs=0.03)


def test_two_normal_means_are_split():
    known, gate = Assumptions(sigma=2), Gate(at_least=0)
    (found,) = plan(known, expect=1.5, versus=1, split=(9, 1), gate=gate)
    sizes = np.array([found.n, found.baseline_n])
    arms = [stats.norm.ppf((np.arange(n) + 0.5) / n, 0, 2) for n in sizes]
    margin = -compare_means(*arms, known, side="lower").lower
    error = 2 * np.sqrt((1 / sizes).sum())
    assert stats.norm.cdf((0.5 - margin) / error) == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("-n 5 --at-least 0.93", "no true value would pass"),
        ("-n 50 --at-least 0", "could never fail"),
        ("-n 500 --versus 0.5 --at-least -0.9", "no effect at all"),
        ("-n 50 --at-least 0.1 --at-most 0.9", "one threshold"),
        ("--at-least 0.1", "give --expect"),
        ("--expect 0.5 -n 50 --at-least 0.1 --power 0.9", "one of -n, -x and --power"),
        ("--expect 95 --at-least 0.9", "add --sigma"),
        ("--expect 3 --range 0:5 --at-least 2", "give --sigma"),
        (
            "--expect 1 --sigma 2 --range 0:inf --at-least 0.5",
            "contradicts the other assumptions",
        ),
        ("--expect 0.5 --at-least 0.1 --split 1:2", "two independent arms"),
        ("--expect 0.5 --versus 0.1 --at-least 0 --split 0:2", "90:10"),
    ],
)
def test_what_cannot_be_planned_names_the_cause(catoni, line, words):
    assert catoni(f"plan {line}").refused(words)
