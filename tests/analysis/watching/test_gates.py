"""Gates on a stream, and when they stop it."""

import numpy as np
import pytest

import catoni_cli as c
from catoni_cli.intervals.streams.rules import Rules
from tests.conftest import lines, shell
from tests.support.streams import SORTED, records, running

UNIT = c.Assumptions(low=0, high=1)


@pytest.mark.parametrize(
    ("gate", "code", "verdict"),
    [("--at-least 0.5", 0, "shown"), ("--at-most 0.5", 1, "refuted")],
)
def test_a_gate_stops_at_the_first_row_that_decides(catoni, gate, code, verdict):
    values = np.array([1, 1, 0, 1, 0] * 400)
    outcome = catoni(f"watch --range 0:1 {gate} --format json", lines(values))
    *before, last = records(outcome)
    assert (outcome.code, last["verdict"]) == (code, verdict)
    assert {record["verdict"] for record in before} == {"undecided"}
    (bets,) = Rules.of(UNIT).bets
    wealth = np.exp(bets.log_weights) @ np.exp(bets.log_gains(values, 0.5, 1).cumsum(1))
    assert len(before) + 1 == last["n"] == 1 + np.argmax(wealth >= 20)


def test_several_columns_stop_together(catoni):
    outcome = catoni(
        "watch -c a -c b --range 0:1 --at-least 0.5 --every 1e6 --format json",
        "a,b\n" + "1,1\n" * 500,
    )
    assert outcome.code == 0
    assert [record["n"] < 20 for record in records(outcome)] == [True, True]


def test_groups_stop_early_only_on_a_refutation(catoni):
    line = "watch --by g --binary --at-least 0.5 --every 1e6 --format json"
    assert records(catoni(line, "g,x\n" + "p,1\n" * 200))[0]["n"] == 200
    outcome = catoni(line, "g,x\n" + "p,1\n" * 200 + "q,0\n" * 200)
    assert (outcome.code, records(outcome)[1]["n"] < 20) == (1, True)


@pytest.mark.parametrize("gate", ["--at-most 0.05", "--at-least 0.4"])
def test_a_sorted_file_is_refused(catoni, gate):
    outcome = catoni(f"watch --range 0:1 {gate} --format json", SORTED)
    assert (outcome.code, "order" in outcome.err) == (2, True)
    assert {record["verdict"] for record in records(outcome)} == {"undecided"}


def test_all_of_a_long_file_is_skimmed(catoni):
    data = "0\n" * 1_200_000 + "1\n" * 5000
    assert catoni("watch --binary --at-most 5% --every 1e6", data).refused("order")


def test_a_fault_past_the_deciding_row_matters_only_in_a_file(catoni):
    line, data = "watch --binary --at-least 0.5 --every 1000", "1\n" * 100 + "7\n"
    assert catoni(line, data).refused("line 101")
    assert shell(f"catoni {line}", data.encode()).code == 0


@pytest.mark.parametrize(("sent", "code"), [(SORTED, 2), ("0\n" * 500 + "1", 0)])
def test_an_open_pipe_is_skimmed_without_waiting(sent, code):
    with running("watch --binary --at-most 0.05 --every 1000") as process:
        process.stdin.write(sent.encode())
        assert process.wait(60) == code


def test_an_endless_pipe_ends():
    assert shell("yes 1 | catoni watch --binary --at-least 90%").code == 0


def test_a_gate_refuses_a_variance_that_the_values_reject(catoni):
    data = lines(np.random.default_rng(5).normal(10, 2, 400))
    line = "watch --every 1000 --sigma"
    assert catoni(f"{line} 1.5 --at-least 5", data).refused("reject a variance <= 2.25")
    assert catoni(f"{line} 2 --at-least 5", data).code == 0
    assert "check that bound" in catoni(f"{line} 1.5", data).err
