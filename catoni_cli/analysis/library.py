"""The library's questions about samples."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from catoni_cli.analysis.answering import answer, answer_for_figures
from catoni_cli.analysis.observations import as_observations
from catoni_cli.analysis.question import Question
from catoni_cli.intervals.sample import Samples, Successes
from catoni_cli.model.assumptions import NOTHING_KNOWN, Assumptions
from catoni_cli.model.choices import Side
from catoni_cli.model.gate import NO_GATE, Gate
from catoni_cli.model.interval import Interval, Intervals
from catoni_cli.model.limits import DEFAULT_EPS
from catoni_cli.numerics.arrays import as_tuple, require


def mean_intervals(
    values: Any,
    known: Assumptions = NOTHING_KNOWN,
    eps: float = DEFAULT_EPS,
    side: Side | None = None,
    *,
    gate: Gate = NO_GATE,
    joint: bool = False,
    versus: str | None = None,
    ratio: bool = False,
) -> Intervals:
    """The tightest interval for the true mean of each column and group.

    Each holds with probability at least 1 - eps, if the values are independent, share a
    mean, and are as `known` says. With nothing known, the intervals are approximate.

    Args:
        values: `Observations`, or anything that it takes; or `Successes`.
        known: the `Assumptions`.
        side: "lower" or "upper" spends all of eps on that end; "both" by default.
        gate: a `Gate`, which sets the side and gives each interval a `verdict`.
        joint: share eps, so that all the intervals hold at once.
        versus: the label of a group. Each other group's mean less this one's is bounded.
        ratio: with `versus`, bound the ratio of the means in place of their difference.
    """
    question = Question(
        known=known,
        eps=(eps,),
        side=side,
        gate=gate,
        joint=joint,
        versus=versus,
        ratio=ratio,
    )
    return ask(values, question)


def mean_interval(
    values: Any,
    known: Assumptions = NOTHING_KNOWN,
    eps: float = DEFAULT_EPS,
    side: Side | None = None,
    *,
    gate: Gate = NO_GATE,
) -> Interval:
    """The tightest interval for the true mean of one sample.

    It holds with probability at least 1 - eps, if the values are independent, share a
    mean, and are as `known` says. The arguments are those of `mean_intervals`.

    >>> found = mean_interval(Successes(1000, 950))
    >>> round(found.lower, 4), found.judge(at_least=0.93)
    (0.9346, 'shown')
    """
    return only(mean_intervals(values, known, eps, side, gate=gate), "mean_intervals")


def quantile_intervals(
    values: Any,
    q: float | Sequence[float] = 0.5,
    known: Assumptions = NOTHING_KNOWN,
    eps: float = DEFAULT_EPS,
    side: Side | None = None,
    *,
    gate: Gate = NO_GATE,
    joint: bool = False,
    versus: str | None = None,
    ratio: bool = False,
) -> Intervals:
    """An interval for each true quantile `q` of each column and group.

    Each holds with probability at least 1 - eps, if the values are independent draws
    from one law. An end that the sample is too small for is that of the range in
    `known`, or else NaN. The other arguments are those of `mean_intervals`.
    """
    quantiles = as_tuple(q)
    require(bool(quantiles), "give at least one q")
    question = Question(
        known=known,
        eps=(eps,),
        side=side,
        gate=gate,
        joint=joint,
        quantiles=quantiles,
        versus=versus,
        ratio=ratio,
    )
    return ask(values, question)


def quantile_interval(
    values: Any,
    q: float = 0.5,
    known: Assumptions = NOTHING_KNOWN,
    eps: float = DEFAULT_EPS,
    side: Side | None = None,
    *,
    gate: Gate = NO_GATE,
) -> Interval:
    """An interval for the true quantile `q` of one sample.

    It holds with probability at least 1 - eps, if the values are independent draws from
    one law. The arguments are those of `quantile_intervals`.

    >>> found = quantile_interval(range(1, 1001), 0.99)
    >>> found.lower, found.estimate, found.upper
    (983.0, 990.0, 997.0)
    """
    return only(
        quantile_intervals(values, q, known, eps, side, gate=gate), "quantile_intervals"
    )


def compare_means(
    values: Any,
    baseline: Any,
    known: Assumptions = NOTHING_KNOWN,
    eps: float = DEFAULT_EPS,
    side: Side | None = None,
    *,
    ratio: bool = False,
    gate: Gate = NO_GATE,
) -> Interval:
    """An interval for the true mean of `values` less that of `baseline`, or over it.

    It holds with probability at least 1 - eps, if the two samples are independent and
    `known` is true of each. Each is an array or `Successes`. For matched rows or missing
    values, use `mean_intervals` with `versus`, which describes the other arguments.

    >>> found = compare_means(Successes(1000, 120), Successes(1000, 100))
    >>> round(found.lower, 3), round(found.upper, 3)
    (-0.008, 0.048)
    """
    question = Question(
        known=known, eps=(eps,), side=side, gate=gate, versus="", ratio=ratio
    )
    return _compare(values, baseline, question)


def compare_quantiles(
    values: Any,
    baseline: Any,
    q: float = 0.5,
    known: Assumptions = NOTHING_KNOWN,
    eps: float = DEFAULT_EPS,
    side: Side | None = None,
    *,
    ratio: bool = False,
    gate: Gate = NO_GATE,
) -> Interval:
    """An interval for the true quantile `q` of `values` less that of `baseline`, or over it.

    It holds with probability at least 1 - eps, if the samples are independent, and each
    is of independent draws from one law. The arguments are those of `compare_means`.
    """
    question = Question(
        known=known,
        eps=(eps,),
        side=side,
        gate=gate,
        quantiles=(float(q),),
        versus="",
        ratio=ratio,
    )
    return _compare(values, baseline, question)


def _compare(values: Any, baseline: Any, question: Question) -> Interval:
    first, second = (_as_samples(one) for one in (values, baseline))
    return answer_for_figures([first], question, second)[0]


def _as_samples(values: Any) -> Samples:
    if not isinstance(values, Samples) and getattr(values, "dtype", None) == np.dtype(
        bool
    ):
        return Successes(values.size, int(values.sum()))
    return Samples.of(values)


def ask(values: Any, question: Question) -> Intervals:
    require(isinstance(question.known, Assumptions), "known must be an Assumptions")
    if not isinstance(values, Samples):
        rows = as_observations(values)
        return answer(rows.source(question.known), rows.shaping, question)
    require(question.versus is None, "versus names a group of Observations")
    return answer_for_figures([values], question)


def only(found: Intervals, otherwise: str) -> Interval:
    require(len(found) == 1, f"that makes {len(found)} intervals; use {otherwise}")
    return found[0]
