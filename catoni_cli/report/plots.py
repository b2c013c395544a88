"""Draw a picture in the terminal or in a file."""

import shutil
import warnings
from typing import IO, Any

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.report.model import Curve, Picture
from catoni_cli.report.text import printable

_MARKERS = "o+x*#@%=&$"
_MOST_DOTS = 5000
_LOOKS: dict[str, dict[str, Any]] = {
    "line": {},
    "dashed": {"linestyle": "--", "color": "black"},
    "dots": {"linestyle": "", "marker": ".", "alpha": 0.5},
    "far": {"linestyle": "", "marker": "x", "color": "red"},
    "marks": {"linestyle": "", "marker": "D", "color": "black"},
    "spans": {"linewidth": 3},
}


def _drawable(picture: Picture) -> list[tuple[Curve, Any, Any]]:
    drawn = []
    for curve in picture.curves:
        x, y = np.asarray(curve.x, dtype=float), np.asarray(curve.y, dtype=float)
        keep = (
            (np.abs(x) < 1e150)
            & (np.abs(y) < 1e150)
            & (((x > 0) & (y > 0)) | (not picture.log_axes))
        )
        if keep.any():
            every = 1 + keep.sum() // _MOST_DOTS if curve.style == "dots" else 1
            drawn.append(
                (
                    curve._replace(label=printable(curve.label)),
                    x[keep][::every],
                    y[keep][::every],
                )
            )
    if not drawn:
        raise InputError(
            "there is no finite value to plot; run without the plot to see why"
        )
    return drawn


@np.errstate(all="ignore")
def in_terminal(picture: Picture, *, colour: bool) -> str:
    """ASCII only, with a marker per curve, so that it reads the same in a log."""
    from uniplot import plot_to_string

    drawn = _drawable(picture)[::-1] if picture.log_axes else _drawable(picture)
    width = max(min(shutil.get_terminal_size().columns, 100) - 18, 20)
    xs, ys, markers = [], [], []
    for index, (curve, x, y) in enumerate(drawn):
        if curve.style == "spans":
            x, y = (
                np.linspace(x[::2], x[1::2], width).ravel(),
                np.linspace(y[::2], y[1::2], width).ravel(),
            )
        elif curve.style in ("line", "dashed") and x.size > 1:
            along, spacing = np.linspace(0, x.size - 1, width), np.arange(x.size)
            scale, unscale = (
                (np.log, np.exp) if picture.log_axes else (np.asarray, np.asarray)
            )
            x, y = (
                unscale(np.interp(along, spacing, scale(values))) for values in (x, y)
            )
        plain = {"spans": "-", "dashed": ".", "far": "!"}.get(curve.style)
        markers.append(
            plain if plain and plain not in markers else _MARKERS[index % len(_MARKERS)]
        )
        xs.append(x)
        ys.append(y)
    options: dict[str, Any] = {"height": 17, "x_gridlines": [], "y_gridlines": []}
    if picture.rows:
        count = len(picture.rows)
        ys = [count + 1 - y for y in ys]
        options |= {
            "height": min(count, 60),
            "y_min": 0.5,
            "y_max": count + 0.5,
            "y_labels": False,
        }
    text = plot_to_string(
        xs=xs,
        ys=ys,
        width=width,
        x_as_log=picture.log_axes,
        y_as_log=picture.log_axes,
        character_set="ascii",
        force_ascii_characters=markers,
        color=colour,
        rounded_corners=False,
        **options,
    )
    lines = text.translate(
        str.maketrans("┌┐└┘─│‾▁⋅⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "++++-|-_*-0123456789")
    ).splitlines()
    if picture.rows and len(picture.rows) <= 60:
        for index, name in enumerate(picture.rows, 1):
            lines[index] += f" {printable(name)}"
    entries = [
        f"{marker} {curve.label}"
        for marker, (curve, _, _) in zip(markers, drawn, strict=True)
    ]
    legend = [
        "   ".join(entries[start : start + 4]) for start in range(0, len(entries), 4)
    ]
    title = (
        picture.x_label
        if picture.rows
        else f"{picture.y_label} against {picture.x_label}"
    )
    return "\n".join(
        [printable(title) + " (log axes)" * picture.log_axes, *lines, *legend, ""]
    )


def to_file(picture: Picture, title: str, stream: IO[bytes], kind: str) -> None:
    try:
        from matplotlib import rc_context
        from matplotlib.figure import Figure
    except ImportError:
        raise InputError(
            "--plot-file needs Matplotlib; install catoni with its plot extra, or use --plot"
        ) from None

    with (
        rc_context(
            {
                "text.parse_math": False,
                "svg.hashsalt": "catoni",
                "axes.formatter.useoffset": False,
            }
        ),
        warnings.catch_warnings(action="ignore"),
    ):
        figure = Figure(
            figsize=(7.5, min(max(4.5, 0.25 * len(picture.rows)), 16)),
            layout="constrained",
        )
        axes = figure.subplots()
        handles, labels = [], []
        for curve, x, y in _drawable(picture):
            if curve.style == "spans":
                x, y = (
                    np.column_stack(
                        [v[::2], v[1::2], np.full(v.size // 2, np.nan)]
                    ).ravel()
                    for v in (x, y)
                )
            handles += axes.plot(x, y, **_LOOKS[curve.style])
            labels.append(curve.label)
        if picture.log_axes:
            axes.set(xscale="log", yscale="log")
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_formatter(lambda value, _: f"{value:g}")
                axis.set_minor_formatter(lambda value, _: "")
        if picture.rows:
            axes.set_ylim(len(picture.rows) + 0.5, 0.5)
            if len(picture.rows) <= 60:
                axes.set_yticks(
                    range(1, len(picture.rows) + 1),
                    [printable(name)[:40] for name in picture.rows],
                )
        axes.set(xlabel=printable(picture.x_label), ylabel=printable(picture.y_label))
        axes.set_title(title, fontsize=9, loc="left")
        axes.grid(alpha=0.3)
        figure.legend(
            handles,
            labels,
            loc="outside lower center",
            ncols=min(len(labels), 4),
            frameon=False,
        )
        figure.savefig(
            stream,
            format=kind,
            dpi=130,
            metadata={"Date": None} if kind == "svg" else None,
        )
