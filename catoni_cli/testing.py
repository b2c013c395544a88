"""Assertions for tests of random code, with a known bound on the chance of a wrong verdict."""

import math
import re
from collections.abc import Callable
from numbers import Integral, Real
from typing import SupportsFloat

import numpy as np

from catoni_cli.analysis.watching.records import DRIFTED
from catoni_cli.errors import InputError
from catoni_cli.library.streams import Watcher
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.gate import Gate
from catoni_cli.model.interval import Interval
from catoni_cli.model.supported_ranges import DEFAULT_EPS
from catoni_cli.model.wording import count_with_noun
from catoni_cli.numerics.arrays import require
from catoni_cli.report.builders.wording import verdict_sentence

__all__ = ["assert_mean"]

_SINGLE_DRAWS = 300


def assert_mean(
    draw: Callable[[], SupportsFloat],
    known: Assumptions,
    *,
    at_least: float | None = None,
    at_most: float | None = None,
    eps: float = DEFAULT_EPS,
    max_draws: int = 10_000,
) -> Interval:
    """Assert that the true mean of `draw()` is at least, or at most, a threshold.

    This is a sequential test. It calls `draw()` until an anytime-valid confidence interval
    shows or refutes the claim, as `catoni watch` would. After 300 calls it draws in small
    batches, so it may make up to 2% more calls than it needs. If the draws are independent,
    have the same mean and satisfy `known`, then a false claim passes with probability at most
    `eps`.

    Args:
        draw: takes no arguments, and returns one number, or True or False.
        known: `Assumptions` about each draw: a finite range, a variance above 0, or both.
        at_least, at_most: the thresholds; give one or both.
        eps: the chance of a wrong verdict (alpha).
        max_draws: the number of calls after which an undecided claim fails.

    Returns:
        The confidence interval that shows the claim. Its `n` is the number of draws that it used.

    Raises:
        AssertionError: if the claim is refuted or still undecided, or the mean has drifted.
        InputError: if an argument is invalid, or the draws contradict the assumptions.

    >>> assert_mean(lambda: True, Assumptions(binary=True), at_least=0.9).verdict
    'shown'
    """
    __tracebackhide__ = True  # pytest then reports a failure at the caller's line
    gate = Gate(at_least, at_most)
    require(bool(gate), "give at_least, at_most or both")
    require(
        callable(draw), "draw must be a function that returns one value at each call"
    )
    require(
        isinstance(max_draws, Integral) and max_draws >= 1,
        "max_draws must be a whole number, 1 or more",
    )
    watcher = Watcher(known, eps, gate=gate)
    draw_count, intervals = 0, None
    while draw_count < max_draws and not watcher.stopped:
        batch_size = min(_batch_size(draw_count), max_draws - draw_count)
        values = [_checked(draw(), draw_count + 1 + i) for i in range(batch_size)]
        try:
            intervals = watcher.extend(values)
        except InputError as error:
            message = _reword_for_draws(error.message, draw_count, batch_size)
            raise InputError(message) from None
        draw_count += batch_size
    assert intervals is not None  # only a comparison of groups can lack an interval
    (interval,) = intervals
    if interval.verdict != "shown":
        raise AssertionError(_failure_message(interval, gate))
    return interval


def _batch_size(draw_count: int) -> int:
    """Return how many values to draw before the next look at the verdict.

    A draw may be costly, so at first none is made in advance. But a look takes about 5 ms, so
    a long test looks less often, and wastes at most 2% of its draws.
    """
    return 1 if draw_count < _SINGLE_DRAWS else draw_count // 50


def _checked(value: SupportsFloat, draw_number: int) -> float:
    """Return a draw as a float, and refuse anything but one finite number."""
    require(
        isinstance(value, Real | np.bool_) and math.isfinite(float(value)),
        f"draw {draw_number} returned {value!r:.60}; return one finite number, or True or False",
    )
    return float(value)


def _reword_for_draws(message: str, draws_before: int, batch_size: int) -> str:
    """Reword a watcher's error about a batch, so that it names the draw and a remedy for draws."""
    draw_number = draws_before + batch_size
    if position := re.match(r"position (\d+): ", message):
        draw_number = draws_before + int(position[1]) + 1
        message = message[position.end() :]
    message = message.replace(
        "pass --clip if the command has it", "clip the value inside draw"
    )
    # There is no file to group into blocks.
    message = re.sub(
        r"; use mean with .*", "; make each draw independent of the others", message
    )
    return f"draw {draw_number}: {message}"


def _failure_message(interval: Interval, gate: Gate) -> str:
    """Return the verdict as `catoni watch` words it, and then what the draws were like."""
    draws = count_with_noun(int(interval.n), "draw")
    if interval.note == DRIFTED:
        return f"Not shown: after {draws}, {DRIFTED}."
    verdict = verdict_sentence(gate, [str(interval.verdict)], interval.about)
    message = f"{verdict} {interval} The mean of {draws} was {interval.mean:.4g}."
    if interval.verdict == "undecided":
        message += " Raise max_draws, or move the threshold further from the mean."
    return message
