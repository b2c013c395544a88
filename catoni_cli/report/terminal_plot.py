"""Draw a picture in the terminal."""

import shutil
from itertools import cycle
from typing import NamedTuple, Self

import numpy as np
from uniplot import plot_to_string

from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.report.drawing import (
    MOST_NAMED_ROWS,
    Mark,
    Trace,
    frame_of,
    marks_of,
    traces_of,
)
from catoni_cli.report.model import Picture
from catoni_cli.report.tables import wrapped
from catoni_cli.report.text import folded, shortened, showable, width_of
from catoni_cli.report.ticks import tick_label, ticks

_WIDEST, _NARROWEST, _HEIGHT = 80, 40, 17
_LINES_A_NAME = 4
_BORDERS = 3  # two strokes, and the space before a label
_MARGIN = 0.005  # of an axis, so that a tick at its very end is not lost to rounding
_POINTS_A_LINE = 200  # enough to leave no gap at any width
_MARKERS = "o+x*#@%&$ABCDEFG"
_OWN_MARKERS = {"spans": "-~", "dashed": ".", "far": "!"}
_MARK_MARKERS = {"x": "|:;", "y": "-=_"}
_ASCII = str.maketrans("┌┐└┘─│", "++++-|")


class _Layer(NamedTuple):
    """Points with one marker. A later layer covers an earlier one."""

    marker: str
    label: str
    x: Array
    y: Array


class _Axis(NamedTuple):
    start: float
    end: float
    log: bool = False

    @classmethod
    def around(cls, values: Array, log: bool) -> Self:
        low, high = float(values.min()), float(values.max())
        if log:
            factor = np.exp(_MARGIN * (np.log(high) - np.log(low))) if high > low else 2
            return cls(max(low / factor, np.nextafter(0, 1)), high * factor, log)
        margin = _MARGIN * (high - low) or abs(high) / 2 or 1
        return cls(low - margin, high + margin)

    def cell(self, values: Array, cells: int) -> Array:
        """In which of so many cells each lies, from 0."""
        scale = np.log if self.log else floats
        start, end = scale(floats([self.start, self.end]))
        share = np.nan_to_num((scale(values) - start) / (end - start))
        return floats(np.floor(share * cells).clip(0, cells - 1))

    def along(self) -> Array:
        return _filled(floats([self.start, self.end]), self.log)

    def labels(self, cells: int) -> dict[int, str]:
        """By the cell, from 0, in which each tick lies."""
        values = ticks(self.start, self.end, log=self.log)
        places = self.cell(floats(values), cells)
        return dict(
            zip(places.astype(int).tolist(), map(tick_label, values), strict=True)
        )


@quiet
def in_terminal(picture: Picture, *, colour: bool, encoding: str) -> str:
    """ASCII but for the labels, with a marker per curve, so that it reads the same in a log."""
    room = min(max(shutil.get_terminal_size().columns, _NARROWEST), _WIDEST)
    traces, marks = traces_of(picture), marks_of(picture)
    if picture.rows:
        title = picture.x_label
        layers, lines = _rows(picture, traces, marks, room, colour, encoding)
    else:
        title = f"{picture.y_label} against {picture.x_label}"
        layers, lines = _curves(picture, traces, marks, room, colour)
    title += {"": "", "x": " (log x axis)", "xy": " (log axes)"}[picture.log_axes]
    heading = wrapped([showable(title, encoding).strip()], room).splitlines()
    for line in picture.shared:
        heading += folded(showable(line, encoding), room)
    entries = [f"{one.marker} {one.label}" for one in layers if one.label]
    legend = _legend([showable(entry, encoding) for entry in entries], room)
    texts = [*(shortened(line, room) for line in heading), *lines, *legend]
    return "\n".join(texts) + "\n" + wrapped(picture.left_out, room)


def _legend(entries: list[str], room: int) -> list[str]:
    lines: list[str] = []
    for entry in entries:
        if lines and width_of(longer := f"{lines[-1]}   {entry}") <= room:
            lines[-1] = longer
        else:
            lines.append(shortened(entry, room))
    return lines


def _markers(traces: list[Trace]) -> list[str]:
    usual, markers = cycle(_MARKERS), list[str]()
    for trace in traces:
        free = [one for one in _OWN_MARKERS.get(trace.style, "") if one not in markers]
        markers.append(free[0] if free else next(usual))
    return markers


def _mark_layers(marks: list[Mark], x: _Axis, y: _Axis) -> list[_Layer]:
    markers = {axis: cycle(own) for axis, own in _MARK_MARKERS.items()}
    layers = []
    for label, axis, position in marks:
        marker = next(markers[axis])
        if axis == "x":
            along = y.along()
            layers.append(_Layer(marker, label, np.full_like(along, position), along))
        else:
            along = x.along()
            layers.append(_Layer(marker, label, along, np.full_like(along, position)))
    return layers


def _plot(
    layers: list[_Layer], x: _Axis, y: _Axis, labels: list[str], room: int, colour: bool
) -> list[str]:
    """A line for each label. The ticks are ours, since uniplot rounds a log axis's exponents."""
    width = room - _BORDERS - max(map(width_of, labels))
    text: str = plot_to_string(
        xs=[x.cell(layer.x, width) + 0.5 for layer in layers],
        ys=[y.cell(layer.y, len(labels)) + 0.5 for layer in layers],
        x_min=0,
        x_max=width,
        y_min=0,
        y_max=len(labels),
        width=width,
        height=len(labels),
        character_set="ascii",
        force_ascii_characters=[layer.marker for layer in layers],
        rounded_corners=False,
        x_gridlines=[],
        y_gridlines=[],
        x_labels=False,
        y_labels=False,
        color=colour,
    )
    top, *rows = text.translate(_ASCII).splitlines()[: len(labels) + 1]
    rows = [
        f"{row.rstrip()} {label}".rstrip()
        for row, label in zip(rows, labels, strict=True)
    ]
    border, below = list(top), ""
    for column, label in x.labels(width).items():
        start = max(1 + column - len(label) // 2, 0)
        if (not below or start > len(below)) and start + len(label) <= room:
            border[1 + column], below = "+", below.ljust(start) + label
    return [top, *rows, "".join(border), below]


def _filled(values: Array, log: bool) -> Array:
    """Points along the lines that join these."""
    steps = np.linspace(0, values.size - 1, max(_POINTS_A_LINE, values.size))
    scaled = np.log(values) if log else values
    along = np.interp(steps, np.arange(values.size), scaled)
    return floats(np.exp(along) if log else along)


def _curves(
    picture: Picture, traces: list[Trace], marks: list[Mark], room: int, colour: bool
) -> tuple[list[_Layer], list[str]]:
    log_x, log_y = "x" in picture.log_axes, "y" in picture.log_axes
    curves = []
    for marker, (label, style, x, y) in zip(_markers(traces), traces, strict=True):
        if style in ("line", "dashed"):
            x, y = _filled(x, log_x), _filled(y, log_y)
        curves.append(_Layer(marker, label, x, y))

    def axis(name: str, points: list[Array]) -> _Axis:
        marked = [mark.position for mark in marks if mark.axis == name]
        return _Axis.around(np.concatenate([marked, *points]), name in picture.log_axes)

    across = axis("x", [one.x for one in curves])
    up = axis("y", [one.y for one in curves])
    lines = _mark_layers(marks, across, up)
    # Of several bounds, the first matter most. In a scatter, the fit comes last.
    layers = lines + (curves[::-1] if log_y else curves)
    at_height = up.labels(_HEIGHT)
    labels = [at_height.get(row, "") for row in reversed(range(_HEIGHT))]
    return curves + lines, _plot(layers, across, up, labels, room, colour)


def _span_layers(
    marker: str, trace: Trace, frame: tuple[float, float], columns: int
) -> list[_Layer]:
    ends = trace.x.clip(*frame)
    x = np.linspace(ends[:, 0], ends[:, 1], columns + 1, axis=1).ravel()
    layers = [_Layer(marker, trace.label, x, np.repeat(trace.y, columns + 1))]
    for side, arrow in enumerate("<>"):
        if (runs_off := np.isinf(trace.x[:, side])).any():
            label = "no bound on this side"
            layers.append(_Layer(arrow, label, ends[runs_off, side], trace.y[runs_off]))
    return layers


def _rows(
    picture: Picture,
    traces: list[Trace],
    marks: list[Mark],
    room: int,
    colour: bool,
    encoding: str,
) -> tuple[list[_Layer], list[str]]:
    count, frame = len(picture.rows), frame_of(traces, marks)
    names: list[str] = []
    if count <= MOST_NAMED_ROWS:
        # A long name wraps, since any part of it may be what tells it from the next.
        width, places = 2 * room // 5, []
        for name in picture.rows:
            places.append(len(names) + 1)
            whole = shortened(showable(name, encoding), _LINES_A_NAME * width)
            first, *rest = folded(whole, width - 1)
            names += [first, *(f" {line}" for line in rest)]
        rows, count = np.arange(1, count + 1), len(names)
        traces = [one._replace(y=np.interp(one.y, rows, places)) for one in traces]
    spans, points = [], []
    for marker, trace in zip(_markers(traces), traces, strict=True):
        if trace.style == "spans":
            spans += _span_layers(marker, trace, frame, room)
        else:
            points.append(_Layer(marker, trace.label, trace.x, trace.y))
    # A row above and below shows each mark, even where an estimate covers it.
    spare = 1 if marks else 0
    blank = [""] * spare
    labels = [*blank, *(names or [""] * MOST_NAMED_ROWS), *blank]
    across, down = _Axis(*frame), _Axis(count + spare + 0.5, 0.5 - spare)
    layers = [*spans, *_mark_layers(marks, across, down), *points]
    return layers, _plot(layers, across, down, labels, room, colour)
