"""Assertions for tests of random code, with a known bound on the chance of a wrong verdict."""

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
    shows or refutes the claim, and stops at the same value as `catoni watch` would. If the
    draws are independent, have the same mean and satisfy `known`, then a false claim passes
    with probability at most `eps`.

    Args:
        draw: takes no arguments, and returns one number, or True or False.
        known: `Assumptions` about each draw: a finite range, a variance above 0, or both.
        at_least, at_most: the thresholds; give one or both.
        eps: the chance of a wrong verdict (alpha).
        max_draws: the number of calls after which an undecided claim fails.

    Returns:
        The confidence interval that shows the claim. Its `n` is the number of draws.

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
    # A draw may be costly, so values are passed one at a time and none is drawn in advance.
    for draw_count in range(1, max_draws + 1):
        value = draw()
        require(
            isinstance(value, Real | np.bool_) and bool(np.isfinite(float(value))),
            f"draw {draw_count} returned {value!r:.60}; return one finite number, or True or False",
        )
        try:
            intervals = watcher.extend([float(value)])
        except InputError as error:
            cause = _reword_for_draws(error.message)
            raise InputError(f"draw {draw_count}: {cause}") from None
        if watcher.stopped:
            break
    assert intervals is not None  # only a comparison of groups can lack an interval
    (interval,) = intervals
    if interval.verdict != "shown":
        raise AssertionError(_failure_message(interval, gate))
    return interval


def _reword_for_draws(message: str) -> str:
    """Remove from a watcher's error the location and the remedy that do not apply to draws."""
    # Every value is the first of its batch, and there is no file to group into blocks.
    message = message.removeprefix("position 0: ")
    return re.sub(
        r"; use mean with .*", "; make each draw independent of the others", message
    )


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
