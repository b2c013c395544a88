"""`assert_mean` stops where `catoni watch` does, and fails with the same verdict."""

import math
from itertools import chain, repeat

import numpy as np
import pytest

from catoni_cli import Assumptions, InputError
from catoni_cli.testing import assert_mean
from tests.conftest import lines

BINARY = Assumptions(binary=True)


@pytest.mark.parametrize(
    ("arguments", "flags"),
    [
        ({"at_least": 0.6}, "--at-least 0.6"),
        ({"at_least": 0.6, "eps": 1e-4}, "--at-least 0.6 --eps 1e-4"),
        ({"at_most": 0.95}, "--at-most 0.95"),
        ({"at_least": 0.6, "at_most": 0.95}, "--at-least 0.6 --at-most 0.95"),
    ],
)
def test_no_value_is_drawn_past_the_decision(catoni, arguments, flags):
    values = np.random.default_rng(3).random(2000) < 0.8
    remaining = iter(values)
    interval = assert_mean(remaining.__next__, BINARY, **arguments)
    watched = catoni(f"watch --binary {flags} --get n", lines(values))
    assert interval.verdict == "shown"
    assert (
        interval.n == len(values) - len(list(remaining)) == int(watched.out.split()[-1])
    )


def test_a_refuted_claim_hides_the_traceback():
    with pytest.raises(
        AssertionError, match=r"^Refuted: .* is at least 0\.9\."
    ) as failure:
        assert_mean(lambda: False, BINARY, at_least=0.9)
    visible = failure.traceback.filter(failure)
    assert [entry.name for entry in visible] == [
        "test_a_refuted_claim_hides_the_traceback"
    ]


def test_an_undecided_claim_stops_at_max_draws():
    remaining = iter([1] * 8)
    with pytest.raises(AssertionError, match=r"^Undecided: .* 5 draws .*max_draws"):
        assert_mean(remaining.__next__, BINARY, at_least=0.9, max_draws=5)
    assert len(list(remaining)) == 3


@pytest.mark.parametrize("value", [2, None, math.nan, "1", [1, 1]])
def test_a_bad_draw_is_named(value):
    with pytest.raises(InputError, match=r"^draw 3(: '2'| returned)"):
        assert_mean(iter([1, True, value]).__next__, BINARY, at_least=0.9)


def test_dependent_draws_are_refused():
    draws = chain([0, 1] * 50, repeat(1))
    with pytest.raises(InputError, match=r"make each draw independent of the others$"):
        assert_mean(draws.__next__, BINARY, at_least=0.45, at_most=0.55)


@pytest.mark.parametrize(
    "arguments", [{}, {"at_most": 1}, {"at_least": 0.5, "max_draws": 0}]
)
def test_bad_arguments(arguments):
    with pytest.raises(InputError):
        assert_mean(lambda: 1, BINARY, **arguments)


def test_a_long_test_draws_in_batches_and_wastes_little(catoni):
    values = np.random.default_rng(3).random(20_000) < 0.8
    remaining = iter(values)
    interval = assert_mean(remaining.__next__, BINARY, at_least=0.77)
    watched = catoni("watch --binary --at-least 0.77 --get n", lines(values))
    assert interval.n == int(watched.out.split()[-1]) > 300
    assert len(values) - len(list(remaining)) <= 1.02 * interval.n


def test_a_bad_draw_within_a_batch_is_named():
    draws = chain([0, 1] * 201, [2], repeat(1))
    with pytest.raises(InputError, match=r"^draw 403: '2'"):
        assert_mean(draws.__next__, BINARY, at_least=0.5)


def test_a_draw_outside_the_range_is_not_offered_a_flag():
    with pytest.raises(InputError, match=r"clip the value inside draw$"):
        assert_mean(lambda: 2, Assumptions(low=0, high=1), at_least=0.5)
