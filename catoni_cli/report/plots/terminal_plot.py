"""Draw a `Picture` with characters, for `--plot`.

There are two layouts: curves against two numeric axes, and one named row for each interval.
Points are mapped to a grid of character cells here, and uniplot draws the grid. Each curve
has its own marker character, so that the plot can be read without colour, as in a log file.
"""

import shutil
from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple, Self

import numpy as np
from uniplot import plot_to_string

from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.report.model import Picture
from catoni_cli.report.plots.ticks import choose_ticks, tick_label
from catoni_cli.report.plots.traces import (
    MAX_NAMED_ROWS,
    ReferenceLine,
    Trace,
    drawable_marks,
    drawable_traces,
    x_axis_range,
)
from catoni_cli.report.renderers.text_table import wrap_paragraphs
from catoni_cli.report.text import (
    display_width,
    elide_middle,
    escape_for_encoding,
    wrap_label,
)

_MAX_WIDTH, _MIN_WIDTH, _HEIGHT = 80, 40, 17  # in characters
_MAX_LINES_PER_NAME = 4
_BORDERS = 3  # two strokes, and the space before a label
_MARGIN = 0.005  # of an axis, so that a tick at its very end is not lost to rounding
_POINTS_PER_LINE = 200  # enough to leave no gap at any width
_MARKERS = "o+x*#@%&$ABCDEFG"
# The markers that a style of curve prefers, and those of the reference lines on each axis.
_STYLE_MARKERS = {"spans": "-~", "dashed": ".", "far": "!"}
_REFERENCE_MARKERS = {"x": "|:;", "y": "-=_"}
_ASCII = str.maketrans("┌┐└┘─│", "++++-|")


class _Layer(NamedTuple):
    """Points that are drawn with one marker character. A later layer covers an earlier one."""

    marker: str
    label: str
    x: Array
    y: Array


class _Axis(NamedTuple):
    """The range of one axis, which maps values to character cells."""

    start: float
    end: float
    log: bool = False

    @classmethod
    def around(cls, values: Array, log: bool) -> Self:
        """Return an axis that covers the values, with a small margin at each end."""
        low, high = float(values.min()), float(values.max())
        if log:
            factor = np.exp(_MARGIN * (np.log(high) - np.log(low))) if high > low else 2
            return cls(max(low / factor, np.nextafter(0, 1)), high * factor, log)
        margin = _MARGIN * (high - low) or abs(high) / 2 or 1
        return cls(low - margin, high + margin)

    def cell_indices(self, values: Array, cell_count: int) -> Array:
        """Return the index of the cell in which each value lies, out of `cell_count` cells."""
        scale = np.log if self.log else floats
        start, end = scale(floats([self.start, self.end]))
        fraction = np.nan_to_num((scale(values) - start) / (end - start))
        return floats(np.floor(fraction * cell_count).clip(0, cell_count - 1))

    def dense_points(self) -> Array:
        """Return closely spaced points from one end of the axis to the other."""
        return _interpolate(floats([self.start, self.end]), self.log)

    def tick_labels(self, cell_count: int) -> dict[int, str]:
        """Return the label of each tick, by the index of the cell in which it lies."""
        values = choose_ticks(self.start, self.end, log=self.log)
        indices = self.cell_indices(floats(values), cell_count)
        return dict(
            zip(indices.astype(int).tolist(), map(tick_label, values), strict=True)
        )


@quiet
def render_terminal_plot(picture: Picture, *, colour: bool, encoding: str) -> str:
    """Return the plot as text, with its title above and its legend below.

    Apart from the user's labels and any colour codes, the text is ASCII.
    """
    plot_width = min(max(shutil.get_terminal_size().columns, _MIN_WIDTH), _MAX_WIDTH)
    traces, marks = drawable_traces(picture), drawable_marks(picture)
    if picture.row_names:
        title = picture.x_label
        layers, lines = _draw_rows(picture, traces, marks, plot_width, colour, encoding)
    else:
        title = f"{picture.y_label} against {picture.x_label}"
        layers, lines = _draw_curves(picture, traces, marks, plot_width, colour)
    title += {"": "", "x": " (log x axis)", "xy": " (log axes)"}[picture.log_axes]
    title = escape_for_encoding(title, encoding).strip()
    heading = wrap_paragraphs([title], plot_width).splitlines()
    for line in picture.shared_label_lines:
        heading += wrap_label(escape_for_encoding(line, encoding), plot_width)
    entries = [f"{layer.marker} {layer.label}" for layer in layers if layer.label]
    legend = _legend_lines(
        [escape_for_encoding(entry, encoding) for entry in entries], plot_width
    )
    texts = [*(elide_middle(line, plot_width) for line in heading), *lines, *legend]
    return "\n".join(texts) + "\n" + wrap_paragraphs(picture.omissions, plot_width)


def _legend_lines(entries: list[str], plot_width: int) -> list[str]:
    """Pack the legend's entries into lines that fit the width."""
    lines: list[str] = []
    for entry in entries:
        if lines and display_width(longer := f"{lines[-1]}   {entry}") <= plot_width:
            lines[-1] = longer
        else:
            lines.append(elide_middle(entry, plot_width))
    return lines


def _choose_markers(traces: list[Trace]) -> list[str]:
    """Choose a marker character for each trace."""
    general_markers = cycle(_MARKERS)
    markers: list[str] = []
    for trace in traces:
        preferred = _STYLE_MARKERS.get(trace.style, "")
        unused = [marker for marker in preferred if marker not in markers]
        markers.append(unused[0] if unused else next(general_markers))
    return markers


def _mark_layers(marks: list[ReferenceLine], x: _Axis, y: _Axis) -> list[_Layer]:
    """Return a layer for each reference line, which runs across the whole plot."""
    markers = {
        axis: cycle(characters) for axis, characters in _REFERENCE_MARKERS.items()
    }
    layers = []
    for label, axis, position in marks:
        marker = next(markers[axis])
        if axis == "x":
            along = y.dense_points()
            layers.append(_Layer(marker, label, np.full_like(along, position), along))
        else:
            along = x.dense_points()
            layers.append(_Layer(marker, label, along, np.full_like(along, position)))
    return layers


def _draw_layers(
    layers: list[_Layer],
    x: _Axis,
    y: _Axis,
    y_labels: list[str],
    plot_width: int,
    colour: bool,
) -> list[str]:
    """Draw the layers in a frame, with one line of text for each of `y_labels`, top first.

    uniplot is given cell centres on linear axes, and the ticks are added here, because it
    rounds the exponents of a log axis.
    """
    width = plot_width - _BORDERS - max(map(display_width, y_labels))
    text: str = plot_to_string(
        xs=[x.cell_indices(layer.x, width) + 0.5 for layer in layers],
        ys=[y.cell_indices(layer.y, len(y_labels)) + 0.5 for layer in layers],
        x_min=0,
        x_max=width,
        y_min=0,
        y_max=len(y_labels),
        width=width,
        height=len(y_labels),
        character_set="ascii",
        force_ascii_characters=[layer.marker for layer in layers],
        rounded_corners=False,
        x_gridlines=[],
        y_gridlines=[],
        x_labels=False,
        y_labels=False,
        color=colour,
    )
    top, *rows = text.translate(_ASCII).splitlines()[: len(y_labels) + 1]
    rows = [
        f"{row.rstrip()} {label}".rstrip()
        for row, label in zip(rows, y_labels, strict=True)
    ]
    return [top, *rows, *_x_axis_lines(top, x.tick_labels(width), plot_width)]


def _x_axis_lines(top_border: str, ticks: dict[int, str], plot_width: int) -> list[str]:
    """Return the bottom border, with a + at each tick, and the line of labels under it.

    A tick is skipped if its label would touch the previous one or overrun the width.
    """
    border = list(top_border)
    label_line = ""
    for column, label in ticks.items():
        start = max(1 + column - len(label) // 2, 0)
        is_clear = not label_line or start > len(label_line)
        if is_clear and start + len(label) <= plot_width:
            border[1 + column] = "+"
            label_line = label_line.ljust(start) + label
    return ["".join(border), label_line]


def _interpolate(values: Array, log: bool) -> Array:
    """Interpolate one coordinate of a curve's points, so that they draw as an unbroken line."""
    steps = np.linspace(0, values.size - 1, max(_POINTS_PER_LINE, values.size))
    scaled = np.log(values) if log else values
    along = np.interp(steps, np.arange(values.size), scaled)
    return floats(np.exp(along) if log else along)


def _draw_curves(
    picture: Picture,
    traces: list[Trace],
    marks: list[ReferenceLine],
    plot_width: int,
    colour: bool,
) -> tuple[list[_Layer], list[str]]:
    """Draw curves against two numeric axes. Return the layers for the legend, and the lines."""
    log_x, log_y = "x" in picture.log_axes, "y" in picture.log_axes
    curves = []
    for marker, (label, style, x, y) in zip(
        _choose_markers(traces), traces, strict=True
    ):
        if style in ("line", "dashed"):
            x, y = _interpolate(x, log_x), _interpolate(y, log_y)
        curves.append(_Layer(marker, label, x, y))

    def axis_around(name: str, points: list[Array]) -> _Axis:
        marked = [mark.position for mark in marks if mark.axis == name]
        return _Axis.around(np.concatenate([marked, *points]), name in picture.log_axes)

    x_axis = axis_around("x", [curve.x for curve in curves])
    y_axis = axis_around("y", [curve.y for curve in curves])
    reference_lines = _mark_layers(marks, x_axis, y_axis)
    # Later layers cover earlier ones. Of several bounds (on a log axis) the first matter most,
    # so they are drawn last. In a scatter plot, the fitted line already comes last.
    layers = reference_lines + (curves[::-1] if log_y else curves)
    label_by_row = y_axis.tick_labels(_HEIGHT)
    labels = [label_by_row.get(row, "") for row in reversed(range(_HEIGHT))]
    lines = _draw_layers(layers, x_axis, y_axis, labels, plot_width, colour)
    return curves + reference_lines, lines


def _span_layers(
    marker: str, trace: Trace, frame: tuple[float, float], columns: int
) -> list[_Layer]:
    """Return a layer of horizontal bars, and layers of arrows for their unbounded sides."""
    endpoints = trace.x.clip(*frame)
    x = np.linspace(endpoints[:, 0], endpoints[:, 1], columns + 1, axis=1).ravel()
    layers = [_Layer(marker, trace.label, x, np.repeat(trace.y, columns + 1))]
    for side, arrow in enumerate("<>"):
        if (unbounded := np.isinf(trace.x[:, side])).any():
            label = "no bound on this side"
            layers.append(
                _Layer(arrow, label, endpoints[unbounded, side], trace.y[unbounded])
            )
    return layers


def _wrap_row_names(
    names: Sequence[str], plot_width: int, encoding: str
) -> tuple[list[str], list[int]]:
    """Return the lines of the rows' names, and the line (from 1) on which each name starts.

    Names get two fifths of the width. A long one wraps, since any part of it may be what
    tells it from the next.
    """
    width = 2 * plot_width // 5
    lines: list[str] = []
    first_lines = []
    for name in names:
        first_lines.append(len(lines) + 1)
        text = elide_middle(
            escape_for_encoding(name, encoding), _MAX_LINES_PER_NAME * width
        )
        first, *continuations = wrap_label(text, width - 1)
        lines += [first, *(f" {line}" for line in continuations)]
    return lines, first_lines


def _draw_rows(
    picture: Picture,
    traces: list[Trace],
    marks: list[ReferenceLine],
    plot_width: int,
    colour: bool,
    encoding: str,
) -> tuple[list[_Layer], list[str]]:
    """Draw one row for each interval. Return the layers for the legend, and the lines."""
    line_count = len(picture.row_names)
    frame = x_axis_range(traces, marks)
    names: list[str] = []
    if line_count <= MAX_NAMED_ROWS:
        names, first_lines = _wrap_row_names(picture.row_names, plot_width, encoding)
        # Move each row's points to the line on which its name starts.
        rows = np.arange(1, line_count + 1)
        traces = [
            trace._replace(y=np.interp(trace.y, rows, first_lines)) for trace in traces
        ]
        line_count = len(names)
    spans, points = [], []
    for marker, trace in zip(_choose_markers(traces), traces, strict=True):
        if trace.style == "spans":
            spans += _span_layers(marker, trace, frame, plot_width)
        else:
            points.append(_Layer(marker, trace.label, trace.x, trace.y))
    # A row above and below shows each mark, even where an estimate covers it.
    padding = 1 if marks else 0
    blank = [""] * padding
    labels = [*blank, *(names or [""] * MAX_NAMED_ROWS), *blank]
    x_axis, y_axis = _Axis(*frame), _Axis(line_count + padding + 0.5, 0.5 - padding)
    layers = [*spans, *_mark_layers(marks, x_axis, y_axis), *points]
    return layers, _draw_layers(layers, x_axis, y_axis, labels, plot_width, colour)
