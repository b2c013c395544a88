"""Build the report of `catoni-mean` on a sample.

Catoni's estimate discounts extreme values, which may be real. So this report never shows
the estimate of an approximate confidence interval without the sample mean beside it.
"""

from collections.abc import Sequence

import numpy as np

from catoni_cli.model.interval import Intervals
from catoni_cli.numerics.arrays import require
from catoni_cli.report.builders.intervals import interval_report, is_approximate
from catoni_cli.report.builders.percent import worded_in_percent
from catoni_cli.report.model import PLAIN_STYLE, Curve, Picture, Report, TableStyle

_DISCOUNTING_NOTE = (
    "The estimate discounts extreme values, and the sample mean does not. If those values "
    "are real, the true mean may be far from the estimate."
)


def robust_mean_report(
    intervals: Intervals, flags_to_drop: Sequence[str], style: TableStyle = PLAIN_STYLE
) -> Report:
    """Return the report for confidence intervals around Catoni's estimate.

    `flags_to_drop` are the flags that were typed and would conflict with the advice on
    getting a guarantee.
    """
    require(
        not (style.wide and is_approximate(intervals)),
        "--wide has no room for the sample mean, which must be read beside an estimate "
        "that discounts extreme values; drop --wide",
    )
    dropping = "".join(f"drop {flag} and " for flag in flags_to_drop)
    advice = (
        f"For a guarantee, {dropping}state what you know beforehand: --sigma S or "
        "--moment P:V. To get one from --binary, --range A:B or --kurtosis K, use "
        "catoni mean."
    )
    report = interval_report(intervals, [advice], style)
    report.in_style = lambda style: robust_mean_report(intervals, flags_to_drop, style)
    plain_picture = report.picture
    assert plain_picture is not None
    report.picture = lambda: _with_sample_means(plain_picture(), intervals, style)
    return report


def _with_sample_means(
    picture: Picture, intervals: Intervals, style: TableStyle
) -> Picture:
    """Add each row's sample mean to the plot, with a warning if there is no guarantee."""
    means = intervals.mean
    if style.percent:
        intervals = worded_in_percent(intervals)
    if scale := intervals.subject.percent_scale:
        means = scale.convert(means)
    positions = np.arange(1, len(intervals) + 1)
    warnings = [_DISCOUNTING_NOTE] if is_approximate(intervals) else []
    return picture._replace(
        curves=[*picture.curves, Curve("sample mean", means, positions, "marks")],
        omissions=[*picture.omissions, *warnings],
    )
