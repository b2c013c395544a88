"""Confidence intervals for means and quantiles, and for comparisons of two samples.

These are `catoni mean` and `catoni quantile` for Python; see docs/python.md. Each function turns
its arguments into a `Question` and its data into samples, and passes both to `answer`, as the
commands do.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from catoni_cli.analysis.answer import answer
from catoni_cli.analysis.from_rows import answer_from_rows
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.chunks.open_rows import open_rows
from catoni_cli.analysis.rows.designs.labelled_samples import LabelledSamples
from catoni_cli.analysis.sampling import (
    samples_from_figures,
    samples_from_rows,
)
from catoni_cli.intervals.sample import Samples
from catoni_cli.library.column_ranges import open_with_column_ranges
from catoni_cli.library.observations import (
    Observations,
    as_row_input,
    build_table_and_steps,
    open_observations,
)
from catoni_cli.model.assumptions import NO_ASSUMPTIONS, Assumptions
from catoni_cli.model.choices import Side
from catoni_cli.model.gate import NO_GATE, Gate
from catoni_cli.model.interval import Interval, Intervals
from catoni_cli.model.quantity import (
    Mean,
    OneSampleQuantity,
    Quantile,
    quantity_for_mean_command,
    with_baseline,
)
from catoni_cli.model.supported_ranges import DEFAULT_EPS
from catoni_cli.numerics.arrays import as_tuple, require

# To compare `Successes` with an array, it is expanded to one byte for each trial.
_MAX_EXPANDED_TRIALS = 1e8


def mean_intervals(
    values: Any,
    known: Assumptions | Mapping[Any, Assumptions] = NO_ASSUMPTIONS,
    eps: float = DEFAULT_EPS,
    side: Side | None = None,
    *,
    gate: Gate = NO_GATE,
    joint: bool = False,
    versus: object = None,
    ratio: bool = False,
    sum: bool = False,
) -> Intervals:
    """The tightest confidence interval for the true mean of each column and group.

    Each holds with probability at least 1 - eps, if the values are independent, have the same
    mean, and satisfy the assumptions in `known`. With no assumptions, the intervals are
    approximate.

    Args:
        values: `Observations`, or anything that it takes; or `Successes`.
        known: the `Assumptions`: what you knew before seeing the data, such as a range. Or a
            dict of them by column, with the keys "minus" and "per" for those two columns, and
            "values" for any column of values that has no entry.
        eps: the chance that an interval misses (alpha); 0.05 gives 95% confidence.
        side: "lower" or "upper" gives a one-sided interval, with only that confidence limit;
            "both" by default.
        gate: a `Gate` (a pass/fail test), which sets the side and gives each interval a
            `verdict`.
        joint: apply a Bonferroni correction, so that all the intervals hold at once.
        versus: the label of a baseline group. The intervals are then for each other group's
            mean minus the baseline's.
        ratio: with `versus`, bound the ratio of the means in place of their difference.
        sum: bound the total of a population, or of strata with sizes.

    >>> intervals = mean_intervals({"a": [True] * 10, "b": [False] * 10})
    >>> round(intervals["a"].lower, 4), round(intervals["b"].upper, 4)
    (0.6915, 0.3085)
    """
    is_ratio_of_totals = isinstance(values, Observations) and values.per is not None
    quantity = quantity_for_mean_command(per=is_ratio_of_totals, total=sum)
    quantities = with_baseline([quantity], versus, ratio)
    question = Question(
        quantities=quantities,
        assumptions=NO_ASSUMPTIONS if isinstance(known, Mapping) else known,
        eps=(eps,),
        side=side,
        gate=gate,
        joint=joint,
    )
    if isinstance(known, Mapping):
        with open_with_column_ranges(values, known, question) as source:
            return answer_from_rows(source)
    return answer(read_labelled_samples(values, question), question)


def mean_interval(
    values: Any,
    known: Assumptions | Mapping[Any, Assumptions] = NO_ASSUMPTIONS,
    eps: float = DEFAULT_EPS,
    side: Side | None = None,
    *,
    gate: Gate = NO_GATE,
    sum: bool = False,
) -> Interval:
    """The tightest confidence interval for the true mean of one sample.

    It holds with probability at least 1 - eps, if the values are independent, have the same
    mean, and satisfy the assumptions in `known`.

    Args:
        values, known, eps, side, gate, sum: as for `mean_intervals`.

    >>> interval = mean_interval(Successes(1000, 950))
    >>> round(interval.lower, 4), interval.judge(at_least=0.93)
    (0.9346, 'shown')
    """
    intervals = mean_intervals(values, known, eps, side, gate=gate, sum=sum)
    return _single_interval(intervals, "mean_intervals")


def quantile_intervals(
    values: Any,
    q: float | Sequence[float] = 0.5,
    known: Assumptions = NO_ASSUMPTIONS,
    eps: float = DEFAULT_EPS,
    side: Side | None = None,
    *,
    gate: Gate = NO_GATE,
    joint: bool = False,
    versus: object = None,
    ratio: bool = False,
) -> Intervals:
    """A confidence interval for each true quantile of each column and group.

    Each holds with probability at least 1 - eps, if the values are independent draws
    from one distribution.

    Args:
        q: one quantile or several, between 0 and 1.
        known: the `Assumptions`. If the sample is too small for a confidence limit, the
            endpoint of the assumed range takes its place; with no range, it is NaN.
        values, eps, side, gate, joint, versus, ratio: as for `mean_intervals`. If the
            `Observations` have a `pair`, it is a quantile of the pairs' differences or ratios.

    >>> quantile_intervals(range(1, 1001), [0.5, 0.99]).upper.tolist()
    [532.0, 997.0]
    """
    quantities = with_baseline(list(map(Quantile, as_tuple(q))), versus, ratio)
    question = Question(
        quantities=quantities,
        assumptions=known,
        eps=(eps,),
        side=side,
        gate=gate,
        joint=joint,
    )
    return answer(read_labelled_samples(values, question), question)


def quantile_interval(
    values: Any,
    q: float = 0.5,
    known: Assumptions = NO_ASSUMPTIONS,
    eps: float = DEFAULT_EPS,
    side: Side | None = None,
    *,
    gate: Gate = NO_GATE,
) -> Interval:
    """A confidence interval for a true quantile of one sample.

    It holds with probability at least 1 - eps, if the values are independent draws from
    one distribution.

    Args:
        values, q, known, eps, side, gate: as for `quantile_intervals`.

    >>> interval = quantile_interval(range(1, 1001), 0.99)
    >>> interval.lower, interval.estimate, interval.upper
    (983.0, 990.0, 997.0)
    """
    intervals = quantile_intervals(values, q, known, eps, side, gate=gate)
    return _single_interval(intervals, "quantile_intervals")


def compare_means(
    values: Any,
    baseline: Any,
    known: Assumptions = NO_ASSUMPTIONS,
    eps: float = DEFAULT_EPS,
    side: Side | None = None,
    *,
    ratio: bool = False,
    gate: Gate = NO_GATE,
    independent: bool = False,
) -> Interval:
    """A confidence interval for the difference, or the ratio, of two true means.

    The difference is the mean of `values` minus that of `baseline`.

    It holds with probability at least 1 - eps, if the two samples are independent and
    `known` is true of each. For matched rows or missing values, use `mean_intervals`.

    Args:
        values, baseline: each is an array or `Successes`.
        known, eps, side, ratio, gate: as for `mean_intervals`.
        independent: as for `Observations`.

    >>> interval = compare_means(Successes(1000, 120), Successes(1000, 100))
    >>> round(interval.lower, 3), round(interval.upper, 3)
    (-0.008, 0.048)
    """
    question = Question(assumptions=known, eps=(eps,), side=side, gate=gate)
    return _compare_samples(values, baseline, Mean(), ratio, independent, question)


def compare_quantiles(
    values: Any,
    baseline: Any,
    q: float = 0.5,
    known: Assumptions = NO_ASSUMPTIONS,
    eps: float = DEFAULT_EPS,
    side: Side | None = None,
    *,
    ratio: bool = False,
    gate: Gate = NO_GATE,
    independent: bool = False,
) -> Interval:
    """A confidence interval for the difference, or the ratio, of two true quantiles.

    The difference is the quantile of `values` minus that of `baseline`.

    It holds with probability at least 1 - eps, if the samples are independent, and each
    is of independent draws from one distribution.

    Args:
        q: the quantile, between 0 and 1.
        values, baseline, known, eps, side, ratio, gate, independent: as for `compare_means`.

    >>> interval = compare_quantiles(range(51, 151), range(1, 101))
    >>> interval.estimate, interval.judge(at_least=30)
    (50.0, 'shown')
    """
    question = Question(assumptions=known, eps=(eps,), side=side, gate=gate)
    return _compare_samples(
        values, baseline, Quantile(float(q)), ratio, independent, question
    )


def read_labelled_samples(values: Any, question: Question) -> LabelledSamples[Any]:
    """Return the labelled samples in `values`, which is anything that `mean_intervals` takes."""
    if isinstance(values, Samples):  # such as `Successes`, which has no rows to read
        require(not question.contrast, "--versus names a group of Observations")
        return samples_from_figures([values], question)
    with open_observations(values, question) as source:
        return samples_from_rows(source, question)


def _compare_samples(
    values: Any,
    baseline: Any,
    quantity: OneSampleQuantity,
    ratio: bool,
    independent: bool,
    question: Question,
) -> Interval:
    """Return the interval for a quantity's difference or ratio between two samples.

    Arrays are read as two inputs named "values" and "baseline", just as the command line
    compares two files.
    """
    question = replace(
        question, quantities=with_baseline([quantity], "baseline", ratio)
    )
    if isinstance(values, Samples) and isinstance(baseline, Samples):
        return answer(samples_from_figures([values, baseline], question), question)[0]
    values_table, steps = build_table_and_steps(_expand_successes(values), question)
    baseline_table, _ = build_table_and_steps(_expand_successes(baseline), question)
    require(
        len(values_table.names) == len(baseline_table.names) == 1,
        "a sample is one column",
    )
    inputs = [
        as_row_input(values_table, "values"),
        as_row_input(baseline_table, "baseline"),
    ]
    # The first input decides whether the data are Booleans, and they are only if both samples
    # are. So [True, False] against [0.5, 2.0] needs the baseline to come first.
    if values_table.holds_booleans(0):
        inputs.reverse()
    with open_rows(inputs, replace(steps, independent=independent), question) as source:
        interval = answer(samples_from_rows(source, question), question)[0]
    # The caller never chose the inputs' names, so the result leaves them out.
    return replace(interval, column=None, group=None, baseline=None)


def _expand_successes(sample: Any) -> Any:
    """Return `Successes` as an array of Booleans, and an array as it is."""
    require(
        not isinstance(sample, Observations),
        "to compare groups of Observations, pass --versus to mean_intervals or quantile_intervals",
    )
    if not isinstance(sample, Samples) or sample.counts is None:
        return sample
    require(sample.n <= _MAX_EXPANDED_TRIALS, "give both samples as Successes")
    return np.repeat(sample.values.astype(bool), sample.counts.astype(int))


def _single_interval(intervals: Intervals, plural_function: str) -> Interval:
    """Return the only interval. If there are several, the error names the function to use."""
    require(
        len(intervals) == 1,
        f"that makes {len(intervals)} intervals; use {plural_function}",
    )
    return intervals[0]
