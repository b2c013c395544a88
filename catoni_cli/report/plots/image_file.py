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
from itertools import cycle
from typing import IO, Any

import numpy as np

from catoni_cli.errors import InputError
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
from catoni_cli.report.text import elide_middle, escape_controls

_WIDTH, _HEIGHT = 6.5, 3.8  # inches; a page's text is about this wide
# Heights in inches: of a named row, of the x axis with its labels, and of a legend entry.
_ROW_HEIGHT, _AXIS_HEIGHT, _LEGEND_ROW = 0.26, 1.0, 0.21
_TEXT_GAP = 0.06  # inches between the plot and its title or notes
# The number of characters at which each kind of text wraps.
_TITLE_CHARACTERS, _NOTE_CHARACTERS = 88, 118
_LEGEND_CHARACTERS, _AXIS_CHARACTERS = 26, 50
_LONGEST_LABEL = 40  # a longer row name loses its middle
_MARKERS_PER_LINE = 5
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # a label with dollar signs is no formula
    "axes.formatter.useoffset": False,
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
# Okabe and Ito's colours, less the yellow, and shapes that tell curves apart in grey.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_SHAPES = "os^Dv<>Pph"
_DASHES = (":", "-.", "--")
_FIXED_STYLES: dict[str, dict[str, Any]] = {
    "dashed": {"linestyle": "--", "color": "black", "linewidth": 1.2},
    "far": {"linestyle": "", "marker": "x", "color": "red"},
    "marks": {"linestyle": "", "marker": "D", "color": "black", "markersize": 3.5},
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
    from matplotlib.figure import Figure

    height = max(_HEIGHT, _LEGEND_ROW * len(picture.curves))
    if picture.row_names:
        height = _AXIS_HEIGHT + _ROW_HEIGHT * min(
            len(picture.row_names), MAX_NAMED_ROWS
        )
    with rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        figure = Figure(figsize=(_WIDTH, height), layout="constrained")
        _draw(figure, picture)
        # The words stand outside the figure, and the tight box then grows to hold them all.
        title = _wrap_texts([picture.title], _TITLE_CHARACTERS)
        figure.text(0, 1 + _TEXT_GAP / height, title, va="bottom", size=10)
        notes = _wrap_texts([*picture.notes, *picture.omissions], _NOTE_CHARACTERS)
        notes = notes.replace(" <= ", " ≤ ").replace(" >= ", " ≥ ")
        figure.text(0, -_TEXT_GAP / height, notes, va="top", size=7.5, color="0.25")
        figure.savefig(
            stream,
            format=kind,
            dpi=200,
            bbox_inches="tight",
            metadata=_NO_DATE.get(kind),
        )


def _wrap_texts(texts: Iterable[str], width: int) -> str:
    """Escape and wrap each text, and join them with line breaks."""
    return "\n".join(
        textwrap.fill(escape_controls(text), width, break_on_hyphens=False)
        for text in texts
    )


def _draw(figure: Any, picture: Picture) -> None:
    """Draw the curves, reference lines, axes and legend on a Matplotlib figure."""
    axes = figure.subplots()
    traces = drawable_traces(picture)
    marks = drawable_marks(picture)
    for name in picture.log_axes:
        axes.set(**{f"{name}scale": "log"})
    if picture.row_names or any(trace.style == "spans" for trace in traces):
        axes.set_xlim(x_axis_range(traces, marks))
    handles = [*_draw_traces(axes, traces), *_draw_marks(axes, marks)]
    _label_axes(axes, picture)
    labels = [trace.label for trace in traces] + [mark.label for mark in marks]
    labels = [_wrap_texts([label], _LEGEND_CHARACTERS) for label in labels]
    location, columns = ("lower center", 4) if picture.row_names else ("right upper", 1)
    legend = figure.legend(
        handles, labels, loc=f"outside {location}", ncols=columns, frameon=False
    )
    # Fix the layout now, or the legend would follow the page's edge as it grows.
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    legend.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)


def _label_axes(axes: Any, picture: Picture) -> None:
    """Add the ticks, the axis titles, the grid and the names of the rows."""
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        if name in picture.log_axes:
            # Matplotlib's own labels for a log axis need formulas, which are turned off.
            values = choose_ticks(*axis.get_view_interval(), log=True)
            axis.set_ticks(values, _tick_labels(values))
            axis.set_minor_formatter("")
    axes.set_xlabel(_wrap_texts([picture.x_label], _TITLE_CHARACTERS))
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


def _tick_labels(values: list[float]) -> list[str]:
    """Format the ticks of a log axis. If any needs a power of ten, all are written with one."""
    labels = list(map(tick_label, values))
    if not any("e" in label for label in labels):
        return labels
    for index, value in enumerate(values):
        mantissa, exponent = np.format_float_scientific(value, trim="-").split("e")
        power = "10" + str(int(exponent)).translate(_SUPERSCRIPTS)
        labels[index] = power if mantissa == "1" else f"{mantissa}×{power}"
    return labels


def _draw_traces(axes: Any, traces: list[Trace]) -> list[Any]:
    """Draw each trace in its style, and return their handles for the legend."""
    handles = []
    colours, shapes = cycle(_COLOURS), cycle(_SHAPES)
    for index, trace in enumerate(traces):
        if trace.style in _FIXED_STYLES:
            handles += axes.plot(
                trace.x, trace.y, **_FIXED_STYLES[trace.style], zorder=3
            )
        elif trace.style == "spans":
            handles.append(_draw_spans(axes, trace, next(colours)))
        elif trace.style == "dots":
            look = {"color": next(colours), "markersize": 3, "alpha": 0.6}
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
