"""Compute the curves that plot an inequality solved from parameters alone.

A `SolvedGrid` relates the sample size n, the deviation x and the failure probability eps. Two
are given, and form the rows and columns of its table; the third is the result, and goes on
the y axis. The x axis is whichever has the most values: one of the two given variables, or a
swept parameter (one for which the user listed several values).
`parameters.py` adds the title and the notes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.textbook.solving import GridAxes, SolvedGrid, solve_for_unknown
from catoni_cli.bounds.certificate import Certificate
from catoni_cli.bounds.inequality import Inequality, eps_from_log
from catoni_cli.model.supported_ranges import MIN_EPS
from catoni_cli.numerics.arrays import Array, floats, quiet, require, varies
from catoni_cli.numerics.spellings import spell_number
from catoni_cli.report.model import (
    Curve,
    Field,
    Picture,
    Records,
    varying_fields,
)

_MAX_UNTHINNED_CURVES = 4  # so few are legible even where they coincide
_MAX_THINNED_CURVES = 10  # that remain after thinning
_MAX_CURVES = 36  # more curves than this are refused
_OVERLAP_TOLERANCE = 0.05  # curves this close everywhere would be one line on a page
_AXIS_NAMES: dict[Field, str] = {
    "n": "sample size n",
    "eps": "failure probability eps",
    "bound": "bound on the true risk",
    "kl": "KL, in nats",
    "risk": "empirical risk",
    "dim": "dimension",
    "vc": "VC dimension",
}
_X_AXIS_NAMES: dict[Field, str] = _AXIS_NAMES | {"eps": "eps, the failure probability"}


class UntitledPicture(NamedTuple):
    """A plot with no title yet, and the bounds and values of eps that its title must describe."""

    picture: Picture
    bounds: list[Inequality]
    eps: Array


class _Line(NamedTuple):
    """A curve, with the bounds and the values of eps that its points come from."""

    curve: Curve
    bounds: list[Inequality]
    eps: Array


def result_field(solution: SolvedGrid) -> Field:
    """Return the field that holds the answer: the unknown, or a PAC-Bayes bound on the risk."""
    if "bound" in solution.details and solution.axes.unknown == "deviation":
        return "bound"
    return solution.axes.unknown


def plot_solution(
    solution: SolvedGrid,
    records: Records,
    bounds: Sequence[Inequality],
    reference: Inequality | None,
    thinned: bool,
) -> UntitledPicture:
    """Plot the result against the variable or parameter that has the most values.

    Args:
        bounds: The inequalities to draw.
        reference: One more, which is drawn dashed and labelled as no guarantee.
        thinned: Whether the user left the choice of curves open. Then some may be left
        out, and the normal approximation is added, if the solution has it.
    """
    axes = solution.axes
    x_field = _x_axis_field(solution)
    log_x = bool((records[x_field] > 0).all())
    references = []
    if x_field in solution.swept:
        lines = _lines_against_swept(solution, records, x_field)
    else:
        if x_field == axes.row_variable:
            axes = _rows_for_a_curve(axes, bounds[0])
        lines = _lines_against_given(solution, axes, x_field, bounds)
        if reference:
            references += _lines_against_given(solution, axes, x_field, [reference])
        # A normal tail probability falls so fast that it would squash the other curves.
        if thinned and axes.unknown != "eps":
            references += _normal_lines(solution, records, x_field)
    # On linear axes, a chord between far points runs well below the bound.
    if not log_x:
        lines = [
            line._replace(curve=line.curve._replace(style="dots")) for line in lines
        ]
    result = result_field(solution)
    limit = solution.given.at_most
    deviation: dict[Field, str] = {
        "deviation": f"{solution.bounds[0].deviation_name} x"
    }
    y_label = (_AXIS_NAMES | deviation)[result]
    as_log10 = result == "eps" and _has_tiny_probability(lines)
    if as_log10:
        y_label = f"log10 of the {y_label}"
    # A variable with a single value is named once, here. For eps, the title does that.
    fixed = [
        _legend_item(name, records[name][0])
        for name in (axes.row_variable, axes.column_variable)
        if name not in (x_field, "eps") and not varies(records[name])
    ]
    if fixed:
        y_label += f" at {' and '.join(fixed)}"
    log_y = not as_log10 and (log_x or result == "eps")
    if result == "eps":
        lines = [_to_probabilities(line, as_log10) for line in lines]
        references = [_to_probabilities(line, as_log10) for line in references]
    lines, notes = _select_lines(lines, bounds, thinned)
    y_marks = [] if limit is None else [(f"gate: at most {spell_number(limit)}", limit)]
    if (
        result == "deviation"
        and solution.given.of_sum
        and not solution.given.relative_to
    ):
        notes += _vacuous_sum_notes(solution)
    else:
        y_marks += _vacuous_marks(solution, lines, as_log10)
    curves = [line.curve for line in lines]
    for line in references:
        curves.append(
            line.curve._replace(
                style="dashed", label=f"{line.curve.label} (no guarantee)"
            )
        )
    picture = Picture(
        curves,
        (_X_AXIS_NAMES | deviation).get(x_field, x_field),
        y_label,
        log_axes=("xy" if log_y else "x") if log_x else ("y" if log_y else ""),
        y_marks=y_marks,
        omissions=notes,
    )
    drawn_bounds = list(dict.fromkeys(bound for line in lines for bound in line.bounds))
    eps = np.concatenate([line.eps for line in lines] or [solution.eps])
    return UntitledPicture(picture, drawn_bounds or list(bounds), eps)


def _vacuous_height(solution: SolvedGrid, bound: Inequality, as_log10: bool) -> float:
    """Return the plotted height from which a bound says no more than its assumptions do."""
    result = result_field(solution)
    if result == "eps":
        return 0.0 if as_log10 else 1.0
    if result == "n":  # no sample size is vacuous
        return np.inf
    if isinstance(bound, Certificate):
        return float(bound.high)
    return float(bound.max_deviation) / abs(solution.given.relative_to or 1)


def _vacuous_marks(
    solution: SolvedGrid, lines: list[_Line], as_log10: bool
) -> list[tuple[str, float]]:
    """Return a reference line at each vacuous height that a curve reaches."""
    reached = set()
    for line in lines:
        highest = np.nanmax(floats(line.curve.y))
        heights = (_vacuous_height(solution, bound, as_log10) for bound in line.bounds)
        reached |= {height for height in heights if highest >= height}
    return [(f"vacuous from {height:.4g}", height) for height in sorted(reached)]


def _vacuous_sum_notes(solution: SolvedGrid) -> list[str]:
    """Say in words where a sum's deviation is vacuous, since that height grows with n."""
    heights = {
        float(solution.bounds[index].max_deviation)
        for index in np.unique(solution.bound_index[solution.vacuous])
    }
    return [
        f"A deviation of the sum is vacuous if it is at least n times {height:.4g}."
        for height in sorted(heights)
    ]


def _x_axis_field(solution: SolvedGrid) -> Field:
    """Return the given variable or swept parameter that has the most distinct values.

    The variable of the rows wins a tie. It is n, unless n is the unknown.
    """
    axes = solution.axes
    candidates: dict[Field, Array] = {
        axes.row_variable: axes.rows,
        axes.column_variable: axes.columns,
    }
    candidates.update(solution.swept.items())
    return max(candidates, key=lambda name: np.unique(candidates[name]).size)


def _select_lines(
    lines: list[_Line], bounds: Sequence[Inequality], thinned: bool
) -> tuple[list[_Line], list[str]]:
    """Return the lines to draw, and sentences that say what is not drawn."""
    notes = []
    drawable = {bound.method for line in lines for bound in line.bounds}
    absent = dict.fromkeys(
        bound.method for bound in bounds if bound.method not in drawable
    )
    if absent:
        notes.append(f"With nothing to draw here: {', '.join(absent)}.")
    if thinned:
        lines, hidden = _drop_overlapping(lines)
        notes += hidden
    if thinned and len(lines) > _MAX_THINNED_CURVES:
        notes.append(
            f"Only the first {_MAX_THINNED_CURVES} of {len(lines)} curves are drawn."
        )
        lines = lines[:_MAX_THINNED_CURVES]
    require(
        len(lines) <= _MAX_CURVES,
        f"that makes {len(lines)} curves, and a plot holds at most {_MAX_CURVES}; ask for fewer",
    )
    return lines, notes


def _has_tiny_probability(lines: list[_Line]) -> bool:
    """Whether any height, given as log(eps), stands for a positive eps below `MIN_EPS`."""
    logs = np.concatenate([floats(line.curve.y) for line in lines] or [floats([])])
    return bool((np.isfinite(logs) & (logs < np.log(MIN_EPS))).any())


def _to_probabilities(line: _Line, as_log10: bool) -> _Line:
    """Convert a line's heights from log(eps) to eps, or to log10(eps) if eps is too small to plot."""
    logs = floats(line.curve.y)
    heights = logs / np.log(10) if as_log10 else eps_from_log(logs)
    return line._replace(curve=line.curve._replace(y=heights))


def _rows_for_a_curve(axes: GridAxes, bound: Inequality) -> GridAxes:
    """Sort the rows, and surround a single row with neighbouring values so that it makes a curve."""
    rows = np.sort(axes.rows)
    if rows.size == 1 and bound.sample_size_step == 1:
        # Nine points, from a tenth of the given value to ten times it.
        rows = rows[0] * np.geomspace(0.1, 10, 9)
        if axes.row_variable == "n":
            rows = np.unique(np.clip(np.round(rows), 1, bound.max_sample_size))
    return axes._replace(rows=rows)


def _legend_item(key: Field, value: str | float) -> str:
    """Return one item of a legend label, such as "n=100", or a method's name as it is."""
    if isinstance(value, str):
        return value
    return f"{'x' if key == 'deviation' else key}={spell_number(value)}"


@quiet
def _solve_heights(solution: SolvedGrid, bound: Inequality, axes: GridAxes) -> Array:
    """Solve one bound over the grid, giving shape (rows, columns). For eps, this is its logarithm."""
    answers = solve_for_unknown(bound, axes, solution.given)
    if result_field(solution) == "bound":
        return bound.details(axes.rows[:, None], axes.columns, answers)["bound"]
    return answers


def _lines_against_given(
    solution: SolvedGrid, axes: GridAxes, x_field: Field, bounds: Sequence[Inequality]
) -> list[_Line]:
    """Return lines with one of the two given variables on the x axis.

    There is a line for each bound and each value of the other given variable.
    """
    settings = dict(zip(solution.bounds, solution.swept_by_bound, strict=True))
    methods = {bound.method for bound in (*bounds, *solution.bounds)}
    along_rows = x_field == axes.row_variable
    other_field = axes.column_variable if along_rows else axes.row_variable
    other_varies = varies(axes.columns if along_rows else axes.rows)
    lines = []
    for bound in bounds:
        rows = axes.rows
        if axes.row_variable == "n":
            rows = rows[rows <= bound.max_sample_size]
        if not rows.size:
            continue
        name = [bound.method] if len(methods) > 1 else []
        name += [
            _legend_item(key, value) for key, value in settings.get(bound, {}).items()
        ]
        heights = _solve_heights(solution, bound, axes._replace(rows=rows))
        if along_rows:
            x, other_values, heights = rows, axes.columns, heights.T
        else:
            x, other_values = axes.columns, rows
        order = np.argsort(x)
        for value, y in zip(other_values.tolist(), heights, strict=True):
            label = [*name, _legend_item(other_field, value)] if other_varies else name
            curve = Curve(" ".join(label) or bound.method, x[order], y[order])
            eps = floats([value]) if along_rows else axes.columns
            if np.isfinite(y).any():
                lines.append(_Line(curve, [bound], eps))
    return lines


def _normal_lines(
    solution: SolvedGrid, records: Records, x_field: Field
) -> list[_Line]:
    """Return the normal approximation in the table as a line, if it makes exactly one."""
    if solution.approx_answers is None:
        return []
    x = records[x_field][:: solution.bounds_per_cell]
    y = solution.approx_answers[:: solution.bounds_per_cell]
    # A repeated x means that another flag has several values too.
    if x.size < 2 or np.unique(x).size < x.size:
        return []
    order = np.argsort(x)
    return [_Line(Curve("normal", x[order], y[order]), [], floats([]))]


def _lines_against_swept(
    solution: SolvedGrid, records: Records, swept: Field
) -> list[_Line]:
    """Return lines with a swept parameter on the x axis, one for each value of the other fields."""
    axes = solution.axes
    keys: list[Field] = ["method"] if solution.bounds_per_cell > 1 else []
    keys += [name for name in solution.swept if name != swept]
    keys += varying_fields(records, [axes.row_variable, axes.column_variable])
    key_values = zip(*(records[key].tolist() for key in keys), strict=True)
    labels = [" ".join(map(_legend_item, keys, values)) for values in key_values]
    if not keys:  # there is one line, which may take its best method at each point
        labels = [", ".join(dict.fromkeys(records["method"]))] * solution.n.size
    order = np.argsort(records[swept], kind="stable")
    result = result_field(solution)
    lines = []
    heights = records["log_eps" if result == "eps" else result]
    indices_by_label: dict[str, list[int]] = {name: [] for name in labels}
    for index in order.tolist():
        indices_by_label[labels[index]].append(index)
    for name, indices in indices_by_label.items():
        if np.isfinite(heights[indices]).any():
            bounds = [
                solution.bounds[bound_index]
                for bound_index in np.unique(solution.bound_index[indices])
            ]
            curve = Curve(name, records[swept][indices], heights[indices])
            lines.append(_Line(curve, bounds, solution.eps[indices]))
    return lines


@quiet
def _curves_overlap(curve: Curve, other: Curve) -> bool:
    """Whether two curves have the same x values, and heights within the tolerance of each other."""
    if not np.array_equal(curve.x, other.x):
        return False
    return np.allclose(
        floats(curve.y), floats(other.y), _OVERLAP_TOLERANCE, 0, equal_nan=True
    )


def _drop_overlapping(lines: list[_Line]) -> tuple[list[_Line], list[str]]:
    """In a crowded plot, keep only the lowest of curves that coincide, and name the others.

    The lines are returned from high to low, as the legend lists them. If there are still
    too many, they stay from low to high, so that the caller's cut keeps the tightest
    bounds.
    """
    kept: list[_Line] = []
    hidden = []
    is_crowded = len(lines) > _MAX_UNTHINNED_CURVES
    for line in sorted(lines, key=lambda line: np.nanmedian(floats(line.curve.y))):
        twins = [
            kept_line.curve.label
            for kept_line in kept
            if _curves_overlap(line.curve, kept_line.curve)
        ]
        if twins and is_crowded:
            hidden.append(
                f"{line.curve.label} (within {_OVERLAP_TOLERANCE:.0%} of {twins[0]})"
            )
        else:
            kept.append(line)
    if len(kept) <= _MAX_THINNED_CURVES:
        kept.reverse()
    if len(hidden) > _MAX_THINNED_CURVES:
        hidden = [
            f"{len(hidden)} curves, each within {_OVERLAP_TOLERANCE:.0%} of a lower one"
        ]
    return kept, [f"Not drawn: {', '.join(hidden)}."] if hidden else []
