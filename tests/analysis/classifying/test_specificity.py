"""What specificity counts, the gates on it that are refused, and the choice of class 1."""

import numpy as np
import pytest
from scipy import stats

from catoni_cli import Gate, InputError, Observations, metric_intervals
from tests.analysis.classifying.test_metrics import BINARY, LINE, table
from tests.support.classifiers import miss_rate_with_a_rare_third_class

SPECIFICITY = f"{LINE} --metric specificity"
GATE = f"{SPECIFICITY} --at-least 50%"
WITH_ERRORS = {"1,1": 5, "0,0": 16, "1,0": 1, "ERROR,0": 3, "ERROR,1": 2}


@pytest.mark.parametrize(
    ("more_rows", "expected"), [({}, 19 / 20), ({"2,2": 5}, 24 / 25)]
)
def test_every_other_prediction_is_negative(catoni, more_rows, expected):
    rows = table(WITH_ERRORS | more_rows)
    outcome = catoni(f"{SPECIFICITY} --equals 1 --get estimate", rows)
    assert float(outcome.out) == expected
    assert "a prediction of 'ERROR' is negative" in outcome.err


def test_a_rare_third_class_does_not_spoil_coverage():
    rate = miss_rate_with_a_rare_third_class(200, 0.05, np.random.default_rng(5))
    assert rate <= stats.binom.isf(1e-3, 200, 0.05) / 200


@pytest.mark.parametrize("flags", ["", "--fail-on refuted", "--metric recall"])
def test_a_gate_refuses_a_prediction_that_is_no_class(catoni, flags):
    rows = table(WITH_ERRORS)
    assert catoni(f"{GATE} {flags}", rows).refused("'ERROR'", "replace", "--literal")
    assert catoni(f"{GATE} {flags} --literal", rows).code in (0, 1)


def test_both_remedies_work(catoni):
    rows = table(WITH_ERRORS)
    assert catoni(f"{GATE} --literal --get estimate", rows)[:2] == (0, "0.95\n")
    replaced = rows.replace("ERROR", "1")
    assert catoni(f"{GATE} --get estimate", replaced)[:2] == (0, "0.8\n")


def test_other_gates_count_such_a_prediction_as_wrong(catoni):
    line = f"{LINE} --metric accuracy --at-least 50% --get estimate"
    assert catoni(line, table(WITH_ERRORS))[:2] == (0, f"{21 / 27}\n")


def test_a_sample_of_negatives_may_have_positive_predictions(catoni):
    rows = table({"0,0": 19, "1,0": 1})
    assert catoni(f"{GATE} --get estimate", rows)[:2] == (0, "0.95\n")


@pytest.mark.parametrize(
    ("flags", "counts"),
    [
        ("", {"1.0,1,a": 5, "0,0,a": 9, "ERROR,0,a": 1}),
        ("", {"true,true,a": 5, "false,false,a": 9, "ERROR,false,a": 1}),
        ("--equals Cat", {"cat,cat,a": 5, "dog,dog,a": 9, "ERROR,dog,a": 1}),
        ("--where g=A", {"1,1,a": 5, "0,0,a": 9, "ERROR,0,a": 1}),
        ("--missing skip", {"1,1,a": 5, "0,0,a": 9, "ERROR,0,a": 1, "NA,0,a": 1}),
    ],
)
def test_literal_is_not_offered_if_it_would_change_a_match(catoni, flags, counts):
    outcome = catoni(f"{GATE} {flags}", table(counts, "p,t,g"))
    assert outcome.refused("'ERROR'") and "--literal" not in outcome.err


def test_the_library_refuses_it_too():
    predicted, truth = ["1", "0", "ERROR"] * 9, ["1", "0", "0"] * 9
    with pytest.raises(InputError, match=r"'ERROR'.*literal"):
        metric_intervals(predicted, truth, "specificity", gate=Gate(0.5))
    literal = Observations(predicted, literal=True)
    assert metric_intervals(literal, truth, "specificity", gate=Gate(0.5)).passed


@pytest.mark.parametrize(
    ("flags", "assumed"),
    [("", True), ("--equals 1", False), ("--metric accuracy", False)],
)
def test_choosing_class_1_adds_an_assumption(catoni, flags, assumed):
    record = catoni(f"{LINE} {flags} --format json", BINARY).records[0]
    assert ("is always 0 or 1" in record["assumes"]) == assumed


def test_a_threshold_never_chooses_its_class_from_the_sample(catoni):
    rows = table({"0.9,1": 50, "0.1,0": 50, "0.5,2": 1})
    assert catoni("threshold -c p --label t --recall 50%", rows).refused("2")
