"""The flags for sub-Gaussian, sub-gamma, VC, Rademacher and entropy bounds, and kl+bennett."""

import json

import pytest
from mpmath import e, exp, log, mpf, sqrt

import catoni_cli as c
from tests.support import reference as ref

JSON = "--format json"
ONE, TWO = log(20), log(40)  # L at eps = 0.05, for one side and for two
GAUSSIAN = 2 * sqrt(2 * TWO / 4)
GAMMA = sqrt(2 * 5 * TWO / 4) + 3 * TWO / 4


def assert_just_above(value, truth):
    assert truth <= value <= truth * (1 + 1e-9)


@pytest.mark.parametrize(
    ("command", "method", "radius"),
    [
        ("hoeffding --sub-gaussian 2", "sub-gaussian", GAUSSIAN),
        ("compare --method sub-gaussian --sub-gaussian 2", "sub-gaussian", GAUSSIAN),
        ("bennett --variance 5 --sub-gamma 3", "sub-gamma", GAMMA),
        ("compare --method sub-gamma --variance 5 --sub-gamma 3", "sub-gamma", GAMMA),
    ],
)
def test_with_parameters_and_with_a_sample(catoni, command, method, radius):
    solved = catoni(f"{command} -n 4 {JSON}").record
    assert solved["method"] == method
    assert_just_above(solved["deviation"], radius)
    interval = json.loads(catoni(f"{command} {JSON}", "1\n3\n2\n2\n").out)[0]
    assert interval["method"] == method
    assert_just_above(interval["upper"] - 2, radius)
    assert_just_above(2 - interval["lower"], radius)


def test_compare_uses_the_implied_variance_and_shows_no_floor(catoni):
    records = json.loads(catoni(f"compare -n 100 --sub-gaussian 2 {JSON}").out)
    deviations = {record["method"]: record["deviation"] for record in records}
    assert_just_above(deviations["chebyshev"], sqrt(mpf(4) / 5))
    assert all(record["floor"] is None for record in records)


def test_a_gate_refuses_a_scale_that_the_sample_rejects(catoni):
    outcome = catoni("hoeffding --sub-gaussian 0.1 --at-most 90", "1\n90\n40\n" * 3)
    assert outcome.code == 2
    assert "reject" in outcome.err


@pytest.mark.parametrize(
    ("flags", "complexity", "width"),
    [
        ("--vc 10", sqrt(2 * 10 * log(e * 1000) / 10_000), 1),
        ("--vc 20000", sqrt(2 * log(2)), 1),
        ("--rademacher 0.02 --loss-range 2", mpf("0.04"), 2),
        ("--rademacher 0 --loss-range 2", 0, 2),
    ],
)
def test_the_excess_risk_and_the_gap(catoni, flags, complexity, width):
    record = catoni(f"erm-rate {flags} -n 1e4 {JSON}").record
    assert_just_above(record["deviation"], complexity + width * sqrt(2 * ONE / 10_000))
    assert_just_above(record["gap"], complexity + width * sqrt(ONE / 20_000))
    assert record["vacuous"] == (complexity > width)


def test_a_rademacher_bound_solves_for_eps_at_its_own_n_only(catoni):
    command = f"erm-rate --rademacher 0.02 --loss-range 2 -n 1e4 {JSON}"
    eps = catoni(f"{command} -x 0.1").record["eps"]
    assert_just_above(eps, exp(-5000 * mpf("0.03") ** 2))
    hopeless = catoni(f"{command} -x 0.03").record
    assert (hopeless["eps"], hopeless["gap"]) == (1, None)
    with pytest.raises(c.InputError, match="only at n = 100"):
        c.Rademacher(rademacher=0.02, n=100, loss_range=1).deviation(200)


def test_a_list_of_vc_dimensions_labels_its_records(catoni):
    records = json.loads(catoni(f"erm-rate --vc 10,100 -x 0.1 {JSON}").out)
    assert [record["vc"] for record in records] == [10, 100]
    assert records[0]["n"] == 24725 < records[1]["n"]


def test_the_entropy_bound_comes_with_its_own_alpha(catoni):
    record = catoni(f"erm-rate --entropy 3:4 --variance 2 -n 1e6 {JSON}").record
    # Recover the net from alpha, and check that it gives the excess risk that was printed.
    s = (1 - sqrt(1 - 8 * mpf(record["alpha"]) ** 2)) / 2
    log_net_size = log(exp(-(10**6) * log(1 - s / 2) - ONE) - 1)
    excess = 2 * sqrt(2 * s / (1 - s)) + 2 * 3 / log_net_size ** mpf("0.25")
    assert record["method"] == "heavy"
    assert record["deviation"] == pytest.approx(float(excess), rel=1e-9)


@pytest.mark.parametrize(("variance", "winner"), [(0.2, "kl"), (1e-4, "bennett")])
def test_kl_and_bennett_each_get_half_of_eps(catoni, variance, winner):
    command = f"pacbayes -n 1e4 --risk 0.02 --kl 20 --range 0:1 --variance {variance}"
    record = catoni(f"{command} {JSON}").record
    tilts = [2 ** (mpf(k) / 2) for k in range(-52, 12)]
    cost = (20 + TWO + log(64)) / 10_000
    penalties = {
        "kl": ref.certificate_gap("kl", mpf(0.02), 20)(mpf(10_000), TWO),
        "bennett": min((variance * (exp(t) - 1 - t) + cost) / t for t in tilts),
    }
    assert min(penalties, key=penalties.get) == winner
    assert record["method"] == "kl+bennett"
    assert_just_above(record["deviation"], penalties[winner])


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("hoeffding --sub-gaussian 2 --range 0:1", "--range"),
        ("hoeffding --sub-gaussian 2 --binary", "--binary"),
        ("hoeffding --sub-gaussian 2 --population 9", "--population"),
        ("bennett --sub-gamma 1", "needs a variance"),
        ("bennett --sub-gamma 1 --sigma 1 --bound 1", "--bound"),
        ("bennett --sub-gamma 1 --sigma 1 --range 0:9", "--range"),
        ("compare --sub-gaussian 2 --dist rademacher", "--dist"),
        ("erm-rate --rademacher 0.1 --loss-range 1 -x 0.5", "a single -n"),
        ("erm-rate --rademacher 0.1 --loss-range 1 -n 10,20", "a single -n"),
        ("erm-rate --rademacher 0.1 -n 10", "also needs --loss-range"),
        ("erm-rate --vc 3 --loss-range 2", "drop --loss-range"),
        ("erm-rate --vc 3 --at-most 1", "1"),
        ("erm-rate --entropy 3:1 --vc 5", "--entropy also needs"),
        ("erm-rate --entropy 3:2 --loss-range 1", "--variance"),
    ],
)
def test_what_no_theorem_covers_is_refused(catoni, command, cause):
    outcome = catoni(command)
    assert outcome.code == 2
    assert cause in outcome.err


@pytest.mark.parametrize(
    "flags",
    [
        "-n 1e4 --explain --at-most 0.5",
        "-n 1e3,1e4 --plot",
        "-n 1e3,1e4 -e 0.1,0.01",
        "-x 0.1,0.2 --plot",
        "-x 0.1,1e-9 -e 0.1,0.01",
        "-x 0.5 -n 1e3",
    ],
)
def test_erm_rate_speaks_of_the_excess_risk(catoni, flags):
    text = catoni(f"erm-rate --vc 10 {flags}").out
    assert "excess risk" in text
    assert "deviation" not in " ".join(text.split()).replace("standard deviation", "")


def test_a_vc_dimension_does_not_go_with_a_wider_loss(catoni):
    line = "erm-rate --classes 100 --vc 3 -n 1e5"
    assert catoni(f"{line} --loss-range 100").refused("0-1 loss")
    assert catoni(f"{line} --loss-range 1").code == 0
