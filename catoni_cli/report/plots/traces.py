"""Prepare a `Picture` for drawing: its drawable points, its reference lines and its x range.

The terminal plot and the image file both start from these, so that they show the same
thing.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import Array, floats
from catoni_cli.report.model import Picture
from catoni_cli.report.text import escape_controls

# A plot with more rows than this does not label them by name.
MAX_NAMED_ROWS = 60
_MAX_DOTS = 5000
_MAX_MAGNITUDE = 1e150  # beyond it, the plotting libraries overflow
_MARGIN = 0.06  # of the frame, on each side
_OPEN_MARGIN = 0.25  # on a side where a span runs off


class Trace(NamedTuple):
    """The points of a `Curve` that can be drawn, as arrays."""

    label: str
    style: str
    x: Array  # for the style "spans", each row holds a bar's two endpoints
    y: Array


class ReferenceLine(NamedTuple):
    """A labelled reference line across the plot, such as a gate's threshold."""

    label: str
    axis: Literal["x", "y"]
    position: float


def drawable_traces(picture: Picture) -> list[Trace]:
    """Return the picture's curves without the points that cannot be drawn.

    A large scatter is thinned, and its label says so. A picture with no finite point is
    refused.
    """
    traces = []
    for curve in picture.curves:
        label = escape_controls(curve.label)
        x, y = floats(curve.x), floats(curve.y)
        if curve.style == "spans":
            # x becomes (spans, 2) and y becomes (spans,). A huge endpoint counts as
            # infinite.
            x, y = x.reshape(-1, 2), y[::2]
            x = np.where(np.abs(x) >= _MAX_MAGNITUDE, np.copysign(np.inf, x), x)
            keep = x[:, 0] <= x[:, 1]
            keep &= (x[:, 0] < np.inf) & (x[:, 1] > -np.inf)
        else:
            keep = _fits_axis(picture, "x", x) & _fits_axis(picture, "y", y)
        x, y = x[keep], y[keep]
        if curve.style == "dots" and (stride := 1 + y.size // _MAX_DOTS) > 1:
            label, x, y = f"{label} (1 in {stride})", x[::stride], y[::stride]
        if y.size:
            traces.append(Trace(label, curve.style, x, y))
    if not any(np.isfinite(trace.x).any() for trace in traces):
        raise InputError(
            "there is no finite value to plot; run without the plot to see why"
        )
    return traces


def _fits_axis(picture: Picture, axis: str, values: Array) -> Array:
    """Return a mask of the values that the axis can show. A log axis shows only positive ones."""
    lower_bound = 0 if axis in picture.log_axes else -_MAX_MAGNITUDE
    return np.asarray((values > lower_bound) & (values < _MAX_MAGNITUDE))


def drawable_marks(picture: Picture) -> list[ReferenceLine]:
    """Return the picture's reference lines.

    Those at the same position become one line with all their labels, or one would hide the
    other.
    """
    marks_by_axis: dict[Literal["x", "y"], Sequence[tuple[str, float]]] = {
        "x": picture.x_marks,
        "y": picture.y_marks,
    }
    marks = []
    for axis, axis_marks in marks_by_axis.items():
        for position in dict.fromkeys(position for _, position in axis_marks):
            labels = [
                label
                for label, other_position in axis_marks
                if other_position == position
            ]
            if _fits_axis(picture, axis, floats(position)):
                marks.append(
                    ReferenceLine(escape_controls("; ".join(labels)), axis, position)
                )
    return marks


def plotted_values(axis: str, traces: list[Trace], marks: list[ReferenceLine]) -> Array:
    """Return every position on the axis "x" or "y" at which a point or a reference line lies."""
    marked = [mark.position for mark in marks if mark.axis == axis]
    points = [(trace.x if axis == "x" else trace.y).ravel() for trace in traces]
    return np.concatenate([marked, *points])


def x_axis_range(
    traces: list[Trace], marks: list[ReferenceLine]
) -> tuple[float, float]:
    """Return the range of a linear x axis, with extra room on a side where a bar is unbounded."""
    x = plotted_values("x", traces, marks)
    finite = x[np.isfinite(x)]
    low, high = finite.min(), finite.max()
    # The margins need a width that does not vanish, even if the points (nearly) coincide.
    width = max(high - low, abs(high) * 1e-12) if high > low else abs(high) or 1
    below = _OPEN_MARGIN if x.min() == -np.inf else _MARGIN
    above = _OPEN_MARGIN if x.max() == np.inf else _MARGIN
    return float(low - below * width), float(high + above * width)
