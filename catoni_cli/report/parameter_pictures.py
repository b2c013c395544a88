"""The curves of a solved question about parameters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.textbook.solving import Axes, Solution, unknown_of
from catoni_cli.bounds.inequality import Inequality, eps_from_log
from catoni_cli.model.limits import MIN_EPS
from catoni_cli.numerics.arrays import Array, floats, quiet, require, texts
from catoni_cli.numerics.typed import spelled
from catoni_cli.report.model import Curve, Field, Picture, Records, varies

_MOST_CURVES, _MOST_ASKED = 10, 36
_ALIKE = 0.05  # curves this close everywhere would be one line on a page
_AXIS_NAMES: dict[Field, str] = {
    "n": "sample size n",
    "deviation": "deviation x",
    "eps": "failure probability eps",
    "bound": "bound on the true risk",
    "kl": "KL, in nats",
    "risk": "empirical risk",
    "dim": "dimension",
}


class Drawn(NamedTuple):
    """A picture with no title yet, and what its title and notes must speak of."""

    picture: Picture
    bounds: list[Inequality]
    eps: Array


class _Line(NamedTuple):
    curve: Curve
    bounds: list[Inequality]
    eps: Array


def result_field(solution: Solution) -> Field:
    if "bound" in solution.details and solution.axes.unknown == "deviation":
        return "bound"
    return solution.axes.unknown


def drawn(
    solution: Solution,
    records: Records,
    bounds: Sequence[Inequality],
    reference: Inequality | None,
    thinned: bool,
) -> Drawn:
    """The answer against a swept parameter if it is longer than the rows, or else against them.

    Every curve is drawn, unless they are `thinned` because nobody named them.
    """
    axes, notes = solution.axes, list[str]()
    along: Field
    cells = axes.rows.size * axes.columns.size
    settings = solution.n.size // (cells * solution.bounds_a_cell)
    if settings > axes.rows.size:
        along = max(solution.swept, key=lambda name: np.unique(records[name]).size)
        lines, references = _against_swept(solution, records, along), []
        log = bool((records[along] > 0).all())
        # On linear axes, a chord between far points runs well below the bound.
        if not log:
            lines = [
                one._replace(curve=one.curve._replace(style="dots")) for one in lines
            ]
    else:
        along, log, axes = axes.down, True, _with_trend(axes, bounds[0])
        lines = _against_rows(solution, axes, bounds)
        references = _against_rows(solution, axes, [reference]) if reference else []
    result, limit = result_field(solution), solution.given.at_most
    y_label, powers = _AXIS_NAMES[result], False
    if result == "eps":
        logs = np.concatenate([floats(one.curve.y) for one in lines] or [floats([])])
        powers = bool((np.isfinite(logs) & (logs < np.log(MIN_EPS))).any())
        y_label = f"log10 of the {y_label}" if powers else y_label
        lines, references = (
            [_as_chances(one, powers) for one in own] for own in (lines, references)
        )
    used = {bound.method for line in lines for bound in line.bounds}
    if absent := dict.fromkeys(one.method for one in bounds if one.method not in used):
        notes.append(f"With nothing to draw here: {', '.join(absent)}.")
    if thinned:
        lines, hidden = _without_look_alikes(lines)
        notes += hidden
    if thinned and len(lines) > _MOST_CURVES:
        notes.append(f"Only the first {_MOST_CURVES} of {len(lines)} curves are drawn.")
        lines = lines[:_MOST_CURVES]
    require(
        len(lines) <= _MOST_ASKED,
        f"that makes {len(lines)} curves, and a picture holds {_MOST_ASKED}; ask for fewer",
    )
    curves = [line.curve for line in lines]
    for line in references:
        curves.append(
            line.curve._replace(
                style="dashed", label=f"{line.curve.label} (no guarantee)"
            )
        )
    picture = Picture(
        curves,
        _AXIS_NAMES.get(along, along),
        y_label,
        log_axes="" if not log else "x" if powers else "xy",
        y_marks=[] if limit is None else [(f"gate: at most {spelled(limit)}", limit)],
        left_out=notes,
    )
    shown = list(dict.fromkeys(bound for line in lines for bound in line.bounds))
    eps = np.concatenate([line.eps for line in lines] or [solution.eps])
    return Drawn(picture, shown or list(bounds), eps)


def _as_chances(line: _Line, powers: bool) -> _Line:
    """From their logarithms; as powers of ten if some are too small for a float."""
    logs = floats(line.curve.y)
    heights = logs / np.log(10) if powers else eps_from_log(logs)
    return line._replace(curve=line.curve._replace(y=heights))


def _with_trend(axes: Axes, bound: Inequality) -> Axes:
    """A single row is no curve, so it gets neighbours."""
    rows = np.sort(axes.rows)
    if rows.size == 1 and bound.size_step == 1:
        rows = rows[0] * np.geomspace(0.1, 10, 9)
        if axes.down == "n":
            rows = np.unique(np.clip(np.round(rows), 1, bound.largest_size))
    return axes._replace(rows=rows)


def _setting(key: Field, value: str | float) -> str:
    if isinstance(value, str):
        return value
    return f"{'x' if key == 'deviation' else key}={spelled(value)}"


@quiet
def _heights(solution: Solution, bound: Inequality, axes: Axes) -> Array:
    answers = unknown_of(bound, axes, solution.given)
    if result_field(solution) == "bound":
        return bound.details(axes.rows[:, None], axes.columns, answers)["bound"]
    return answers


def _against_rows(
    solution: Solution, axes: Axes, bounds: Sequence[Inequality]
) -> list[_Line]:
    settings = dict(zip(solution.bounds, solution.swept_at, strict=True))
    methods = {bound.method for bound in (*bounds, *solution.bounds)}
    lines = []
    for bound in bounds:
        rows = axes.rows
        if axes.down == "n":
            rows = rows[rows <= bound.largest_size]
        if not rows.size:
            continue
        name = [bound.method] if len(methods) > 1 else []
        name += [_setting(key, value) for key, value in settings.get(bound, {}).items()]
        heights = _heights(solution, bound, axes._replace(rows=rows))
        for value, own in zip(axes.columns.tolist(), heights.T, strict=True):
            # The title gives a single eps, as a confidence.
            named = axes.columns.size > 1 or axes.across != "eps"
            label = [*name, _setting(axes.across, value)] if named else name
            curve = Curve(" ".join(label) or bound.method, rows, own)
            if np.isfinite(own).any():
                lines.append(_Line(curve, [bound], floats([value])))
    return lines


def _against_swept(solution: Solution, records: Records, swept: Field) -> list[_Line]:
    axes = solution.axes
    keys: list[Field] = ["method"] if solution.bounds_a_cell > 1 else []
    keys += [name for name in solution.swept if name != swept]
    # What no axis and no title gives must be in the legend, even if it is constant.
    keys.append(axes.down)
    if axes.across != "eps" or varies(records["eps"]):
        keys.append(axes.across)
    parts = zip(*(records[key].tolist() for key in keys), strict=True)
    names = texts([" ".join(map(_setting, keys, own)) for own in parts])
    order = np.argsort(records[swept], kind="stable")
    result, lines = result_field(solution), []
    heights = records["log_eps" if result == "eps" else result]
    places: dict[str, list[int]] = {name: [] for name in names}
    for place in order.tolist():
        places[names[place]].append(place)
    for name, own in places.items():
        if np.isfinite(heights[own]).any():
            bounds = [solution.bounds[at] for at in np.unique(solution.bound[own])]
            curve = Curve(name, records[swept][own], heights[own])
            lines.append(_Line(curve, bounds, solution.eps[own]))
    return lines


@quiet
def _alike(one: Curve, other: Curve) -> bool:
    if not np.array_equal(one.x, other.x):
        return False
    return np.allclose(floats(one.y), floats(other.y), _ALIKE, 0, equal_nan=True)


def _without_look_alikes(lines: list[_Line]) -> tuple[list[_Line], list[str]]:
    """Of curves that would hide each other, the lowest. The legend runs from high to low."""
    kept: list[_Line] = []
    hidden = []
    for line in sorted(lines, key=lambda line: np.nanmedian(floats(line.curve.y))):
        twins = [one.curve.label for one in kept if _alike(line.curve, one.curve)]
        if twins:
            hidden.append(f"{line.curve.label} (within {_ALIKE:.0%} of {twins[0]})")
        else:
            kept.append(line)
    if len(kept) <= _MOST_CURVES:
        kept.reverse()
    if len(hidden) > _MOST_CURVES:
        hidden = [f"{len(hidden)} curves, each within {_ALIKE:.0%} of a lower one"]
    return kept, [f"Not drawn: {', '.join(hidden)}."] if hidden else []
