"""A pilot is read, filled and refused as the real run's data would be."""

import numpy as np
import pytest
from scipy import stats

import catoni_cli as c
from catoni_cli.analysis.planning.pilot import scenarios_from_pilot
from catoni_cli.analysis.planning.resamples import lucky_and_unlucky_resamples
from catoni_cli.analysis.question import Question
from catoni_cli.library.intervals import read_labelled_samples
from catoni_cli.model.quantity import Mean, with_baseline


@pytest.mark.parametrize(
    ("gate", "worst"), [(c.Gate(at_least=0.3), False), (c.Gate(at_most=0.7), True)]
)
def test_a_pilot_takes_the_filling_that_is_worse_for_the_gate(gate, worst):
    seen = [True, False] * 45
    gapped = c.Observations(seen + [None] * 10, missing="worst")
    filled, favoured = (
        c.plan(pilot=seen + [end] * 10, gate=gate)[0].n for end in (worst, not worst)
    )
    assert c.plan(pilot=gapped, gate=gate)[0].n == filled > favoured


def test_a_pilots_arms_may_not_share_clusters():
    rows = c.Observations(
        np.arange(40) % 3 == 0, by=np.arange(40) % 2, cluster=np.arange(40) // 4
    )
    with pytest.raises(c.InputError, match="both groups"):
        c.plan(pilot=rows, versus=0, deviation=0.1)


def test_a_joint_plan_shares_eps_as_the_run_will():
    rows = c.Observations(np.arange(90) % 4 > 0, by=np.arange(90) % 3)
    options = {"pilot": rows, "gate": c.Gate(at_least=0.6)}
    joint, each = c.plan(eps=0.09, joint=True, **options), c.plan(eps=0.03, **options)
    assert [one.n for one in joint] == [one.n for one in each]


def test_the_range_for_a_rate_is_planned_from_its_counts_percentiles():
    gate = c.Gate(at_least=0.8)
    (found,) = c.plan(pilot=c.Successes(200, 183), gate=gate)
    rates = stats.binom.ppf([0.9, 0.1], 200, 0.915) / 200
    assert [found.n_low, found.n_high] == [
        one.n for one in c.plan(expect=rates, gate=gate)
    ]
    assert f"from {found.n_low:.0f} to {found.n_high:.0f}" in str(found)


def test_the_range_is_open_where_an_unlucky_pilot_would_fail(catoni):
    record = catoni("plan --successes 93/100 --at-least 0.9 --format json").record
    assert record["n_low"] < record["n"] and record["n_high"] is None


def test_a_constant_pilot_says_that_its_range_means_nothing():
    assert (
        "cannot show its sampling error"
        in c.plan(pilot=[True] * 9, deviation=0.1)[0].note
    )


@pytest.mark.parametrize(
    "question",
    [
        {"q": 0.8, "gate": c.Gate(at_most=3)},
        {"known": c.Assumptions(low=0, high=9), "deviation": 0.03},
    ],
)
def test_the_range_holds_four_in_five_plans_from_resamples(question):
    random = np.random.default_rng(7)
    pilot = random.exponential(1, 80).clip(0, 9)
    (found,) = c.plan(pilot=pilot, **question)
    resamples = random.choice(pilot, (80, 4000))
    if "q" in question:
        shares = np.quantile((resamples <= 3).mean(axis=0), [0.9, 0.1])
        sizes = [one.n for one in c.plan(expect=shares, gate=c.Gate(at_least=0.8))]
    else:
        sizes = found.n * np.quantile(resamples.var(axis=0), [0.1, 0.9]) / pilot.var()
    assert [found.n_low, found.n_high] == pytest.approx(sizes, rel=0.07)


@pytest.mark.parametrize("ratio", [False, True])
def test_each_arm_is_resampled_at_its_own_size(ratio):
    """Beside a vast baseline, all the luck is the group's."""
    rows = c.Observations([True, False] * 2, count=[30, 20, 1e8, 9e8], by=list("BBAA"))
    gate = c.Gate(at_least=3 if ratio else 0.2)
    question = Question(gate=gate, quantities=with_baseline([Mean()], "A", ratio))
    (supposed,) = scenarios_from_pilot(read_labelled_samples(rows, question), question)
    pilots = lucky_and_unlucky_resamples(supposed, gate, [40, 40], ratio=ratio)
    rates = stats.binom.ppf([0.9, 0.1], 50, 0.6) / 50
    assert [one.distributions[0].mean for one in pilots] == pytest.approx(
        rates, abs=0.021
    )
    assert [one.distributions[1].mean for one in pilots] == pytest.approx(
        [0.1] * 2, abs=1e-4
    )


@pytest.mark.parametrize(
    ("q", "gate"), [(0.8, c.Gate(at_most=2.2)), (0.3, c.Gate(at_least=-1.9))]
)
def test_a_quantile_of_clusters_passes_as_often_as_planned(q, gate):
    random = np.random.default_rng(8)
    cells = random.normal(size=(100, 1)) + random.normal(size=(100, 4))
    pilot = c.Observations(cells.ravel(), cluster=np.arange(100).repeat(4))
    (found,) = c.plan(pilot=pilot, q=q, gate=gate)
    fresh = cells[random.integers(100, size=(400, found.n))].reshape(400, -1).T
    rows = c.Observations(fresh, cluster=np.arange(found.n).repeat(4))
    passed = c.quantile_intervals(rows, q, gate=gate).verdict == "shown"
    assert (found.q, found.unit) == (q, "clusters")
    assert passed.mean() == pytest.approx(0.8, abs=0.06)


def test_a_draw_from_a_population_passes_as_often_as_planned():
    random = np.random.default_rng(9)
    whole = random.beta(2, 2, 120)
    known = c.Assumptions(low=0, high=1, population=120)
    gate = c.Gate(at_least=whole.mean() - 0.07)
    fresh = random.permuted(np.tile(whole, (300, 1)), axis=1)[:, :70].T
    passed = c.mean_intervals(fresh, known, gate=gate).verdict == "shown"
    (found,) = c.plan(known, pilot=whole, gate=gate, n=70)
    assert found.power == pytest.approx(passed.mean(), abs=0.06)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-c x -q 0.5 --cluster id -x 1", "one sample and one threshold"),
        ("-c x -q 0.5 --cluster id --by arm --versus 0 --at-least 0", "--average"),
        ("-c x --by arm --versus 0 --ratio -x 1", "needs an assumption"),
        ("-c x --count id --range 0:1 -x 0.1", "look like averages"),
    ],
)
def test_a_pilot_that_cannot_be_planned_from_names_the_cause(catoni, flags, words):
    table = "x,id,arm\n" + "".join(
        f"0.{i % 7},{10 + i // 2 * 10},{i // 2 % 2}\n" for i in range(24)
    )
    assert catoni(f"plan {flags}", table).refused(words)


def test_clusters_take_the_filling_that_is_worse_for_the_gate():
    def size(last):
        cells = [*np.arange(56) % 10, *[last] * 4]
        rows = c.Observations(cells, cluster=np.arange(60) // 3, missing="worst")
        known = c.Assumptions(low=0, high=9)
        return c.plan(known, pilot=rows, q=0.5, gate=c.Gate(at_most=6))[0].n

    assert size(None) == size(9) > size(0)


def test_a_large_pilot_keeps_its_share_within_a_quantiles_gate():
    pilot = np.arange(20_000.0)
    (found,) = c.plan(pilot=pilot, q=0.5, gate=c.Gate(at_most=10_203), n=9000)
    (rate,) = c.plan(expect=10_204 / 20_000, gate=c.Gate(at_least=0.5), n=9000)
    assert found.power == pytest.approx(rate.power)


@pytest.mark.parametrize("step", ["strata", "proxy"])
def test_a_weighted_pilot_is_refused(step):
    rows = c.Observations(np.arange(40) % 3 == 0, **{step: np.arange(40) % 2})
    with pytest.raises(c.InputError, match="no plan for strata or a proxy"):
        c.plan(c.Assumptions(low=0, high=1), pilot=rows, deviation=0.1)


@pytest.mark.parametrize(("goal", "ignored"), [("", False), ("-n 200", True)])
def test_a_plan_shows_the_pilots_luck_or_says_that_it_ignores_it(catoni, goal, ignored):
    words = catoni(f"plan --successes 95/100 --at-least 0.8 {goal}").out.split()
    assert ("ignores." in words, "anywhere" in words) == (ignored, not ignored)
