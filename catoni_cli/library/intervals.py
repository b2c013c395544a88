"""`catoni mean` and `catoni quantile`, for Python."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from catoni_cli.analysis.answer import answer
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.source import opened
from catoni_cli.analysis.rows.units import Units
from catoni_cli.analysis.sampling import from_figures, from_rows
from catoni_cli.intervals.sample import Samples
from catoni_cli.library.observations import Observations, as_input, rows_of, table_of
from catoni_cli.model.assumptions import NOTHING_KNOWN, Assumptions
from catoni_cli.model.choices import Side
from catoni_cli.model.gate import NO_GATE, Gate
from catoni_cli.model.interval import Interval, Intervals
from catoni_cli.model.limits import DEFAULT_EPS
from catoni_cli.model.quantity import Mean, OfOneSample, Quantile, compared, from_means
from catoni_cli.numerics.arrays import as_tuple, require

_MOST_SPELLED_OUT = 1e8


def mean_intervals(
    values: Any,
    known: Assumptions = NOTHING_KNOWN,
    eps: float = DEFAULT_EPS,
    side: Side | None = None,
    *,
    gate: Gate = NO_GATE,
    joint: bool = False,
    versus: object = None,
    ratio: bool = False,
    sum: bool = False,
) -> Intervals:
    """The tightest interval for the true mean of each column and group.

    Each holds with probability at least 1 - eps, if the values are independent, share a
    mean, and are as `known` says. With nothing known, the intervals are approximate.

    Args:
        values: `Observations`, or anything that it takes; or `Successes`.
        known: the `Assumptions`.
        eps: the chance of being wrong.
        side: "lower" or "upper" spends all of eps on that end; "both" by default.
        gate: a `Gate`, which sets the side and gives each interval a `verdict`.
        joint: share eps, so that all the intervals hold at once.
        versus: the label of a group. Each other group's mean less this one's is bounded.
        ratio: with `versus`, bound the ratio of the means in place of their difference.
        sum: bound the total of a population, or of strata with sizes.

    >>> found = mean_intervals({"a": [True] * 10, "b": [False] * 10})
    >>> round(found["a"].lower, 4), round(found["b"].upper, 4)
    (0.6915, 0.3085)
    """
    per = isinstance(values, Observations) and values.per is not None
    asked = compared([from_means(per=per, total=sum)], versus, ratio)
    question = Question(
        quantities=asked, known=known, eps=(eps,), side=side, gate=gate, joint=joint
    )
    return answer(units_of(values, question), question)


def mean_interval(
    values: Any,
    known: Assumptions = NOTHING_KNOWN,
    eps: float = DEFAULT_EPS,
    side: Side | None = None,
    *,
    gate: Gate = NO_GATE,
    sum: bool = False,
) -> Interval:
    """The tightest interval for the true mean of one sample.

    It holds with probability at least 1 - eps, if the values are independent, share a
    mean, and are as `known` says.

    Args:
        values, known, eps, side, gate, sum: as for `mean_intervals`.

    >>> found = mean_interval(Successes(1000, 950))
    >>> round(found.lower, 4), found.judge(at_least=0.93)
    (0.9346, 'shown')
    """
    return _only(
        mean_intervals(values, known, eps, side, gate=gate, sum=sum), "mean_intervals"
    )


def quantile_intervals(
    values: Any,
    q: float | Sequence[float] = 0.5,
    known: Assumptions = NOTHING_KNOWN,
    eps: float = DEFAULT_EPS,
    side: Side | None = None,
    *,
    gate: Gate = NO_GATE,
    joint: bool = False,
    versus: object = None,
    ratio: bool = False,
) -> Intervals:
    """An interval for each true quantile of each column and group.

    Each holds with probability at least 1 - eps, if the values are independent draws
    from one law.

    Args:
        q: one quantile or several, between 0 and 1.
        known: an end that the sample is too small for is that of its range, or else NaN.
        values, eps, side, gate, joint, versus, ratio: as for `mean_intervals`.

    >>> quantile_intervals(range(1, 1001), [0.5, 0.99]).upper.tolist()
    [532.0, 997.0]
    """
    asked = compared([Quantile(one) for one in as_tuple(q)], versus, ratio)
    question = Question(
        quantities=asked, known=known, eps=(eps,), side=side, gate=gate, joint=joint
    )
    return answer(units_of(values, question), question)


def quantile_interval(
    values: Any,
    q: float = 0.5,
    known: Assumptions = NOTHING_KNOWN,
    eps: float = DEFAULT_EPS,
    side: Side | None = None,
    *,
    gate: Gate = NO_GATE,
) -> Interval:
    """An interval for a true quantile of one sample.

    It holds with probability at least 1 - eps, if the values are independent draws from
    one law.

    Args:
        values, q, known, eps, side, gate: as for `quantile_intervals`.

    >>> found = quantile_interval(range(1, 1001), 0.99)
    >>> found.lower, found.estimate, found.upper
    (983.0, 990.0, 997.0)
    """
    found = quantile_intervals(values, q, known, eps, side, gate=gate)
    return _only(found, "quantile_intervals")


def compare_means(
    values: Any,
    baseline: Any,
    known: Assumptions = NOTHING_KNOWN,
    eps: float = DEFAULT_EPS,
    side: Side | None = None,
    *,
    ratio: bool = False,
    gate: Gate = NO_GATE,
    independent: bool = False,
) -> Interval:
    """An interval for the true mean of `values` less that of `baseline`, or over it.

    It holds with probability at least 1 - eps, if the two samples are independent and
    `known` is true of each. For matched rows or missing values, use `mean_intervals`.

    Args:
        values, baseline: each is an array or `Successes`.
        known, eps, side, ratio, gate: as for `mean_intervals`.
        independent: as for `Observations`.

    >>> found = compare_means(Successes(1000, 120), Successes(1000, 100))
    >>> round(found.lower, 3), round(found.upper, 3)
    (-0.008, 0.048)
    """
    question = Question(known=known, eps=(eps,), side=side, gate=gate)
    return _compare(values, baseline, Mean(), ratio, independent, question)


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
    independent: bool = False,
) -> Interval:
    """An interval for a true quantile of `values` less that of `baseline`, or over it.

    It holds with probability at least 1 - eps, if the samples are independent, and each
    is of independent draws from one law.

    Args:
        q: the quantile, between 0 and 1.
        values, baseline, known, eps, side, ratio, gate, independent: as for `compare_means`.

    >>> found = compare_quantiles(range(51, 151), range(1, 101))
    >>> found.estimate, found.judge(at_least=30)
    (50.0, 'shown')
    """
    question = Question(known=known, eps=(eps,), side=side, gate=gate)
    return _compare(values, baseline, Quantile(float(q)), ratio, independent, question)


def units_of(values: Any, question: Question) -> Units[Any]:
    if isinstance(values, Samples):
        require(not question.contrast, "--versus names a group of Observations")
        return from_figures([values], question)
    with rows_of(values, question) as source:
        return from_rows(source, question)


def _compare(
    values: Any,
    baseline: Any,
    of: OfOneSample,
    ratio: bool,
    independent: bool,
    question: Question,
) -> Interval:
    question = replace(question, quantities=compared([of], "baseline", ratio))
    if isinstance(values, Samples) and isinstance(baseline, Samples):
        return answer(from_figures([values, baseline], question), question)[0]
    (first, steps), (second, _) = (
        table_of(_as_array(one), question) for one in (values, baseline)
    )
    require(len(first.names) == len(second.names) == 1, "a sample is one column")
    inputs = [as_input(first, "values"), as_input(second, "baseline")]
    if first.holds_truths(0):  # they are truths only if both are
        inputs.reverse()
    with opened(inputs, replace(steps, independent=independent), question) as source:
        found = answer(from_rows(source, question), question)[0]
    return replace(found, column=None, group=None, baseline=None)


def _as_array(sample: Any) -> Any:
    require(
        not isinstance(sample, Observations),
        "to compare groups of Observations, pass --versus to mean_intervals or quantile_intervals",
    )
    if not isinstance(sample, Samples) or sample.counts is None:
        return sample
    require(sample.n <= _MOST_SPELLED_OUT, "give both samples as Successes")
    return np.repeat(sample.values.astype(bool), sample.counts.astype(int))


def _only(found: Intervals, otherwise: str) -> Interval:
    require(len(found) == 1, f"that makes {len(found)} intervals; use {otherwise}")
    return found[0]
