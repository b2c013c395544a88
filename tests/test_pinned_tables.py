"""Levels, gates, groups, pairs, missing cells, selection and streams, through the command line alone."""

import json
from math import log

import numpy as np
import pytest

from tests import reference_intervals as formula
from tests.reference_intervals import assert_interval, table

RANDOM = np.random.default_rng(4)
X = (2 + 10 * RANDOM.beta(3, 3, 40)).round(3)
Y = (2 + 10 * RANDOM.beta(2, 4, 40)).round(3)
GROUPS = np.array(["a", "b", "a", "c"] * 10)
X_GAPS = np.where(np.isin(np.arange(40), [3, 8, 20]), np.nan, X)
Y_GAPS = np.where(np.isin(np.arange(40), [8, 31]), np.nan, Y)
MEAN = "mean --range 2:12 --format json"


def gaffke(values, level):
    return formula.gaffke(values, 2, 12, level)


@pytest.mark.parametrize(
    "flag", ["-e 0.01", "--eps 1%", "--delta 0.01", "--confidence 99%"]
)
def test_ways_to_give_eps(catoni, flag):
    assert_interval(catoni(f"{MEAN} {flag}", table(x=X)).record, gaffke(X, log(200)))


def test_each_eps_of_a_list_stands_alone(catoni):
    for record, eps in zip(
        catoni(f"{MEAN} -e 0.2,1e-6", table(x=X)).records, [0.2, 1e-6], strict=True
    ):
        assert_interval(record, gaffke(X, log(2 / eps)))


@pytest.mark.parametrize(
    ("flag", "side", "end", "nudge", "verdict"),
    [
        ("--at-least", "lower", "lower", -1e-3, "shown"),
        ("--at-least", "lower", "lower", 1e-3, "undecided"),
        ("--at-least", "lower", "upper", -1e-3, "undecided"),
        ("--at-least", "lower", "upper", 1e-3, "refuted"),
        ("--at-most", "upper", "upper", 1e-3, "shown"),
        ("--at-most", "upper", "upper", -1e-3, "undecided"),
        ("--at-most", "upper", "lower", 1e-3, "undecided"),
        ("--at-most", "upper", "lower", -1e-3, "refuted"),
    ],
)
def test_a_gate_spends_all_of_eps_on_one_side(catoni, flag, side, end, nudge, verdict):
    expected = gaffke(X, log(20))
    outcome = catoni(f"{MEAN} {flag} {getattr(expected, end) + nudge}", table(x=X))
    assert_interval(outcome.record, expected, side)
    assert (outcome.record["verdict"], outcome.code) == (
        verdict,
        0 if verdict == "shown" else 1,
    )


def test_two_gates_split_eps(catoni):
    assert_interval(
        catoni(f"{MEAN} --at-least 3 --at-most 11", table(x=X)).record,
        gaffke(X, log(40)),
    )


@pytest.mark.parametrize(("flag", "shares"), [("", 1), ("--joint", 6)])
def test_columns_and_groups_share_eps_only_if_joint(catoni, flag, shares):
    columns = {"x": X, "y": Y}
    records = catoni(
        f"{MEAN} -c x -c y --by g {flag}", table(g=GROUPS, **columns)
    ).records
    assert len({(record["column"], record["group"]) for record in records}) == 6
    for record in records:
        values = columns[record["column"]][record["group"] == GROUPS]
        assert (record["n"], record["eps"]) == (values.size, 0.05)
        assert_interval(record, gaffke(values, log(40 * shares)))


def test_a_range_describes_each_column_of_a_pair(catoni):
    record = catoni(f"{MEAN} -c x --minus y", table(x=X, y=Y)).record
    assert_interval(record, formula.gaffke(X - Y, -10, 10, log(40)))


def test_a_variance_describes_the_difference(catoni):
    record = catoni(
        "mean --sigma 4 -c x --minus y --format json", table(x=X, y=Y)
    ).record
    assert_interval(record, formula.catoni_gaffke(X - Y, 16, log(40)))


def test_missing_cells_are_skipped(catoni):
    cells = table(x=X_GAPS, y=Y_GAPS)
    alone, paired = (
        catoni(f"{MEAN} -c x {flag}", cells).record for flag in ("", "--minus y")
    )
    assert (alone["n"], alone["missing"], paired["n"], paired["missing"]) == (
        37,
        3,
        36,
        4,
    )
    assert_interval(alone, gaffke(X[~np.isnan(X_GAPS)], log(40)))
    assert_interval(
        paired, formula.gaffke((X - Y)[~np.isnan(X_GAPS + Y_GAPS)], -10, 10, log(40))
    )


def filled(values, end):
    return np.nan_to_num(values, nan=end)


@pytest.mark.parametrize(
    ("flag", "least", "most", "low", "high"),
    [
        ("", filled(X_GAPS, 2), filled(X_GAPS, 12), 2, 12),
        (
            "--minus y",
            filled(X_GAPS, 2) - filled(Y_GAPS, 12),
            filled(X_GAPS, 12) - filled(Y_GAPS, 2),
            -10,
            10,
        ),
    ],
    ids=["alone", "paired"],
)
def test_missing_worst_fills_each_end_against_itself(
    catoni, flag, least, most, low, high
):
    record = catoni(
        f"{MEAN} -c x {flag} --missing worst", table(x=X_GAPS, y=Y_GAPS)
    ).record
    lower, upper = (
        formula.gaffke(least, low, high, log(40)).lower,
        formula.gaffke(most, low, high, log(40)).upper,
    )
    assert record["n"] == 40
    assert (record["lower"], record["upper"]) == pytest.approx((lower, upper), abs=1e-5)


# By mean, the order is b, d, a, c. Whichever way is best, one rival is close and the others are far behind.
LOSSES = {
    name: (centre + RANDOM.uniform(-1, 1, 60)).round(3)
    for name, centre in {"a": 9, "b": 4, "c": 9.5, "d": 4.5}.items()
}
GOALS = [("", "bdac"), ("--maximize", "cadb")]


@pytest.mark.parametrize(("goal", "order"), GOALS)
@pytest.mark.parametrize(
    ("assumption", "expected"),
    [
        ("--range 2:12", lambda values: gaffke(values, log(2 * 4 / 0.1))),
        ("--sigma 1.5", lambda values: formula.sharp(values, 2.25, log(2 * 4 / 0.1))),
        (
            "--moment 1.5:1",
            lambda values: formula.moment(values, 1.5, 1, log(2 * 4 / 0.1)),
        ),
    ],
    ids=["range", "sigma", "moment"],
)
def test_select_shares_eps_and_ranks(catoni, assumption, expected, goal, order):
    records = catoni(
        f"fit select {assumption} {goal} -e 0.1 --format json", table(**LOSSES)
    ).records
    assert [record["column"] for record in records] == list(order)
    assert [record["selected"] for record in records] == [True, False, False, False]
    for record in records:
        assert_interval(record, expected(LOSSES[record["column"]]))


@pytest.mark.parametrize("goal", ["", "--maximize"])
def test_select_bounds_the_excess_and_rules_out(catoni, goal):
    records = catoni(
        f"fit select --sigma 1.5 {goal} --format json", table(**LOSSES)
    ).records
    sign = -1 if goal else 1
    ends = {
        name: formula.sharp(sign * values, 2.25, log(2 * 4 / 0.05))
        for name, values in LOSSES.items()
    }
    assert [record["ruled_out"] for record in records] == [False, False, True, True]
    for record in records:
        best_rival = min(
            found.lower for name, found in ends.items() if name != record["column"]
        )
        assert record["excess"] == pytest.approx(
            ends[record["column"]].upper - best_rival, rel=1e-6
        )


def test_select_drops_a_row_from_every_column(catoni):
    complete = ~np.isnan(X_GAPS + Y_GAPS)
    records = catoni(
        "fit select --range 2:12 --missing skip --format json",
        table(x=X_GAPS, y=Y_GAPS),
    ).records
    for record, values in zip(records, [Y, X], strict=True):
        assert_interval(record, gaffke(values[complete], log(80)))


# A stream's widths depend on its bets, which may change. So each test sets one run against another.
STREAM = (2 + 10 * RANDOM.beta(3, 3, (2, 120))).round(3)


def watched(catoni, flags, **columns):
    """The last ends of each series."""
    outcome = catoni(f"watch {flags} --every 1000 --format json", table(**columns))
    assert outcome.code == 0, outcome.err
    records = [json.loads(line) for line in outcome.out.splitlines()]
    return {
        record["group"] or record["column"]: (record["lower"], record["upper"])
        for record in records
    }


def alone(catoni, flags, values):
    return watched(catoni, flags, x=values)["x"]


def same(ends):
    return pytest.approx(ends, abs=1e-3)


@pytest.mark.parametrize("assumption", ["--range 2:12", "--sigma 3"])
@pytest.mark.parametrize(
    ("flag", "first", "second"), [("", 0.06, 0.06), ("--joint", 0.06 / 2, 0.06 / 6)]
)
def test_watch_gives_each_group_its_share(catoni, assumption, flag, first, second):
    found = watched(
        catoni,
        f"{assumption} -e 0.06 -c x --by g {flag}",
        g=["b", "a"] * 120,
        x=STREAM.T.ravel(),
    )
    assert found["b"] == same(alone(catoni, f"{assumption} -e {first}", STREAM[0]))
    assert found["a"] == same(alone(catoni, f"{assumption} -e {second}", STREAM[1]))


def test_watch_gives_each_column_its_share(catoni):
    found = watched(
        catoni, "--range 2:12 -e 0.06 -c x -c y --joint", x=STREAM[0], y=STREAM[1]
    )
    assert found["y"] == same(alone(catoni, "--range 2:12 -e 0.03", STREAM[1]))


@pytest.mark.parametrize(
    ("assumption", "weaker"),
    [("--range 2:12", "--range=-8:22"), ("--sigma 3", "--sigma 6")],
)
def test_watch_heeds_eps_the_side_and_the_assumption(catoni, assumption, weaker):
    lower, upper = alone(catoni, assumption, STREAM[0])
    assert lower < 7 < upper
    assert alone(catoni, f"{assumption} --side lower -e 0.025", STREAM[0]) == (
        same(lower),
        None,
    )
    for flags in (f"{assumption} -e 0.001", weaker):
        wide_lower, wide_upper = alone(catoni, flags, STREAM[0])
        assert wide_lower < lower - 0.05
        assert wide_upper > upper + 0.05


def test_watch_fills_a_pair_against_each_end(catoni):
    x, y = STREAM.copy()
    x[[5, 50]] = y[[20, 50]] = np.nan
    (found,) = watched(
        catoni, "--range 2:12 -c x --minus y --missing worst", x=x, y=y
    ).values()
    lower = alone(catoni, "--range=-10:10", filled(x, 2) - filled(y, 12))[0]
    upper = alone(catoni, "--range=-10:10", filled(x, 12) - filled(y, 2))[1]
    assert found == same((lower, upper))
