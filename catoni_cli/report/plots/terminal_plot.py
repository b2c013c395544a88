"""Draw a `Picture` with characters, for `--plot`.

There are two layouts: curves against two numeric axes, and one named row for each interval.
On a UTF-8 terminal with colour, curves are drawn in Braille dots. Anywhere else the plot is
ASCII, and each curve has its own marker character, so that it can be read in a log file.
"""

import codecs
import shutil
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from catoni_cli.numerics.arrays import floats, quiet
from catoni_cli.report.model import Picture
from catoni_cli.report.plots.canvas import Axis, Layer, draw_layers, interpolate
from catoni_cli.report.plots.pens import Appearance, Pen, paint
from catoni_cli.report.plots.ticks import axis_ticks, tick_labels
from catoni_cli.report.plots.traces import (
    MAX_NAMED_ROWS,
    ReferenceLine,
    Trace,
    drawable_marks,
    drawable_traces,
    plotted_values,
    x_axis_range,
)
from catoni_cli.report.renderers.text_table import wrap_paragraphs
from catoni_cli.report.text import (
    display_width,
    elide_middle,
    escape_for_encoding,
    wrap_label,
)

_MIN_WIDTH, _MAX_ASCII_WIDTH, _MAX_UNICODE_WIDTH = 40, 80, 120  # in characters
_MIN_HEIGHT, _MAX_HEIGHT, _ROWS_PER_CURVE = 17, 40, 2
_MAX_LINES_PER_NAME = 4
_BORDERS = 3  # two strokes, and the space before a label
_LEGEND_GAP = "   "
_TO_ASCII = str.maketrans("┌┐└┘┬├─│", "+++++|-|")
_LOG_AXES_NOTES = {
    "": "",
    "x": " (log x axis)",
    "y": " (log y axis)",
    "xy": " (log axes)",
}


class _Plot(NamedTuple):
    """What is to be drawn, and how: the width is that of the whole plot, with its labels."""

    picture: Picture
    traces: list[Trace]
    marks: list[ReferenceLine]
    width: int
    appearance: Appearance


@quiet
def render_terminal_plot(picture: Picture, *, colour: bool, encoding: str) -> str:
    """Return the plot as text, with its title above and its legend below.

    Without both colour and UTF-8, the text is ASCII, apart from the user's labels.
    """
    unicode = colour and codecs.lookup(encoding).name == "utf-8"
    max_width = _MAX_UNICODE_WIDTH if unicode else _MAX_ASCII_WIDTH
    width = min(max(shutil.get_terminal_size().columns, _MIN_WIDTH), max_width)
    traces, marks = drawable_traces(picture), drawable_marks(picture)
    plot = _Plot(picture, traces, marks, width, Appearance(colour, unicode))
    if picture.row_names:
        title = picture.x_label
        layers, lines = _draw_rows(plot, encoding)
    else:
        title = f"{picture.y_label} against {picture.x_label}"
        layers, lines = _draw_curves(plot)
    title = escape_for_encoding(title + _LOG_AXES_NOTES[picture.log_axes], encoding)
    heading = wrap_paragraphs([title.strip()], width).splitlines()
    for line in picture.shared_label_lines:
        heading += wrap_label(escape_for_encoding(line, encoding), width)
    heading = [elide_middle(line, width) for line in heading]
    texts = [*heading, *lines, *_legend_lines(layers, width, encoding)]
    return "\n".join(texts) + "\n" + wrap_paragraphs(picture.omissions, width)


def _legend_lines(layers: list[Layer], plot_width: int, encoding: str) -> list[str]:
    """Pack an entry for each layer into lines that fit the width."""
    lines: list[str] = []
    room = 0  # on the last line; colour codes take none, so it cannot be measured later
    for pen, label in dict.fromkeys((layer.pen, layer.label) for layer in layers):
        sample_width = len(pen.sample) + 1
        text = elide_middle(
            escape_for_encoding(label, encoding), plot_width - sample_width
        )
        entry = f"{paint(pen.sample, pen.colour)} {text}"
        entry_width = sample_width + display_width(text)
        if entry_width <= room:
            lines[-1] += _LEGEND_GAP + entry
        else:
            lines.append(entry)
            room = plot_width
        room -= entry_width + len(_LEGEND_GAP)
    return lines


def _mark_layers(plot: _Plot, x: Axis, y: Axis) -> list[Layer]:
    """Return a layer for each reference line, which runs across the whole plot."""
    layers = []
    pens = plot.appearance.reference_pens(plot.marks)
    for pen, (label, axis, position) in zip(pens, plot.marks, strict=True):
        if axis == "x":
            along = y.dense_points()
            layers.append(Layer(pen, label, np.full_like(along, position), along))
        else:
            along = x.dense_points()
            layers.append(Layer(pen, label, along, np.full_like(along, position)))
    return layers


def _ticks_by_cell(
    plot: _Plot, name: str, axis: Axis, cell_count: int
) -> dict[int, str]:
    """Return the label of each tick of the axis "x" or "y", by the index of its cell."""
    plotted = plotted_values(name, plot.traces, plot.marks)
    values = axis_ticks(axis.start, axis.end, plotted, log=axis.log)
    indices = axis.cell_indices(floats(values), cell_count)
    return dict(zip(indices.tolist(), tick_labels(values), strict=True))


def _draw_framed(
    plot: _Plot, layers: list[Layer], x: Axis, y: Axis, y_labels: list[str]
) -> list[str]:
    """Draw the layers in a frame, with one line of text for each of `y_labels`, top first."""

    def frame(strokes: str) -> str:
        if not plot.appearance.unicode:
            strokes = strokes.translate(_TO_ASCII)
        return paint(strokes, plot.appearance.frame_colour)

    width = plot.width - _BORDERS - max(map(display_width, y_labels))
    lines = [frame(f"┌{'─' * width}┐")]
    rows = draw_layers(layers, x, y, width, len(y_labels))
    for row, label in zip(rows, y_labels, strict=True):
        has_tick = label and not plot.picture.row_names
        right_side = frame("├" if has_tick else "│")
        lines.append(f"{frame('│')}{row}{right_side} {label}".rstrip())
    ticks = _ticks_by_cell(plot, "x", x, width)
    border, label_line = _x_axis_lines(ticks, width, plot.width)
    return [*lines, frame(border), label_line]


def _x_axis_lines(
    ticks: dict[int, str], inner_width: int, plot_width: int
) -> tuple[str, str]:
    """Return the bottom border, with a stroke at each tick, and the line of labels under it.

    A tick is skipped if its label would touch the previous one or overrun the width.
    """
    border = list(f"└{'─' * inner_width}┘")
    label_line = ""
    for column, label in ticks.items():
        start = max(1 + column - len(label) // 2, 0)
        is_clear = not label_line or start > len(label_line)
        if is_clear and start + len(label) <= plot_width:
            border[1 + column] = "┬"
            label_line = label_line.ljust(start) + label
    return "".join(border), label_line


def _draw_curves(plot: _Plot) -> tuple[list[Layer], list[str]]:
    """Draw curves against two numeric axes. Return the layers for the legend, and the lines."""
    x_axis, y_axis = (
        Axis.around(
            plotted_values(name, plot.traces, plot.marks), name in plot.picture.log_axes
        )
        for name in "xy"
    )
    curves = []
    pens = plot.appearance.trace_pens(plot.traces)
    for pen, (label, style, x, y) in zip(pens, plot.traces, strict=True):
        is_line = style in ("line", "dashed")
        if is_line:
            x, y = interpolate(x, x_axis.log), interpolate(y, y_axis.log)
        curves.append(Layer(pen, label, x, y, is_line))
    reference_lines = _mark_layers(plot, x_axis, y_axis)
    height = min(max(_ROWS_PER_CURVE * len(curves), _MIN_HEIGHT), _MAX_HEIGHT)
    label_by_row = _ticks_by_cell(plot, "y", y_axis, height)
    labels = [label_by_row.get(row, "") for row in reversed(range(height))]
    lines = _draw_framed(plot, reference_lines + curves, x_axis, y_axis, labels)
    return curves + reference_lines, lines


def _span_layers(
    plot: _Plot, pen: Pen, trace: Trace, frame: tuple[float, float]
) -> list[Layer]:
    """Return a layer of horizontal bars, and layers of arrows for their unbounded sides."""
    endpoints = trace.x.clip(*frame)
    point_count = plot.width + 1
    x = np.linspace(endpoints[:, 0], endpoints[:, 1], point_count, axis=1).ravel()
    layers = [Layer(pen, trace.label, x, np.repeat(trace.y, point_count))]
    for side, arrow in enumerate("◄►" if plot.appearance.unicode else "<>"):
        if (unbounded := np.isinf(trace.x[:, side])).any():
            x, y = endpoints[unbounded, side], trace.y[unbounded]
            layers.append(Layer(Pen(arrow), "no bound on this side", x, y))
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


def _draw_rows(plot: _Plot, encoding: str) -> tuple[list[Layer], list[str]]:
    """Draw one row for each interval. Return the layers for the legend, and the lines."""
    picture, traces, marks = plot.picture, plot.traces, plot.marks
    line_count = len(picture.row_names)
    frame = x_axis_range(traces, marks)
    names: list[str] = []
    if line_count <= MAX_NAMED_ROWS:
        names, first_lines = _wrap_row_names(picture.row_names, plot.width, encoding)
        # Move each row's points to the line on which its name starts.
        rows = np.arange(1, line_count + 1)
        traces = [
            trace._replace(y=np.interp(trace.y, rows, first_lines)) for trace in traces
        ]
        line_count = len(names)
    spans, points = [], []
    for pen, trace in zip(plot.appearance.trace_pens(traces), traces, strict=True):
        if trace.style == "spans":
            spans += _span_layers(plot, pen, trace, frame)
        else:
            points.append(Layer(pen, trace.label, trace.x, trace.y))
    # A row above and below shows each mark, even where an estimate covers it.
    padding = 1 if marks else 0
    blank = [""] * padding
    labels = [*blank, *(names or [""] * MAX_NAMED_ROWS), *blank]
    x_axis, y_axis = Axis(*frame), Axis(line_count + padding + 0.5, 0.5 - padding)
    layers = [*spans, *_mark_layers(plot, x_axis, y_axis), *points]
    return layers, _draw_framed(plot, layers, x_axis, y_axis, labels)
