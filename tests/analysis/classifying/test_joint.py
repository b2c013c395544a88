"""How eps is divided among classes, against SciPy's beta quantiles."""

import math
import re

import numpy as np
import pytest
from scipy import stats

from catoni_cli import Gate, InputError, Observations, metric_intervals
from tests.analysis.classifying.test_metrics import LINE, NAMES, exact, table
from tests.support.classifiers import miss_rate_with_many_rare_classes

RANDOM = np.random.default_rng(2)
TRUTH = RANDOM.choice([*"abc"], 900, p=[0.6, 0.3, 0.1])
GROUP = RANDOM.choice([*"xy"], 900, p=[0.7, 0.3])
PREDICTED = np.where(RANDOM.random(900) < 0.6, TRUTH, RANDOM.choice([*"abc"], 900))


def fraction_of_its_metric(record, predicted, truth):
    called, actual = predicted == record.class_, truth == record.class_
    return {
        "accuracy": 1,
        "precision": called.mean(),
        "recall": 1 / 3,
        "specificity": actual.mean(),
        "f1": (called | actual).mean() / 2,
    }[record.metric]


@pytest.mark.parametrize("eps", [0.05, 1e-30])
@pytest.mark.parametrize("names", [NAMES, ["f1"], ["precision", "specificity"]])
def test_each_record_has_its_fraction_of_eps(names, eps):
    observations = Observations(PREDICTED, by=GROUP)
    for record in metric_intervals(observations, TRUTH, names, eps, joint=True):
        predicted, truth = (
            PREDICTED[record.group == GROUP],
            TRUTH[record.group == GROUP],
        )
        fraction = fraction_of_its_metric(record, predicted, truth) / (2 * len(names))
        *_, lower, upper = exact(
            record.metric, predicted, truth, record.class_, eps * fraction / 2
        )
        assert [record.lower, record.upper] == pytest.approx([lower, upper], rel=1e-7)
        assert record.lower <= lower and upper <= record.upper
        assert record.eps == eps


def test_a_gate_that_fails_when_refuted_divides_eps_alike():
    gate = Gate(0.5, fail_on="refuted")
    for record in metric_intervals(PREDICTED, TRUTH, "precision", gate=gate):
        eps = 0.05 * np.mean(record.class_ == PREDICTED)
        expected = exact("precision", PREDICTED, TRUTH, record.class_, eps)
        assert record.lower == pytest.approx(expected[2], rel=1e-7)


@pytest.mark.parametrize("equals", [None, "1"])
def test_one_class_divides_eps_equally(equals):
    predicted, truth = (PREDICTED == "a") * 1, (TRUTH == "a") * 1
    observations = Observations(predicted, equals=equals)
    for record in metric_intervals(observations, truth, joint=True):
        expected = exact(record.metric, predicted, truth, 1, 0.025 / 5)
        assert [record.lower, record.upper] == pytest.approx(expected[2:], rel=1e-7)


def test_a_class_that_a_group_lacks_gets_no_eps_for_specificity(catoni):
    counts = {"a,a,x": 30, "b,b,x": 30, "c,c,x": 30, "a,a,y": 30, "b,b,y": 30}
    rows, line = table(counts, "p,t,g"), f"{LINE} --by g --metric specificity"
    gate = f"{line} --at-least 50%"
    record = catoni(f"{gate} --joint --format json", rows).records[-1]
    assert (record["n"], record["lower"], record["verdict"]) == (60, 0, "undecided")
    assert (
        "left out of the Bonferroni correction" in record["note"]
        and record["approx_n"] is None
    )
    assert catoni(f"{gate} --fail-on refuted", rows).refused("'y'", "never fail")
    assert catoni(gate, rows).code == 0
    assert catoni(f"{gate} --fail-on refuted --equals c", rows).code == 0


def test_explain_shows_the_level_of_the_first_record(catoni):
    rows = table({"a,a": 10, "b,b": 90})
    text = catoni(f"{LINE} --metric precision --joint --explain", rows).out
    level = re.search(r"exp\(-([\d.]+)\)", text)[1]
    assert float(level) == pytest.approx(-math.log(0.025 * 0.1), rel=1e-3)


def test_the_size_that_would_decide_uses_each_records_level():
    gate = Gate(0.45)
    predicted, truth = np.repeat([[*"aabb"], [*"abba"]], [10, 10, 490, 490], axis=1)
    rows = Observations(predicted, independent=True)
    rare, _ = metric_intervals(rows, truth, "precision", gate=gate, joint=True)
    named = Observations(predicted, independent=True, equals="a")
    (alone,) = metric_intervals(named, truth, "precision", 0.05 * 0.02, gate=gate)
    assert rare.approx_n == alone.approx_n > 20


def test_whether_a_gate_could_be_refuted_depends_on_each_records_level(catoni):
    # Six wrong rows refute 50% at an eps of 0.05/2, but not at 0.05 * 6/1000.
    line = f"{LINE} --metric precision --at-least 50% --fail-on refuted"
    needed = math.ceil(math.log(0.05 * 6 / 1000) / math.log(0.5))
    outcome = catoni(line, table({"a,a": 6, "b,b": 994}))
    assert outcome.refused("precision of a", f"it takes {needed} ")


def test_the_order_check_starts_from_each_records_level():
    random = np.random.default_rng(3)
    truth = np.where(random.random(6000) < 0.03, "a", "b")
    in_a_burst = (random.random(600) < 0.1).repeat(10)
    predicted = np.where(in_a_burst & (truth == "a"), "b", truth)
    predicted = np.where(in_a_burst & (truth == "b"), "c", predicted)
    rare, _ = metric_intervals(predicted, truth, "precision", joint=True)
    factor = float(re.search(r"vary ([\d.]+) times", rare.note)[1])

    def stricter_lower_limit(eps):
        # Every prediction of "a" is right, so the limit is the n-th root of the level.
        return stats.norm.sf(math.sqrt(factor) * stats.norm.isf(eps)) ** (1 / rare.n)

    def gated(threshold):
        gate = Gate(threshold)
        return metric_intervals(predicted, truth, "precision", gate=gate, joint=True)

    limit = stricter_lower_limit(0.05 * rare.n / 6000)
    assert limit + 0.01 < stricter_lower_limit(0.05 / 2)
    assert gated(limit - 0.01).passed
    with pytest.raises(InputError, match="could change the verdict"):
        gated(limit + 0.01)


def test_thousands_of_rare_classes_do_not_spoil_coverage():
    rate = miss_rate_with_many_rare_classes(100, 0.05, np.random.default_rng(6))
    assert rate <= stats.binom.isf(1e-3, 100, 0.05) / 100
