"""Plans, against the real gate on simulated data and against exact sums."""

import numpy as np
import pytest
from scipy import stats

from catoni_cli import (
    Assumptions,
    Gate,
    Observations,
    Successes,
    mean_interval,
    plan,
    quantile_intervals,
)
from tests.conftest import lines, shell
from tests.support.planned_gates import SETTINGS, planned_and_run

BINARY = Assumptions(binary=True)


@pytest.mark.parametrize("name", SETTINGS)
def test_the_real_gate_passes_as_often_as_planned(name):
    # A count's power is a sawtooth in n, so its plan prints more than was asked for.
    found, passed = planned_and_run(SETTINGS[name], 0.8)
    assert found.power >= 0.8
    assert passed == pytest.approx(found.power, abs=0.03)


def exact_power(n, rate, least, eps=0.05):
    ones = np.arange(1, n + 1)
    passing = ones[stats.beta.ppf(eps, ones, n - ones + 1) >= least]
    return stats.binom.pmf(passing, n, rate).sum()


@pytest.mark.parametrize(
    ("rate", "least", "power"), [(0.95, 0.93, 0.8), (0.7, 0.5, 0.9), (0.3, 0.1, 0.5)]
)
def test_a_rate_is_planned_from_where_its_power_holds_on(rate, least, power):
    (found,) = plan(expect=rate, gate=Gate(at_least=least), power=power)
    assert found.exact
    assert found.power == pytest.approx(exact_power(found.n, rate, least), rel=1e-9)
    assert exact_power(found.n - 1, rate, least) < power
    assert all(exact_power(found.n + more, rate, least) >= power for more in range(80))


@pytest.mark.parametrize("gate", [Gate(at_least=0.9), Gate(at_most=0.99)])
def test_the_planned_count_just_passes(gate):
    (found,) = plan(expect=0.95, gate=gate)
    worse = found.successes + (1 if gate.at_least is None else -1)
    verdicts = [
        mean_interval(Successes(found.n, ones), gate=gate).verdict
        for ones in (found.successes, worse)
    ]
    assert verdicts == ["shown", "undecided"]


def test_a_half_width_holds_for_every_count():
    def widest(n):
        ones = np.arange(1, n)
        upper = stats.beta.ppf(0.975, ones + 1, n - ones)
        return (upper - stats.beta.ppf(0.025, ones, n - ones + 1)).max() / 2

    n = plan(BINARY, deviation=0.05)[0].n
    assert widest(n) <= 0.05 < widest(n - 1)


def test_a_quantile_has_its_ends_from_the_planned_size_on():
    n = plan(q=0.99)[0].n
    assert 0.99**n <= 0.025 < 0.99 ** (n - 1)
    assert np.isfinite(quantile_intervals(range(n), 0.99).upper).all()
    assert np.isnan(quantile_intervals(range(n - 1), 0.99).upper).all()


@pytest.mark.parametrize(
    "extra",
    [
        "--power 0.9",
        "-e 0.01",
        "--population 2000",
        "--at-most 0.97",
    ],
)
def test_each_flag_moves_the_size(catoni, extra):
    def size(flags):
        line = f"plan --expect 0.95 --at-least 0.93 {flags} --format json"
        return catoni(line).record["n"]

    assert size(extra) != size("")


def test_joint_plans_share_eps(catoni):
    joint = catoni("plan -q 0.9,0.99 --joint --format json").records
    halved = catoni("plan -q 0.9,0.99 -e 0.025 --format json").records
    assert [one["n"] for one in joint] == [one["n"] for one in halved]


def test_a_piped_pilot_is_planned_through_the_executable():
    values = np.random.default_rng(1).beta(8, 2, 300).round(3)
    outcome = shell(
        "catoni plan --range 0:1 --at-least 0.78 --format json", lines(values).encode()
    )
    (found,) = plan(Assumptions(low=0, high=1), pilot=values, gate=Gate(at_least=0.78))
    assert outcome.record["n"] == found.n
    assert "estimate" in outcome.record["assumes"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--expect 0.9 --at-least 0.93", "does not clear"),
        ("--expect 0.93 --at-least 0.93", "does not clear"),
        ("--binary", "needs a goal"),
        ("--expect 0.95 --at-least 0.93 --binary --sigma 0.01", "its own variance"),
        ("--expect 0.01 --at-most 5", "5%"),
        ("-x 0.01", "needs an assumption"),
        ("--binary -x 0.01 --power 0.9", "one of -n, -x and --power"),
        ("--expect 0.9 -x 0.01 --at-least 0.5", "one of them"),
        ("--expect 0.9 --at-least 0.5 --cluster id", "--cluster"),
    ],
)
def test_a_plan_that_cannot_be_made_names_the_cause(catoni, line, words):
    assert catoni(f"plan {line}").refused(words)


def test_a_gate_that_the_range_settles_is_refused(catoni):
    assert catoni("plan --range 0:1 --at-least 0", lines([0] * 4)).refused("never fail")


@pytest.mark.parametrize("least", [-0.5, 0])
def test_two_tied_quantiles_are_planned_by_simulation(least):
    counts, gate = np.array([10, 20, 25, 25, 20]), Gate(at_least=least)

    def arms(first, second):
        return Observations(
            np.tile(range(5), 2), count=np.r_[first, second], by=list("aaaaabbbbb")
        )

    n = plan(pilot=arms(counts, counts), q=0.5, versus="a", gate=gate)[0].n
    draws = np.random.default_rng(5).multinomial(n, counts / 100, (500, 2))
    passed = [
        quantile_intervals(arms(*own), versus="a", gate=gate).passed for own in draws
    ]
    assert np.mean(passed) == pytest.approx(0.8, abs=0.08)


def test_a_population_holds_a_whole_number_of_ones(catoni):
    outcome = catoni("plan --expect 0.01 --at-most 0.04 --population 50 --format json")
    assert (
        outcome.record["expect"] == 0.02 and "1 of the 50" in outcome.record["assumes"]
    )


def test_each_expected_rate_is_an_arm_of_a_joint_plan(catoni):
    line = "plan --expect 0.95,0.97 --at-least 0.9 --get n"
    assert (
        catoni(f"{line} --joint").out
        == catoni(f"{line} -e 0.025").out
        != catoni(line).out
    )


def test_a_plan_that_overshoots_says_so(catoni):
    rows = "".join(f"{100 + at % 7}\n" for at in range(70))
    assert (
        catoni("plan --range 0:inf --at-least 30 --format json", rows).record["power"]
        > 0.99
    )


def test_a_range_is_planned_with_its_own_method(catoni):
    line = "plan --expect 0.5 --versus 0.2 --at-least 0 --format json"
    ranged, binary = (
        catoni(f"{line} {flag}").record for flag in ("--range 0:1", "--binary")
    )
    assert (ranged["method"], binary["method"]) == ("combined", "unconditional")
    assert ranged["n"] > 1.1 * binary["n"]


def test_a_hopeless_group_is_named(catoni):
    rows = "g,x\n" + "a,1\nb,0\na,1\nb,1\n" * 20
    assert catoni("plan -c x --binary --by g --at-least 0.75", rows).refused("'b'")
