"""Gates on a stream, and when they stop it."""

import numpy as np
import pytest
from scipy import stats

import catoni_cli as c
from catoni_cli.intervals.streams.rules import SequenceRules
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
    (bets,) = SequenceRules.from_assumptions(UNIT).bets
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


@pytest.mark.parametrize(("n", "rate"), [(20, 0.5), (40, 0.8), (100, 0.95), (60, 0.1)])
def test_the_most_favourable_order_passes_at_most_eps(n, rate):
    """An exact sum over the number of ones, which all come first."""

    def passes(ones):
        watcher = c.Watcher(c.Assumptions(binary=True), gate=c.Gate(at_least=rate))
        try:
            return watcher.extend([1] * ones + [0] * (n - ones)).passed
        except c.InputError:
            return False

    likely = [
        k for k in range(int(n * rate), n + 1) if stats.binom.sf(k - 1, n, rate) > 1e-4
    ]
    assert sum(stats.binom.pmf(k, n, rate) for k in likely if passes(k)) <= 0.05
    assert passes(n)


@pytest.mark.parametrize("by", ["", "--by g"])
def test_a_lucky_start_does_not_pass_a_file(catoni, by):
    """The mean is on the gate's right side, and inside every interval so far."""
    data = "g,x\n" + "p,1\n" * 6 + "p,0\np,1\n" * 12
    outcome = catoni(f"watch -c x --binary --at-least 0.5 --format json {by}", data)
    last = records(outcome)[-1]
    assert (outcome.code, last["n"], last["verdict"]) == (1, 30, "undecided")
    assert "in this order" in last["note"]


def test_missing_cells_at_the_end_count_against_a_gate(catoni):
    data = "x\n" + "1\n" * 6 + "1\n1\nNA\n1\nNA\nNA\nNA\n" * 50
    line = "watch --binary --missing worst --at-least 0.5 --every 1e6"
    assert catoni(line, data).code == 1


def test_a_sorted_pipe_is_refused_though_its_mean_passes():
    data = b"1\n" * 11 + b"0\n" * 9
    assert shell("catoni watch --binary --at-least 0.5 --every 99", data).refused(
        "order"
    )


def test_a_gate_that_stops_keeps_the_readers_notices(catoni):
    line, data = "watch --above 500 --at-most 5% --every 1000", "t\n" + "1.5s\n" * 300
    assert "1.5s" in catoni(line, data).err
    with running(line) as process:
        process.stdin.write(data.encode())
        assert (process.wait(60), b"1.5s" in process.stderr.read()) == (0, True)


def test_the_library_checks_the_variance_before_groups_pass():
    values = np.random.default_rng(5).normal(10, 2, 400)
    watcher = c.Watcher(c.Assumptions(sigma=1.5), gate=c.Gate(at_least=5))
    with pytest.raises(c.InputError, match="reject a variance"):
        watcher.extend(c.Observations(values, by=["p"] * 400))


def test_a_pipe_that_has_ended_is_checked_as_a_table():
    data = b"name,x\n" + b"run,1\n" * 100 + b"average,1\n"
    line = "catoni watch -c x --binary --at-least 0.5 --every 1000"
    assert shell(line, data).refused("summary")


def test_the_library_keeps_the_readers_notices():
    watcher = c.Watcher(c.Assumptions(binary=True), gate=c.Gate(at_most=0.1))
    found = watcher.extend(c.Observations(["ok"] * 100, equals="error"))
    assert watcher.stopped
    assert any("error" in notice for notice in found.notices)


def spells(rate, length, count):
    return (np.random.default_rng(3).random(count) < rate).repeat(length).astype(int)


def test_spells_are_refused_where_they_could_change_the_verdict(catoni):
    values = np.tile([0] * 400 + [1] * 8, 10)
    line, data = "watch --binary --every 1e6 --at-most", lines(values)
    near = values.mean() + 0.009
    assert catoni(f"{line} {near}", data).refused(
        "autocorrelated", "--block", "--independent"
    )
    assert shell(f"catoni {line} {near}", data.encode()).refused("autocorrelated")
    assert catoni(f"{line} {near} --independent", data).code == 0
    assert catoni(f"{line} 0.2", data).code == 0
    assert catoni("watch --binary --independent", data).refused("needs a gate")


@pytest.mark.parametrize("by", [None, ["p"] * 100])
def test_the_library_refuses_spells_that_span_batches(by):
    values = spells(0.5, 10, 100)

    def fed(**more):
        watcher = c.Watcher(
            c.Assumptions(binary=True), gate=c.Gate(at_least=values.mean() - 0.07)
        )
        for part in values.reshape(-1, 100):
            if not watcher.stopped:
                found = watcher.extend(c.Observations(part, by=by, **more))
        return found

    assert fed(independent=True).passed
    with pytest.raises(c.InputError, match="autocorrelated"):
        fed()


@pytest.mark.parametrize("baseline", "AB")
def test_spells_in_either_arm_refuse_a_clear_comparison(catoni, baseline):
    data = "arm,won\n" + lines(f"A,{one}\nB,1" for one in spells(0.3, 6, 100))
    line = f"watch --binary --by arm --versus {baseline} --at-least 0 --every 1e6"
    assert catoni(line, data).refused("autocorrelated", "several runs")
    assert catoni(f"{line} --independent", data).code == "AB".index(baseline)


def test_fail_on_is_not_offered(catoni):
    assert "--fail-on" not in catoni("watch --help").out
