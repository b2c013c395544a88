"""Given two of n, eps and the deviation, the third: for each bound, over a grid."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from catoni_cli.bounds.inequality import Inequality, eps_from_log
from catoni_cli.errors import InputError
from catoni_cli.model.checks import require_few_records
from catoni_cli.model.choices import Detail, Swept
from catoni_cli.model.gate import Gate
from catoni_cli.model.limits import DEFAULT_EPS
from catoni_cli.numerics.arrays import Array, Numbers, floats, padded, quiet, require
from catoni_cli.numerics.typed import spelled

Variable: TypeAlias = Literal["n", "eps", "deviation"]

_OVERVIEW_SIZES = (1e2, 1e3, 1e4, 1e5, 1e6)
_OVERVIEW_EPS = (0.1, 0.05, 0.01, 1e-3, 1e-6)


@dataclass(frozen=True, kw_only=True)
class Given:
    """With neither sizes nor deviations, the answer is an overview."""

    sizes: Array | None = None
    eps: Array | None = None
    deviations: Array | None = None
    of_sum: bool = False  # the deviation is the sum's, not the mean's
    relative_to: float | None = None  # it is a share of this mean
    at_most: float | None = None  # a gate on the deviation, or on a certificate's bound


class Axes(NamedTuple):
    """What runs down a table, what runs across it, and the unknown."""

    down: Variable
    rows: Array
    across: Variable
    columns: Array
    unknown: Variable


class Setting(NamedTuple):
    """The bounds at one value of each swept parameter."""

    bounds: Sequence[Inequality]
    swept: dict[Swept, float]


@dataclass(frozen=True, kw_only=True)
class Solution:
    """A record for each setting, row, column and bound, in that order. NaN is no answer."""

    given: Given
    axes: Axes
    bounds: list[Inequality]
    swept_at: list[dict[Swept, float]]  # for each of `bounds`
    bound: Array  # each record's place in `bounds`
    n: Array
    eps: Array
    deviation: Array
    log_eps: Array
    vacuous: Array
    note: Array
    swept: dict[Swept, Array]
    details: dict[Detail, Array] = field(default_factory=dict)
    bounds_a_cell: int
    approx_answers: Array | None = None  # the normal approximation's, as in `answers`

    @property
    def answers(self) -> Array:
        """For eps, its logarithm."""
        return {"n": self.n, "eps": self.log_eps, "deviation": self.deviation}[
            self.axes.unknown
        ]

    @property
    def of_mean(self) -> Array:
        return floats(self.deviation * unit_of(self.given, self.n))

    @property
    def gated(self) -> Array:
        """An upper bound can show that a quantity is small, and never that it is large."""
        return self.details.get("bound", self.deviation)

    @property
    def shown(self) -> Array | None:
        limit = self.given.at_most
        return None if limit is None else np.asarray(self.gated <= limit)

    def ranked(self, keep: int | None = None) -> "Solution":
        """Each cell's bounds, tightest first. None sees data, so the tightest is a bound too."""
        answers = self.answers.reshape(-1, self.bounds_a_cell)
        order = np.argsort(answers, axis=1, kind="stable")[:, :keep]
        starts = np.arange(0, answers.size, self.bounds_a_cell)[:, None]
        records = (starts + order).ravel()
        return replace(
            self,
            bound=self.bound[records],
            n=self.n[records],
            eps=self.eps[records],
            deviation=self.deviation[records],
            log_eps=self.log_eps[records],
            vacuous=self.vacuous[records],
            note=self.note[records],
            swept={name: values[records] for name, values in self.swept.items()},
            details={name: values[records] for name, values in self.details.items()},
            bounds_a_cell=order.shape[1],
        )


def axes_of(given: Given, bound: Inequality) -> Axes:
    sizes, eps, deviations = given.sizes, given.eps, given.deviations
    if sizes is None and deviations is None:
        sizes = np.ceil(floats(_OVERVIEW_SIZES) / bound.size_step) * bound.size_step
        sizes = np.unique(np.minimum(sizes, bound.largest_size))
        levels = floats(_OVERVIEW_EPS) if eps is None else eps
        return Axes("n", sizes, "eps", levels, "deviation")
    levels = floats([DEFAULT_EPS]) if eps is None else eps
    if deviations is None:
        assert sizes is not None
        return Axes("n", sizes, "eps", levels, "deviation")
    require(
        given.at_most is None,
        "--at-most gates the deviation, so it does not go with -x",
    )
    if sizes is None:
        require(
            not given.of_sum or given.relative_to is not None,
            "--sum cannot solve for n, since a sum strays further the more terms it has; give -n",
        )
        return Axes("deviation", deviations, "eps", levels, "n")
    if eps is not None:
        raise InputError(
            "n, eps and the deviation are all given; leave out the one that you want to know"
        )
    return Axes("n", sizes, "deviation", deviations, "eps")


def unit_of(given: Given, n: Array) -> Array:
    """The mean's deviation that counts as 1."""
    if given.relative_to is not None:
        return floats(abs(given.relative_to))
    return floats(1 / n if given.of_sum else 1)


@quiet
def unknown_of(bound: Inequality, axes: Axes, given: Given) -> Array:
    """The answers, a row for each of the axes' rows. For eps, its logarithm."""
    rows, unit = axes.rows[:, None], unit_of(given, axes.rows[:, None])
    rescaled = given.of_sum or given.relative_to is not None
    if axes.unknown == "deviation":
        answers = bound.deviation(rows, axes.columns)
        answers = padded(answers / unit, 0.01) if rescaled else answers
    elif axes.unknown == "n":
        answers = bound.sample_size(rows * unit, axes.columns)
    else:
        answers = bound.log_eps(rows, axes.columns * unit)
    return np.broadcast_to(answers, (axes.rows.size, axes.columns.size))


@quiet
def solved(
    settings: Sequence[Setting], given: Given, *, with_details: bool = True
) -> Solution:
    """Every setting must have as many bounds as the first."""
    require(given.relative_to != 0, "--relative needs a law whose mean is not 0")
    bounds = [bound for setting in settings for bound in setting.bounds]
    axes, per_cell = axes_of(given, bounds[0]), len(settings[0].bounds)
    cells = axes.rows.size * axes.columns.size
    require_few_records(cells * len(bounds))
    shape = (len(settings), axes.rows.size, axes.columns.size, per_cell)

    def records(by_bound: Sequence[Array]) -> Array:
        whole = np.stack([np.broadcast_to(one, shape[1:3]) for one in by_bound])
        return np.moveaxis(whole.reshape(len(settings), per_cell, cells), 1, 2).ravel()

    parts = [_cells(bound, axes, given, with_details) for bound in bounds]
    details = dict.fromkeys(name for part in parts for name in part.details)
    return Solution(
        given=given,
        axes=axes,
        bounds=bounds,
        swept_at=[setting.swept for setting in settings for _ in setting.bounds],
        bound=records(list(map(np.array, range(len(bounds))))),
        n=records([part.n for part in parts]),
        eps=records([part.eps for part in parts]),
        deviation=records([part.deviation for part in parts]),
        log_eps=records([part.log_eps for part in parts]),
        vacuous=records([part.vacuous for part in parts]),
        note=records([part.note for part in parts]),
        swept={
            name: np.repeat([one.swept[name] for one in settings], cells * per_cell)
            for name in settings[0].swept
        },
        details={
            name: records([part.details.get(name, floats(np.nan)) for part in parts])
            for name in details
        },
        bounds_a_cell=per_cell,
    )


class _Cells(NamedTuple):
    n: Array
    eps: Array
    log_eps: Array
    deviation: Array
    vacuous: Array
    note: Array
    details: dict[Detail, Array]


def _cells(bound: Inequality, axes: Axes, given: Given, with_details: bool) -> _Cells:
    answers = unknown_of(bound, axes, given)
    known: dict[Variable, Array] = {
        axes.down: axes.rows[:, None],
        axes.across: axes.columns,
    }
    known[axes.unknown] = eps_from_log(answers) if axes.unknown == "eps" else answers
    n, eps, x = known["n"], known["eps"], known["deviation"]
    of_mean = x * unit_of(given, n)
    vacuous = eps >= 1 if axes.unknown == "eps" else bound.vacuous(of_mean)
    details = {}
    if with_details:
        details = bound.details(
            np.nan_to_num(n, nan=1), np.maximum(eps, 5e-324), of_mean
        )
    if given.at_most is not None:
        largest_deviation = bound.reach / unit_of(given, n)
        _require_gate_can_fail(given.at_most, details.get("risk", 0), largest_deviation)
    for name, values in details.items():
        unanswered = np.isnan(answers) | ((eps >= 1) & (name == "distance"))
        details[name] = np.where(unanswered, np.nan, values)
    log_eps = answers if axes.unknown == "eps" else np.log(eps)
    notes = _notes(bound, axes, answers)
    return _Cells(n, eps, log_eps, x, np.asarray(vacuous), notes, details)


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


def _notes(bound: Inequality, axes: Axes, answers: Array) -> Array:
    unanswered = answers == -np.inf if axes.unknown == "eps" else np.isnan(answers)
    if not unanswered.any():
        return np.array(None)
    if axes.unknown == "eps":
        notes = ["so large a deviation is impossible under the assumptions"]
    elif axes.unknown == "n":
        notes = [bound.unreached]
    else:
        sizes = np.broadcast_to(bound.smallest_size(axes.columns), axes.columns.shape)
        notes = list(map(_too_few, axes.columns, sizes))
    return np.where(unanswered, np.array(notes, dtype=object), np.array(None))


def _too_few(eps: float, size: float) -> str:
    if np.isnan(size):
        return f"no n gives a bound at eps = {spelled(eps)} with these settings"
    return (
        f"no bound at eps = {spelled(eps)} for so small a sample; "
        f"the smallest n that works is {size:.0f}"
    )


def reference(yardstick: Inequality | None, axes: Axes, given: Given) -> Array:
    """A yardstick's own answer in each cell; NaN where it has none. For eps, its logarithm."""
    if yardstick is None:
        return np.full(axes.rows.size * axes.columns.size, np.nan)
    largest = yardstick.largest_size if axes.down == "n" else np.inf
    values = unknown_of(
        yardstick, axes._replace(rows=np.minimum(axes.rows, largest)), given
    )
    return np.where(axes.rows[:, None] > largest, np.nan, values).ravel()
