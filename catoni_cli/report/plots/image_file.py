"""Draw a `Picture` with Matplotlib as an image file that is fit for a paper (`--plot-file`).

Matplotlib is optional and slow to load, so it is imported only when a file is drawn. The
user's Matplotlib settings are ignored and no date is stored, so that the file is
reproducible.
"""

import contextlib
import os
import textwrap
import warnings
from collections.abc import Iterable
from importlib import import_module
from itertools import cycle, pairwise, product
from typing import IO, Any

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.report.model import Picture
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
from catoni_cli.report.text import elide_middle, escape_controls

# Sizes in inches. The plot and its legend are together about as wide as a page's text.
_WIDTH, _HEIGHT = 6.5, 3.3
_MIN_AXES_WIDTH = (
    3.0  # long labels widen the figure rather than squeeze the plot below it
)
_ROW_HEIGHT, _ROWS_PADDING = 0.26, 0.3  # of one named row, and around them all
_TICK_GAP = 0.08  # between neighbouring labels on the x axis
_DPI = 200
_TEXT_GAP = 0.1  # between the plot and its legend, title or notes
# The number of characters at which each kind of text wraps.
_TITLE_CHARACTERS, _NOTE_CHARACTERS = 88, 118
_LEGEND_CHARACTERS, _AXIS_CHARACTERS = 32, 50
_LONGEST_LABEL = 40  # a longer row name loses its middle
_MARKERS_PER_LINE = 5
_FEW_DOTS = 50  # a scatter of so few points has larger ones
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # a label with dollar signs is no formula
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "none",  # as text, which is small and can be searched
    "svg.hashsalt": "catoni",
}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
# Okabe and Ito's colours, less the yellow, and two darker ones. The shapes tell curves apart
# in grey.
_COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#555555",
    "#882255",
    "#999933",
)
_SHAPES = "os^Dv<>Pph"
_DASHES = (":", "-.", "--")
_CURVE_DASHES = (
    (5, 2),
    (1, 1.5),
    (6, 1.5, 1, 1.5),
)  # lengths of ink and of gap, in turn
# Curves of one style take its looks in turn, so that an estimate and a sample mean differ.
_FIXED_STYLES: dict[str, list[dict[str, Any]]] = {
    "far": [{"linestyle": "", "marker": "x", "color": "red"}],
    "marks": [
        {"linestyle": "", "marker": "D", "color": "black", "markersize": 3.5},
        {
            "linestyle": "",
            "marker": "o",
            "color": "black",
            "markersize": 8,
            "fillstyle": "none",
        },
    ],
}


def _import_matplotlib() -> None:
    """Import Matplotlib without letting it read a settings file.

    On import it reads a matplotlibrc from the working folder or the user's own, and a bad
    one makes it fail. So both are hidden for the duration of the import.
    """
    previous_setting = os.environ.get("MATPLOTLIBRC")
    os.environ["MATPLOTLIBRC"] = os.devnull
    try:
        with contextlib.chdir(os.path.dirname(__file__)):
            import_module("matplotlib")
    except ImportError:
        raise InputError(
            "--plot-file needs Matplotlib; install catoni with its plot extra, or use --plot"
        ) from None
    finally:
        del os.environ["MATPLOTLIBRC"]
        if previous_setting is not None:
            os.environ["MATPLOTLIBRC"] = previous_setting


def write_image(picture: Picture, stream: IO[bytes], kind: str) -> None:
    """Write the picture to a binary stream. `kind` is the file format, such as "svg" or "pdf"."""
    _import_matplotlib()
    from matplotlib import rc_context

    with rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        # The legend and the words stand outside the figure, and the tight box holds them all.
        build_figure(picture).savefig(
            stream, format=kind, bbox_inches="tight", metadata=_NO_DATE.get(kind)
        )


def build_figure(picture: Picture) -> Any:
    """Return the picture as a Matplotlib figure.

    The axes fill the figure. Each text around them is placed beyond the measured extent of
    all that was drawn before it, so that none can overlap another, however long it is.
    """
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure(dpi=_DPI)
    FigureCanvasAgg(figure)  # it keeps one renderer for all the measurements
    axes: Any = figure.add_axes((0, 0, 1, 1))
    traces, marks = drawable_traces(picture), drawable_marks(picture)
    for name in picture.log_axes:
        axes.set(**{f"{name}scale": "log"})
    if picture.row_names or any(trace.style == "spans" for trace in traces):
        axes.set_xlim(x_axis_range(traces, marks))
    handles = [*_draw_traces(axes, traces), *_draw_marks(axes, marks)]
    _label_axes(axes, picture, traces, marks)
    labels = [trace.label for trace in traces] + [mark.label for mark in marks]
    labels = [_wrap_texts([label], _LEGEND_CHARACTERS) for label in labels]
    legend = figure.legend(
        handles,
        labels,
        loc="upper center" if picture.row_names else "upper left",
        ncols=4 if picture.row_names else 1,
        frameon=False,
        borderaxespad=0,
    )
    _size_figure(figure, legend, len(picture.row_names))
    _thin_x_ticks(axes)

    inches = figure.dpi_scale_trans
    plot_box = axes.get_tightbbox().transformed(inches.inverted())
    if picture.row_names:
        anchor = figure.get_figwidth() / 2, plot_box.y0 - _TEXT_GAP
    else:
        anchor = plot_box.x1 + _TEXT_GAP, figure.get_figheight()
    legend.set_bbox_to_anchor(anchor / figure.get_size_inches(), figure.transFigure)
    _add_caption(figure, picture)
    return figure


def _size_figure(figure: Any, legend: Any, row_count: int) -> None:
    """Size the axes so that the page is as wide as `_WIDTH`, and no legend hangs below them."""
    (axes,) = figure.axes
    labels_width = axes.yaxis.get_tightbbox().width / _DPI
    legend_width, legend_height = legend.get_window_extent().size / _DPI
    if row_count:
        width = _WIDTH - labels_width
        height = _ROWS_PADDING + _ROW_HEIGHT * min(row_count, MAX_NAMED_ROWS)
    else:
        width = _WIDTH - labels_width - legend_width
        height = max(_HEIGHT, legend_height)
    figure.set_size_inches(max(width, _MIN_AXES_WIDTH), height)


def _thin_x_ticks(axes: Any) -> None:
    """Drop every other tick of the x axis, until their labels are clear of each other."""
    while True:
        labels = axes.get_xticklabels()
        boxes = [label.get_window_extent() for label in labels]
        if all(
            right.x0 - left.x1 >= _TICK_GAP * _DPI for left, right in pairwise(boxes)
        ):
            return
        texts = [label.get_text() for label in labels]
        axes.set_xticks(axes.get_xticks()[::2], texts[::2])


def _add_caption(figure: Any, picture: Picture) -> None:
    """Write the title above everything that is drawn so far, and the notes below it."""
    drawn = figure.get_tightbbox()  # in inches
    width, height = figure.get_size_inches()
    left = drawn.x0 / width
    title = _wrap_texts([picture.title], _TITLE_CHARACTERS)
    figure.text(left, (drawn.y1 + _TEXT_GAP) / height, title, va="bottom", size=10)
    notes = _wrap_texts([*picture.notes, *picture.omissions], _NOTE_CHARACTERS)
    notes = notes.replace(" <= ", " ≤ ").replace(" >= ", " ≥ ")
    figure.text(
        left, (drawn.y0 - _TEXT_GAP) / height, notes, va="top", size=7.5, color="0.25"
    )


def _wrap_texts(texts: Iterable[str], width: int) -> str:
    """Escape and wrap each text, and join them with line breaks."""
    return "\n".join(
        textwrap.fill(escape_controls(text), width, break_on_hyphens=False)
        for text in texts
    )


def _label_axes(
    axes: Any, picture: Picture, traces: list[Trace], marks: list[ReferenceLine]
) -> None:
    """Add the ticks, the axis titles, the grid and the names of the rows."""
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        # Matplotlib's own labels for a log axis need formulas, which are turned off.
        low, high = axis.get_view_interval()
        plotted = plotted_values(name, traces, marks)
        values = axis_ticks(low, high, plotted, log=name in picture.log_axes)
        axis.set_ticks(values, list(map(_with_superscript, tick_labels(values))))
        axis.set_ticks([], minor=True)
    axes.set_xlabel(_wrap_texts([picture.x_label], _AXIS_CHARACTERS))
    axes.set_ylabel(_wrap_texts([picture.y_label], _AXIS_CHARACTERS))
    axes.grid(axis="x" if picture.row_names else "both")
    if count := len(picture.row_names):
        # The axis is reversed, so that the first row is at the top, as in the table.
        axes.set_ylim(count + 0.6, 0.4)
        if count <= MAX_NAMED_ROWS:
            names = [
                elide_middle(escape_controls(row_name), _LONGEST_LABEL)
                for row_name in picture.row_names
            ]
            axes.set_yticks(range(1, count + 1), names)
        else:
            axes.set_ylabel("row of the table")


def _with_superscript(label: str) -> str:
    """Write a label such as "1e-5" as "10⁻⁵"."""
    mantissa, _, exponent = label.partition("e")
    if not exponent:
        return label
    power = "10" + exponent.translate(_SUPERSCRIPTS)
    return power if mantissa == "1" else f"{mantissa}×{power}"


def _draw_traces(axes: Any, traces: list[Trace]) -> list[Any]:
    """Draw each trace in its style, and return their handles for the legend."""
    handles = []
    colours, shapes = cycle(_COLOURS), cycle(_SHAPES)
    dashed_looks = cycle(product(("black", *_COLOURS), _CURVE_DASHES))
    fixed_looks = {style: cycle(looks) for style, looks in _FIXED_STYLES.items()}
    for index, trace in enumerate(traces):
        if trace.style in fixed_looks:
            handles += axes.plot(
                trace.x, trace.y, **next(fixed_looks[trace.style]), zorder=3
            )
        elif trace.style == "dashed":
            colour, dashes = next(dashed_looks)
            handles += axes.plot(
                trace.x, trace.y, color=colour, dashes=dashes, linewidth=1.2, zorder=3
            )
        elif trace.style == "spans":
            handles.append(_draw_spans(axes, trace, next(colours)))
        elif trace.style == "dots":
            look = {"color": next(colours), "markersize": 3, "alpha": 0.6}
            if trace.y.size <= _FEW_DOTS:
                look |= {"markersize": 5, "alpha": 0.9}
            handles += axes.plot(trace.x, trace.y, next(shapes), **look, mew=0)
        else:
            # Each curve's markers are offset, so that a curve lying on another still shows.
            marker_stride = max(trace.y.size // _MARKERS_PER_LINE, 1)
            has_scatter = any(other.style == "dots" for other in traces)
            handles += axes.plot(
                trace.x,
                trace.y,
                color=next(colours),
                linewidth=1.2,
                marker="" if has_scatter else next(shapes),
                markevery=(index % marker_stride, marker_stride),
                markersize=4.5,
                markerfacecolor="none",
            )
    return handles


def _draw_spans(axes: Any, trace: Trace, colour: str) -> Any:
    """Draw horizontal bars, and return their handle for the legend.

    A bar ends in a tick, or in an arrow on a side where it is unbounded.
    """
    endpoints = trace.x.clip(*axes.get_xlim())  # shape (bars, 2)
    # All the bars are one line, which a NaN breaks after each pair of endpoints.
    gaps = np.full(trace.y.size, np.nan)
    (bars,) = axes.plot(
        np.column_stack([endpoints, gaps]).ravel(),
        np.repeat(trace.y, 3),
        color=colour,
        linewidth=2,
        solid_capstyle="butt",
    )
    for side, arrow in enumerate("<>"):
        unbounded = np.isinf(trace.x[:, side])
        for marker, rows in ((arrow, unbounded), ("|", ~unbounded)):
            x, y = endpoints[rows, side], trace.y[rows]
            if y.size:
                axes.plot(
                    x, y, marker, color=colour, ms=8, mew=1.5, clip_on=False, zorder=3
                )
    return bars


def _draw_marks(axes: Any, marks: list[ReferenceLine]) -> list[Any]:
    """Draw the reference lines, and return their handles for the legend."""
    return [
        (axes.axvline if mark.axis == "x" else axes.axhline)(
            mark.position, color="0.35", linewidth=1, linestyle=dashes
        )
        for mark, dashes in zip(marks, cycle(_DASHES))
    ]
