"""Solve concentration inequalities over a grid, for one of n, eps and the deviation.

An inequality says that with n values, an estimate is off by more than the deviation with
probability at most eps. The user gives lists of values for two of the three, which become
the rows and the columns of a grid, and each bound is solved for the third in every cell.
A sweep over other parameters, such as --variance 0.01,0.1, repeats the whole grid.
See "Tails of the sample mean" in docs/theorems/inequalities.md.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from catoni_cli.bounds.inequality import Inequality, eps_from_log
from catoni_cli.errors import InputError
from catoni_cli.model.checks import require_few_records
from catoni_cli.model.choices import DetailField, SweptParameter
from catoni_cli.model.gate import Gate
from catoni_cli.model.supported_ranges import DEFAULT_EPS
from catoni_cli.numerics.arrays import Array, Numbers, floats, padded, quiet, require
from catoni_cli.numerics.spellings import spell_number

Variable: TypeAlias = Literal["n", "eps", "deviation"]

_OVERVIEW_SIZES = (1e2, 1e3, 1e4, 1e5, 1e6)
_OVERVIEW_EPS = (0.1, 0.05, 0.01, 1e-3, 1e-6)
_SMALLEST_FLOAT = 5e-324


@dataclass(frozen=True, kw_only=True)
class GivenValues:
    """The values that the user gave for n, eps and the deviation; None for any left out.

    With neither sizes nor deviations, the answer is an overview at some standard sizes.
    """

    sizes: Array | None = None
    eps: Array | None = None
    deviations: Array | None = None
    of_sum: bool = False  # the deviation is the sum's, not the mean's
    relative_to: float | None = None  # the deviation is a fraction of this true mean
    at_most: float | None = None  # the threshold of a gate: a pass/fail test


class GridAxes(NamedTuple):
    """The layout of a grid: which variables are given, at which values, and which is not."""

    row_variable: Variable  # the variable that changes from row to row
    rows: Array  # its value in each row
    column_variable: Variable  # the variable that changes from column to column
    columns: Array  # its value in each column
    unknown: Variable  # the variable to solve for


class SweepPoint(NamedTuple):
    """One point of a sweep: the bounds to solve, and the value of each swept parameter."""

    bounds: Sequence[Inequality]
    swept: dict[SweptParameter, float]


@dataclass(frozen=True, kw_only=True)
class SolvedGrid:
    """The answers for a whole grid, as flat arrays with one entry for each record.

    There is a record for each sweep point, row, column and bound, nested in that order.
    NaN means that there is no answer.

    Attributes:
        given, axes: the question, and the layout of its grid.
        bounds: the bounds of all the sweep points, one point after another.
        swept_by_bound: for each of `bounds`, the values of the swept parameters.
        bound_index: each record's index in `bounds`.
        n, eps, deviation: each record's two given values, and its answer.
        log_eps: the logarithm of eps, which stays accurate where eps underflows.
        vacuous: whether the record says no more than the assumptions alone do.
        note: why the record has no answer, or None.
        swept: for each swept parameter, its value in each record.
        details: any further fields, such as a certificate's "risk" and "bound".
        bounds_per_cell: the number of bounds at one sweep point.
        approx_answers: the normal approximation's counterpart of `answers`, if wanted.
    """

    given: GivenValues
    axes: GridAxes
    bounds: list[Inequality]
    swept_by_bound: list[dict[SweptParameter, float]]
    bound_index: Array
    n: Array
    eps: Array
    deviation: Array
    log_eps: Array
    vacuous: Array
    note: Array
    swept: dict[SweptParameter, Array]
    details: dict[DetailField, Array] = field(default_factory=dict)
    bounds_per_cell: int
    approx_answers: Array | None = None

    @property
    def answers(self) -> Array:
        """The values of the variable that was solved for; for eps, their logarithms."""
        by_variable = {"n": self.n, "eps": self.log_eps, "deviation": self.deviation}
        return by_variable[self.axes.unknown]

    @property
    def deviation_of_mean(self) -> Array:
        """The deviations as those of the mean, even where they are a sum's or are relative."""
        return floats(self.deviation * _deviation_scale(self.given, self.n))

    @property
    def gated_values(self) -> Array:
        """The values that --at-most tests: a certificate's bound on the risk, or the deviation."""
        return self.details.get("bound", self.deviation)

    @property
    def passes_gate(self) -> Array | None:
        """Whether each record passes --at-most; None if there is no such gate.

        One that does not is undecided, since an upper bound never shows that a value is large.
        """
        threshold = self.given.at_most
        return None if threshold is None else np.asarray(self.gated_values <= threshold)

    def tightest_first(self, keep: int | None = None) -> "SolvedGrid":
        """Sort each cell's records, tightest bound first, and keep the first `keep` of them.

        No bound here depends on data, so choosing the tightest keeps the guarantee.
        """
        answers = self.answers.reshape(-1, self.bounds_per_cell)  # (cells, bounds)
        return self._select(np.argsort(answers, axis=1, kind="stable")[:, :keep])

    def tightest_of_each_method(self) -> "SolvedGrid":
        """Keep one record for each method in each cell of a grid that has not been sorted."""
        answers = self.answers.reshape(-1, self.bounds_per_cell)  # (cells, bounds)
        methods = [bound.method for bound in self.bounds[: self.bounds_per_cell]]
        tightest = []
        for method in dict.fromkeys(methods):
            positions = np.flatnonzero(np.array(methods) == method)
            # Unlike argmin, argsort puts last the NaN of a bound that has no answer.
            order = np.argsort(answers[:, positions], axis=1, kind="stable")
            tightest.append(positions[order[:, 0]])
        return self._select(np.column_stack(tightest))

    def _select(self, order_in_cell: Array) -> "SolvedGrid":
        """Keep the records at these positions in each cell. The shape is (cells, records kept)."""
        cell_offsets = np.arange(0, self.n.size, self.bounds_per_cell)[:, None]
        records = (cell_offsets + order_in_cell).ravel()
        return replace(
            self,
            bound_index=self.bound_index[records],
            n=self.n[records],
            eps=self.eps[records],
            deviation=self.deviation[records],
            log_eps=self.log_eps[records],
            vacuous=self.vacuous[records],
            note=self.note[records],
            swept={name: values[records] for name, values in self.swept.items()},
            details={name: values[records] for name, values in self.details.items()},
            bounds_per_cell=order_in_cell.shape[1],
        )


def axes_of(given: GivenValues, bound: Inequality) -> GridAxes:
    """Lay out the grid from the variables that were given, and fill in any defaults.

    `bound` is used only to fit an overview's sizes to those that it accepts, and to word errors.
    """
    sizes, eps, deviations = given.sizes, given.eps, given.deviations
    if sizes is None and deviations is None:
        sizes = (
            np.ceil(floats(_OVERVIEW_SIZES) / bound.sample_size_step)
            * bound.sample_size_step
        )
        sizes = np.unique(np.minimum(sizes, bound.max_sample_size))
        eps_values = floats(_OVERVIEW_EPS) if eps is None else eps
        return GridAxes("n", sizes, "eps", eps_values, "deviation")
    eps_values = floats([DEFAULT_EPS]) if eps is None else eps
    if deviations is None:
        assert sizes is not None
        return GridAxes("n", sizes, "eps", eps_values, "deviation")
    require(
        given.at_most is None,
        f"--at-most tests the {bound.deviation_name}, so it does not go with -x",
    )
    if sizes is None:
        require(
            not given.of_sum or given.relative_to is not None,
            "--sum cannot solve for n, since a sum's deviation grows with its number of terms; give -n",
        )
        return GridAxes("deviation", deviations, "eps", eps_values, "n")
    if eps is not None:
        raise InputError(
            f"n, eps and the {bound.deviation_name} are all given; leave out the one that you want to know"
        )
    return GridAxes("n", sizes, "deviation", deviations, "eps")


def _deviation_scale(given: GivenValues, n: Array) -> Array:
    """Return the factor that turns the user's deviation, relative or of a sum, into the mean's."""
    if given.relative_to is not None:
        return floats(abs(given.relative_to))
    return floats(1 / n if given.of_sum else 1)


@quiet
def solve_for_unknown(bound: Inequality, axes: GridAxes, given: GivenValues) -> Array:
    """Solve one bound for the unknown, as a (rows, columns) array; for eps, its logarithm."""
    rows = axes.rows[:, None]
    # The scale depends on n only for a sum, and then the rows are sizes.
    scale = _deviation_scale(given, rows)
    if axes.unknown == "deviation":
        answers = bound.deviation(rows, axes.columns)
        if given.of_sum or given.relative_to is not None:
            answers = padded(answers / scale, 0.01)  # the division could round down
    elif axes.unknown == "n":
        answers = bound.sample_size(rows * scale, axes.columns)
    else:
        answers = bound.log_eps(rows, axes.columns * scale)
    return np.broadcast_to(answers, (axes.rows.size, axes.columns.size))


@quiet
def solve_grid(
    sweep: Sequence[SweepPoint], given: GivenValues, *, with_details: bool = True
) -> SolvedGrid:
    """Solve every bound of every sweep point, in every cell of the grid.

    Every point must have as many bounds as the first. `with_details` also collects the
    further fields that a bound reports.
    """
    require(
        given.relative_to != 0, "--relative needs a distribution whose mean is not 0"
    )
    bounds = [bound for point in sweep for bound in point.bounds]
    bounds_per_cell = len(sweep[0].bounds)
    axes = axes_of(given, bounds[0])
    grid_shape = axes.rows.size, axes.columns.size
    cell_count = axes.rows.size * axes.columns.size
    require_few_records(cell_count * len(bounds))

    def as_records(by_bound: Sequence[Array]) -> Array:
        """Flatten a grid of values for each bound, into the order of the records."""
        stacked = np.stack([np.broadcast_to(values, grid_shape) for values in by_bound])
        by_point = stacked.reshape(len(sweep), bounds_per_cell, cell_count)
        return np.moveaxis(by_point, 1, 2).ravel()

    grids = [_solve_bound(bound, axes, given, with_details) for bound in bounds]
    detail_names = dict.fromkeys(name for grid in grids for name in grid.details)
    records_per_point = cell_count * bounds_per_cell
    return SolvedGrid(
        given=given,
        axes=axes,
        bounds=bounds,
        swept_by_bound=[point.swept for point in sweep for _ in point.bounds],
        bound_index=as_records([np.array(index) for index in range(len(bounds))]),
        n=as_records([grid.n for grid in grids]),
        eps=as_records([grid.eps for grid in grids]),
        deviation=as_records([grid.deviation for grid in grids]),
        log_eps=as_records([grid.log_eps for grid in grids]),
        vacuous=as_records([grid.vacuous for grid in grids]),
        note=as_records([grid.note for grid in grids]),
        swept={
            name: np.repeat([point.swept[name] for point in sweep], records_per_point)
            for name in sweep[0].swept
        },
        details={
            name: as_records([grid.details.get(name, floats(np.nan)) for grid in grids])
            for name in detail_names
        },
        bounds_per_cell=bounds_per_cell,
    )


class _GridOfOneBound(NamedTuple):
    """One bound's part of a `SolvedGrid`. Each array broadcasts to (rows, columns)."""

    n: Array
    eps: Array
    log_eps: Array
    deviation: Array
    vacuous: Array
    note: Array
    details: dict[DetailField, Array]


def _solve_bound(
    bound: Inequality, axes: GridAxes, given: GivenValues, with_details: bool
) -> _GridOfOneBound:
    """Solve one bound over the grid, and work out the other fields of its records."""
    answers = solve_for_unknown(bound, axes, given)
    solves_for_eps = axes.unknown == "eps"
    variables: dict[Variable, Array] = {
        axes.row_variable: axes.rows[:, None],
        axes.column_variable: axes.columns,
        axes.unknown: eps_from_log(answers) if solves_for_eps else answers,
    }
    n, eps, deviation = variables["n"], variables["eps"], variables["deviation"]
    scale = _deviation_scale(given, n)
    deviation_of_mean = deviation * scale
    vacuous = eps >= 1 if solves_for_eps else bound.is_vacuous(deviation_of_mean)

    details = {}
    if with_details:
        # A bound needs a valid n and a positive eps, even in a cell that has no answer.
        valid_n, positive_eps = (
            np.nan_to_num(n, nan=1),
            np.maximum(eps, _SMALLEST_FLOAT),
        )
        details = bound.details(valid_n, positive_eps, deviation_of_mean)
    if given.at_most is not None:
        largest_deviation = bound.max_deviation / scale
        _require_gate_can_fail(given.at_most, details.get("risk", 0), largest_deviation)
    for name, values in details.items():
        unanswered = np.isnan(answers) | ((eps >= 1) & (name in ("distance", "gap")))
        details[name] = np.where(unanswered, np.nan, values)

    log_eps = answers if solves_for_eps else np.log(eps)
    notes = _explain_missing_answers(bound, axes, answers)
    return _GridOfOneBound(
        n, eps, log_eps, deviation, np.asarray(vacuous), notes, details
    )


def _require_gate_can_fail(
    at_most: float, risk: Numbers, largest_deviation: Numbers
) -> None:
    """Refuse an --at-most that the assumptions alone satisfy, such as 15 for a loss in [0, 1].

    The gate is on the deviation plus a certificate's empirical `risk`, which is 0 for any other bound.
    """
    # Rounding could put risk + largest_deviation just past the endpoint of the loss's range.
    if np.all(at_most - risk >= largest_deviation):
        highest = min(float(np.max(risk + largest_deviation)), at_most)
        Gate(at_most=at_most).require_can_fail(-np.inf, highest)


def _explain_missing_answers(
    bound: Inequality, axes: GridAxes, answers: Array
) -> Array:
    """Return a note for each cell that has no answer or an eps of 0, and None for the others."""
    needs_note = answers == -np.inf if axes.unknown == "eps" else np.isnan(answers)
    if not needs_note.any():
        return np.array(None)
    if axes.unknown == "eps":
        notes = ["so large a deviation is impossible under the assumptions"]
    elif axes.unknown == "n":
        notes = [bound.no_sample_size_message]
    else:  # each column has its own eps, and so its own note
        sizes = np.broadcast_to(bound.min_sample_size(axes.columns), axes.columns.shape)
        notes = list(map(_small_sample_note, axes.columns, sizes))
    return np.where(needs_note, np.array(notes, dtype=object), np.array(None))


def _small_sample_note(eps: float, smallest_size: float) -> str:
    """Say that n is too small for a bound at this eps, and what size would do, if any."""
    if np.isnan(smallest_size):
        return f"no n gives a bound at eps = {spell_number(eps)} with these settings"
    return (
        f"no bound at eps = {spell_number(eps)} for so small a sample; "
        f"the smallest n that works is {smallest_size:.0f}"
    )


def reference_answers(
    reference: Inequality | None, axes: GridAxes, given: GivenValues
) -> Array:
    """Solve a reference, such as the normal approximation, in each cell of the flattened grid.

    For eps, the answers are logarithms. They are NaN if there is no reference, and at sizes
    beyond the largest that it accepts.
    """
    if reference is None:
        return np.full(axes.rows.size * axes.columns.size, np.nan)
    largest_row = reference.max_sample_size if axes.row_variable == "n" else np.inf
    accepted_axes = axes._replace(rows=np.minimum(axes.rows, largest_row))
    answers = solve_for_unknown(reference, accepted_axes, given)
    return np.where(axes.rows[:, None] > largest_row, np.nan, answers).ravel()
