"""Confidence sequences, in the library and as the watch command."""

import json
import os
import pty
import select
import shlex
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

import catoni_cli as c
from catoni_cli.analysis.watching import pairing, roster
from catoni_cli.intervals.streams.rules import Rules
from catoni_cli.reading import source
from tests.audit import streams as audit
from tests.bench import streams as bench
from tests.conftest import BIN, ENVIRONMENT, lines, shell

UNIT = c.Assumptions(low=0, high=1)
SORTED = lines([0] * 500 + [1] * 500)
AB = "watch -c won --binary --by arm --versus A --format json"


def records(outcome):
    return [json.loads(line) for line in outcome.out.splitlines()]


def table(**columns):
    rows = zip(*columns.values(), strict=True)
    return lines([",".join(columns), *(",".join(map(str, row)) for row in rows)])


def ends(known, values, eps=0.05):
    sequence = c.confidence_sequence(known, eps)
    sequence.extend(values)
    return sequence.lower, sequence.upper


def experiment(rates, size, seed=1):
    random = np.random.default_rng(seed)
    arms = random.choice(list(rates), size)
    return arms, (random.random(size) < [rates[arm] for arm in arms]).astype(int)


@contextmanager
def running(line, **more):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [BIN / "catoni", *shlex.split(line)]
    options = {"env": ENVIRONMENT, "bufsize": 0} | pipes | more
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


# The guarantee, and the width


@pytest.mark.parametrize(
    ("known", "p"), [(UNIT, 0.5), (UNIT, 0.03), (c.Assumptions(variance=0.09), 0.1)]
)
def test_continuous_looking_misses_at_most_eps(known, p):
    def draw(random, size):
        return audit.coins(random, np.full(size, p))

    assert 0 < audit.one_sample_misses(draw, known, p, 0.2, runs=150, rows=500) <= 0.2


@pytest.mark.parametrize("share", [0.5, 0.9])
def test_a_comparison_misses_at_most_eps(share):
    rate = audit.versus_misses(audit.coins, UNIT, (0.3, 0.5), share, 0.2, 150, 700)
    assert 0 < rate <= 0.2


@pytest.mark.parametrize("known", [UNIT, c.Assumptions(variance=0.02)])
def test_the_ends_are_where_the_exact_wealth_puts_them(known):
    """Worked out from the values themselves, with no grid, at every row."""
    values = np.random.default_rng(7).beta(2, 9, 600)
    lower, upper = ends(known, values)
    weights = np.exp(Rules.of(known).bets[0].log_weights)
    stakes = np.exp(-np.r_[0.01, 0.2:1.7:0.3, 2:6:0.6, 6.2:20:1.0])[:, None]

    def peak(mean, sign):
        if known.bounded:
            ratios = values / mean if sign > 0 else (1 - values) / (1 - mean)
            gains = 1 - stakes + stakes * ratios
        else:
            u = sign * stakes * (values - mean) / np.sqrt(known.variance)
            gains = (1 + abs(u) + u * u / 2) ** np.sign(u) / (1 + stakes**2 / 2)
        return (weights @ gains.cumprod(axis=1)).max()

    assert weights.sum() == pytest.approx(1)
    for sign, end in (1, lower), (-1, upper):
        assert peak(end, sign) >= 40 > peak(end + sign * 0.03 * (upper - lower), sign)


@pytest.mark.parametrize("law", ["uniform on [0.39, 0.41]", "Bernoulli(0.3)"])
@pytest.mark.parametrize("n", [10, 1000])
def test_it_is_about_as_narrow_as_the_universal_portfolio(law, n):
    assert 0.85 < bench.width_ratio(bench.LAWS[law], n) <= 1.05


@pytest.mark.parametrize(("share", "goal"), [(0.5, 0.028), (0.9, 0.05)])
def test_a_comparison_is_narrow(share, goal):
    widths = [bench.comparison_width(share, seed) for seed in range(6)]
    assert 0.7 * goal < np.mean(widths) <= goal


@pytest.mark.parametrize("sigma", [0.012, 0.3])
def test_a_range_and_a_variance_each_get_half_of_eps(sigma):
    values = np.random.default_rng(2).normal(0.5, 0.01, 100)
    ranged, spread = (
        ends(known, values, 0.025) for known in (UNIT, c.Assumptions(sigma=sigma))
    )
    both = ends(c.Assumptions(low=0, high=1, sigma=sigma), values)
    assert both == pytest.approx((max(ranged[0], spread[0]), min(ranged[1], spread[1])))
    assert ends(c.Assumptions(low=0, high=1, sigma=0.5), values) == ends(UNIT, values)


@pytest.mark.parametrize("scale", [1e-140, 1e140])
@pytest.mark.parametrize("ranged", [True, False])
def test_the_ends_follow_a_shift_and_a_rescaling(scale, ranged):
    def found(shift, unit):
        known = c.Assumptions(sigma=0.3 * unit)
        if ranged:
            known = c.Assumptions(low=shift, high=shift + unit)
        values = shift + unit * np.random.default_rng(3).random(200)
        return (np.array(ends(known, values)) - shift) / unit

    assert found(1000 * scale, scale) == pytest.approx(found(0, 1), abs=1e-4)


def test_memory_is_constant_with_a_range():
    sequence = c.confidence_sequence(UNIT)
    sequence.extend(np.random.default_rng(9).random(100_000))
    assert all(one.points.size <= 1025 for one in sequence._stream.tallies.values())


# Records


def test_every_and_the_last_record(catoni):
    found = records(
        catoni(
            "watch --range 0:1 --every 40 --format json", "x\nNA\n" + lines([0, 1] * 50)
        )
    )
    assert [(record["n"], record["missing"]) for record in found] == [
        (40, 1),
        (80, 1),
        (100, 1),
    ]
    assert found[0]["lower"] <= found[1]["lower"] <= found[2]["lower"] < 0.5


def test_every_only_thins_the_records(catoni):
    data = lines(np.random.default_rng(4).random(700))
    dense, sparse = (
        records(catoni(f"watch --range 0:1 --every {every} --format json", data))
        for every in (1, 70)
    )
    assert sparse == dense[69::70]


@pytest.mark.parametrize(
    "flags",
    [
        "--range 0:1 --by g --joint --every 7 --format json",
        "--range 0:1 --missing worst",
        "--range 0.1:0.9 --clip --sigma 0.3 --by g --every 30 --format csv",
        "--range 0:1 --at-least 0.4 --missing skip --format json",
        "--range 0:1 --by g --at-least 0.5 --missing worst --every 9 --format json",
        "--range 0:1 --by g --versus q --at-most 0.5 --missing skip --format json",
    ],
)
def test_how_the_bytes_are_batched_changes_nothing(catoni, monkeypatch, flags):
    random = np.random.default_rng(8)
    groups = random.choice(list("pqr"), 300, p=[0.7, 0.2, 0.1])
    a, b = (random.random((2, 300)) ** np.where(groups == "r", 9, 0.8)).round(4)
    a[[40, 90]] = np.nan
    data = table(g=groups, a=a, b=b)
    at_once = catoni(f"watch -c a -c b {flags}", data)
    monkeypatch.setattr(source, "BLOCK_BYTES", 97)
    assert catoni(f"watch -c a -c b {flags}", data) == at_once
    assert at_once.code < 2


def test_records_come_in_the_order_of_their_rows(catoni):
    found = records(
        catoni(
            "watch -c a -c b --by g --binary --format json",
            "g,a,b\nq,1,0\np,0,1\nq,1,1\n",
        )
    )
    assert [one["group"] + one["column"] for one in found] == [
        *("qa", "qb", "pa", "pb", "qa", "qb")
    ]


def test_groups_pairs_and_worst_case_filling(catoni):
    found = records(
        catoni(
            "watch -c a --minus b --by g --joint --missing worst --range 0:1 --every 1000 --format json",
            "g,a,b\n" + "p,1,0\nq,0,0\np,1,\n" * 100,
        )
    )
    assert [(record["group"], record["n"], record["missing"]) for record in found] == [
        ("p", 200, 100),
        ("q", 100, 0),
    ]
    assert 0.2 < found[0]["lower"] < 0.5
    assert found[0]["upper"] == 1


def test_too_many_groups_are_refused(catoni, monkeypatch):
    monkeypatch.setattr(roster, "MAX_SERIES", 3)
    outcome = catoni(
        "watch --by g --binary --format json", table(g="abcade", x=[1, 0] * 3)
    )
    assert (outcome.code, len(records(outcome))) == (2, 4)
    assert "at most 3 groups" in outcome.err


# Gates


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


# Drift


def test_drift_is_reported(catoni):
    outcome = catoni("watch --range 0:1 --every 1000 --format json", SORTED)
    assert (outcome.code, "drifted" in outcome.err) == (2, True)
    assert records(outcome)[-1]["lower"] is None


def test_one_drifting_group_does_not_stop_the_rest(catoni):
    outcome = catoni(
        "watch --by g --range 0:1 --every 1e6 --format json",
        "g,x\n" + "p,0\nq,1\n" * 60 + "p,1\nq,1\n" * 90,
    )
    assert [(record["n"], record["lower"] is None) for record in records(outcome)] == [
        (150, True),
        (150, False),
    ]
    assert (outcome.code, "drifted" in outcome.err) == (0, True)


def test_an_unlucky_start_is_not_drift(catoni):
    values = [1] * 10 + [0, 1] * 1000
    outcome = catoni("watch --binary --every 1e6 --format json", lines(values))
    (last,) = records(outcome)
    assert (outcome.code, "current" in last["note"]) == (0, True)
    assert 0.45 < last["lower"] < 0.5 < last["upper"] < 0.55


def test_filled_values_are_no_evidence(catoni):
    steady = [0.49, 0.51] * 200
    outcome = catoni(
        "watch --range 0:1 --sigma 0.02 --missing worst --at-least 0.1 --every 1e6 --format json",
        lines(["x", *steady, *["NA"] * 400, *steady]),
    )
    assert (outcome.code, records(outcome)[0]["note"]) == (0, None)


# Comparisons


def test_a_comparison_has_its_fields_and_its_assumptions(catoni):
    arms, won = experiment({"A": 0.3, "B": 0.5}, 2000)
    (last,) = records(catoni(f"{AB} --every 1e6", table(arm=arms, won=won)))
    a, b = won[arms == "A"], won[arms == "B"]
    assert (last["group"], last["n"], last["value"]) == ("B", b.size, b.mean())
    assert (last["baseline"], last["baseline_n"]) == ("A", a.size)
    assert last["baseline_value"] == a.mean()
    assert 0.1 < last["lower"] < last["estimate"] == b.mean() - a.mean() < last["upper"]
    assert "labels are independent of the values" in last["assumes"]
    assert "mean is constant" in last["assumes"]


def test_differences_have_twice_the_variance(catoni):
    a, b = np.random.default_rng(6).normal(size=(2, 200))
    (last,) = records(
        catoni(
            "watch --sigma 1 --by arm --versus A --every 1e6 --format json",
            table(arm="AB" * 200, x=np.c_[a, b].ravel()),
        )
    )
    expected = ends(c.Assumptions(variance=2), b - a)
    assert (last["lower"], last["upper"]) == pytest.approx(expected)


def test_a_comparison_fills_each_arm_against_each_end(catoni):
    def last(a, b, flags=""):
        data = "arm,won\n" + f"A,0\nB,1\nA,1\nB,0\nA,{a}\nB,{b}\n" * 50
        return records(catoni(f"{AB} --every 1e6 {flags}", data))[0]

    found = last("NA", "NA", "--missing worst")
    assert (found["lower"], found["upper"]) == (
        last(1, 0)["lower"],
        last(0, 1)["upper"],
    )


def test_no_value_is_in_two_pairs():
    """With a distinct power of two for each value, a sum shows which ones it holds."""
    rows, values = np.arange(50), 2.0 ** np.arange(50)
    group = pairing.Arrivals(rows[:40], values[:40], values[:40])
    baseline = pairing.Arrivals(rows[40:], np.zeros(10), np.zeros(10))
    (left, _), differences = pairing.paired(((), ()), group, baseline)
    assert differences.rows.tolist() == list(range(40, 50))
    assert differences.least[:6].tolist() == [1.5, 6, 24, 96, 384, 1024]
    assert [value for value, _ in left] == values[15:40].tolist()


def test_a_comparison_stops_once_all_those_seen_are_shown(catoni):
    arms, won = experiment({"A": 0.2, "B": 0.9, "C": 0.5}, 3000)
    data = table(arm=arms, won=won) + "D,0\n"
    outcome = catoni(f"{AB} --at-least 0", data)
    verdicts = {one["group"]: one["verdict"] for one in records(outcome)}
    assert (outcome.code, verdicts) == (0, {"B": "shown", "C": "shown"})
    assert records(outcome)[-1]["n"] < 200
    assert "'B - A'" in outcome.err
    assert "'C - A'" in outcome.err


def test_each_group_has_the_baseline_that_shares_its_other_labels(catoni):
    data = "os,arm,won\n" + "x,A,0\nx,B,1\ny,B,1\ny,A,1\nz,B,0\n" * 100
    x, y, z = records(catoni(f"{AB} --by os --every 1e6", data))
    assert (x["baseline"], x["lower"] > 0.8) == ("A / x", True)
    assert (y["baseline"], y["upper"] < 0.2) == ("A / y", True)
    assert (z["lower"], z["baseline_n"], "no value" in z["note"]) == (None, 0, True)


def test_joint_is_shared_among_the_comparisons_alone(catoni):
    data = "arm,won\n" + "A,0\nB,1\nC,1\nA,1\nB,0\nC,1\n" * 50

    def lower(flags):
        return [
            one["lower"] for one in records(catoni(f"{AB} --every 1e6 {flags}", data))
        ]

    expected = [lower("-e 0.03")[0], lower("-e 0.01")[1]]
    assert lower("-e 0.06 --joint") == pytest.approx(expected)


def test_arms_that_drift_together_are_refused(catoni):
    outcome = catoni(AB, "arm,won\n" + "A,0\nB,0\n" * 200 + "A,1\nB,1\n" * 200)
    assert (outcome.code, "drifted" in outcome.err) == (2, True)


def test_a_comparison_needs_both_arms(catoni):
    assert catoni("watch --binary --versus A", "1\n0\n").refused("--by")
    assert catoni(AB, "arm,won\nA,1\n").refused("nothing can be compared")
    assert catoni(f"{AB} --every 9", "arm,won\nB,1\n").code == 2


# The process and the terminal


def test_it_answers_each_line_and_ends_cleanly_on_ctrl_c():
    with running("watch --range 0:1 --format json --every 2") as process:
        for sent, n in (b"score\n1\n0\n", 2), (b"1\n1\n0\n", 4):
            process.stdin.write(sent)
            assert select.select([process.stdout], [], [], 60)[0]
            assert json.loads(process.stdout.readline())["n"] == n
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        *_, last = process.stdout.read().splitlines()
        assert (json.loads(last)["n"], process.stderr.read()) == (5, b"")


def test_no_draft_outlives_sigterm_or_a_closed_pipe(tmp_path):
    with running("watch --binary -o out.csv", cwd=tmp_path) as process:
        # More than a pipe holds, so it has started.
        process.stdin.write(b"1\n" * 100_000)
        process.terminate()
        assert process.wait(60) == 143
    with running("watch --binary --at-least 0.1 -o out.csv", cwd=tmp_path) as process:
        process.stderr.close()
        process.stdin.write(b"1\n" * 100)
        assert process.wait(60) == 141
    assert not list(tmp_path.iterdir())


def on_a_terminal(folder, flags, data):
    Path(folder, "in.csv").write_text(data)
    screen, terminal = pty.openpty()
    environment = ENVIRONMENT | {"TERM": "xterm", "NO_COLOR": ""}
    line, drawn = f"watch in.csv --binary {flags}", b""
    with running(line, cwd=folder, stdout=terminal, env=environment) as process:
        os.close(terminal)
        with suppress(OSError):
            while more := os.read(screen, 4096):
                drawn += more
        os.close(screen)
        assert process.wait(60) == 0
    return drawn.decode()


def test_a_terminal_gets_colour_and_labels_as_they_are(tmp_path):
    data = "g,x\n" + "[/bold],1\n" * 25
    drawn = on_a_terminal(tmp_path, "--by g --at-least 0.5", data)
    assert "[/bold]" in drawn
    assert "\x1b[32mshown" in drawn


def test_a_terminal_heeds_every(tmp_path):
    drawn = on_a_terminal(tmp_path, "--every 2", "1\n0\n1\n")
    assert 0 < drawn.find("0.5000") < drawn.find("0.6667")


def test_rich_is_not_imported_for_a_pipe():
    outcome = shell("echo 1 | catoni watch --binary", PYTHONPROFILEIMPORTTIME="1")
    assert (outcome.code, "rich.console" in outcome.err) == (0, False)


# The library


def test_the_library_gives_the_commands_numbers(catoni):
    arms, won = experiment({"A": 0.3, "B": 0.5, "C": 0.4}, 1000)
    printed = records(catoni(f"{AB} --joint --every 1e6", table(arm=arms, won=won)))
    watcher = c.Watcher(c.Assumptions(binary=True), joint=True, versus="A")
    for part in np.split(np.arange(1000), [1, 2, 400]):
        found = watcher.extend(c.Observations(won[part], by=arms[part]))
    assert [(one.group, one.lower, one.upper, one.assumes) for one in found] == [
        (one["group"], one["lower"], one["upper"], one["assumes"]) for one in printed
    ]


def test_the_librarys_gate_stops_and_checks_the_rest():
    watcher = c.Watcher(UNIT, gate=c.Gate(at_most=0.05))
    (found,) = watcher.extend([0] * 500)
    assert (found.verdict, found.n < 100, watcher.stopped) == ("shown", True, True)
    with pytest.raises(c.InputError, match="order"):
        c.Watcher(UNIT, gate=c.Gate(at_most=0.05)).extend([0] * 500 + [1] * 500)


def test_a_sequence_says_when_it_has_drifted():
    sequence = c.confidence_sequence(UNIT)
    sequence.extend([0] * 300)
    assert not sequence.drifted
    sequence.extend([1] * 300)
    assert (sequence.drifted, np.isnan(sequence.lower), sequence.n) == (True, True, 600)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: c.confidence_sequence(UNIT, side="two-sided"),
        lambda: c.confidence_sequence(c.Assumptions(low=0)),
        lambda: c.confidence_sequence(UNIT).extend([0.5, 2]),
        lambda: c.Watcher(UNIT, side="two-sided"),
        lambda: c.Watcher(UNIT).extend(c.Observations([1], count=[5])),
    ],
)
def test_the_library_refuses_misuse(misuse):
    with pytest.raises(c.InputError):
        misuse()


@pytest.mark.parametrize(
    ("values", "flags"),
    [
        ([1] * 6 + [0] * 994, "--binary --at-least 0.5"),
        (range(100, 0, -1), "--range 0:100 --at-least 60"),
        (range(1, 101), "--range 0:100 --at-least 40"),
    ],
)
def test_a_short_sorted_run_decides_no_gate(catoni, values, flags):
    outcome = catoni(
        f"watch {flags} --every 5000", "".join(f"{one}\n" for one in values)
    )
    assert outcome.code == 2 and "arrival order" in outcome.err
