"""What a picture's two renderings share: the points that can be drawn, and the frame."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import Array, floats
from catoni_cli.report.model import Picture
from catoni_cli.report.text import printable

MOST_NAMED_ROWS = 60
_MOST_DOTS = 5000
_LARGEST = 1e150  # beyond it, the plotting libraries overflow
_MARGIN = 0.06  # of the frame, on each side
_OPEN_MARGIN = 0.25  # on a side where a span runs off


class Trace(NamedTuple):
    label: str
    style: str
    x: Array  # for spans, a pair of ends in each row
    y: Array


class Mark(NamedTuple):
    label: str
    axis: Literal["x", "y"]
    position: float


def traces_of(picture: Picture) -> list[Trace]:
    traces = []
    for curve in picture.curves:
        label, x, y = printable(curve.label), floats(curve.x), floats(curve.y)
        if curve.style == "spans":
            x, y = x.reshape(-1, 2), y[::2]
            x = np.where(np.abs(x) >= _LARGEST, np.copysign(np.inf, x), x)
            keep = x[:, 0] <= x[:, 1]
            keep &= (x[:, 0] < np.inf) & (x[:, 1] > -np.inf)
        else:
            keep = _on_axis(picture, "x", x) & _on_axis(picture, "y", y)
        x, y = x[keep], y[keep]
        if curve.style == "dots" and (every := 1 + y.size // _MOST_DOTS) > 1:
            label, x, y = f"{label} (1 in {every})", x[::every], y[::every]
        if y.size:
            traces.append(Trace(label, curve.style, x, y))
    if not any(np.isfinite(trace.x).any() for trace in traces):
        raise InputError(
            "there is no finite value to plot; run without the plot to see why"
        )
    return traces


def _on_axis(picture: Picture, axis: str, values: Array) -> Array:
    least = 0 if axis in picture.log_axes else -_LARGEST
    return np.asarray((values > least) & (values < _LARGEST))


def marks_of(picture: Picture) -> list[Mark]:
    """Marks in the same place share a line, or one would hide the other."""
    given: dict[Literal["x", "y"], Sequence[tuple[str, float]]] = {
        "x": picture.x_marks,
        "y": picture.y_marks,
    }
    marks = []
    for axis, own in given.items():
        for position in dict.fromkeys(position for _, position in own):
            labels = [label for label, at in own if at == position]
            if _on_axis(picture, axis, floats(position)):
                marks.append(Mark(printable("; ".join(labels)), axis, position))
    return marks


def frame_of(traces: list[Trace], marks: list[Mark]) -> tuple[float, float]:
    """The ends of a linear x axis, with room to see that a span runs off."""
    marked = [mark.position for mark in marks if mark.axis == "x"]
    x = np.concatenate([marked, *(trace.x.ravel() for trace in traces)])
    low, high = x[np.isfinite(x)].min(), x[np.isfinite(x)].max()
    width = max(high - low, abs(high) * 1e-12) if high > low else abs(high) or 1
    below = _OPEN_MARGIN if x.min() == -np.inf else _MARGIN
    above = _OPEN_MARGIN if x.max() == np.inf else _MARGIN
    return float(low - below * width), float(high + above * width)
