"""--proxy: which rows make which sample, and when they were not chosen at random."""

import numpy as np
import pytest
from scipy import stats

from catoni_cli import Assumptions, Observations, mean_interval
from catoni_cli.analysis.rows.designs.proxies import _random_subset_p_value
from tests.analysis.rows.test_strata import by_hand, ends
from tests.support.records import assert_same, table

RANDOM = np.random.default_rng(9)
TRUTH = (RANDOM.random(600) < 0.7) * 1.0
JUDGE = np.where(RANDOM.random(600) < 0.05, 1 - TRUTH, TRUTH)
SEEN = RANDOM.permutation(600) < 100
HUMAN = np.where(SEEN, TRUTH, np.nan)
MEAN = "mean -c human --proxy judge --format json"
ROWS = table(human=HUMAN, judge=JUDGE)


def test_the_two_samples(catoni):
    k = 0.75 * 500 / 600
    found = catoni(f"{MEAN} --binary", ROWS)
    parts = [(TRUTH - k * JUDGE)[SEEN], JUDGE[~SEEN]]
    assert ends(found) == by_hand(parts, [1, k], [-k, 0], 1)
    record = found.record
    assert (record["n"], record["rows"], record["missing"]) == (100, 600, 0)
    assert record["mean"] == pytest.approx(TRUTH[SEEN].mean())
    own = mean_interval(Observations(HUMAN, proxy=JUDGE), Assumptions(binary=True))
    assert [own.lower, own.upper] == ends(found)


@pytest.mark.parametrize(
    ("no", "yes", "flags"),
    [
        ("fail", "Pass", "--equals pass"),
        (2, 5, "--above 3"),
        ("false", "true", ""),
        (-1, 7, "--clip --range 0:1"),
    ],
)
def test_steps_apply_to_both_columns(catoni, no, yes, flags):
    human, judge = (
        [{0: no, 1: yes}.get(one, "") for one in own] for own in (HUMAN, JUDGE)
    )
    assert_same(
        catoni(f"{MEAN} {flags}", table(human=human, judge=judge)),
        catoni(f"{MEAN} --binary", ROWS),
    )


def test_each_group_has_its_own_split(catoni):
    line, groups = f"{MEAN} --binary", np.arange(600) % 2
    rows = table(human=HUMAN, judge=JUDGE, g=groups)
    second = catoni(f"{line} --by g", rows).records[1]
    assert [second["lower"], second["upper"]] == ends(
        catoni(f"{line} --where g=1", rows)
    )


def test_only_a_missing_proxy_is_missing(catoni):
    line = f"{MEAN} --binary"
    assert catoni(f"{line} --at-least 0.5", ROWS).code == 0
    assert catoni(f"{line} --at-least 0.5", ROWS + "1,NA\n").refused("judge")
    skipped = catoni(line, ROWS + "1,NA\n")
    assert_same(skipped, catoni(line, ROWS))
    assert skipped.record["missing"] == 1


def test_rows_chosen_by_their_proxy_are_refused(catoni):
    scores = RANDOM.random(600).round(3)
    unsure = np.where(
        np.abs(scores - 0.5) < 0.1, TRUTH, np.nan
    )  # with the mean of the rest
    assert catoni(f"{MEAN} --range 0:1", table(human=unsure, judge=scores)).refused(
        "random"
    )


def test_the_split_is_judged_by_fishers_test():
    k, marked = JUDGE[SEEN].sum(), JUDGE.sum()
    law = stats.hypergeom(600, int(marked), 100)
    assert _random_subset_p_value(JUDGE, SEEN) == pytest.approx(
        2 * min(law.cdf(k), law.sf(k - 1))
    )


@pytest.mark.parametrize(
    "flags",
    [
        "--cluster g",
        "--count g",
        "--strata g",
        "--minus g",
        "--missing worst",
        "--population 999",
        "--sum",
        "--by g --versus 0",
        "--sigma 1",
    ],
)
def test_it_takes_no_other_sampling(catoni, flags):
    rows = table(human=HUMAN, judge=JUDGE, g=np.arange(600) % 2)
    assert catoni(f"{MEAN} --binary {flags}", rows).refused("--proxy")
