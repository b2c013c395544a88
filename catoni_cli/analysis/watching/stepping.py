"""From the state before some rows to the state after, and to the ends at any row between."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

import numpy as np

from catoni_cli.analysis.rows.transform import Values
from catoni_cli.analysis.watching.arms import (
    NO_ARRIVALS,
    NO_ROWS,
    Arm,
    Cells,
    Path,
    Sums,
    cells_of,
)
from catoni_cli.analysis.watching.looks import Key, Looks
from catoni_cli.analysis.watching.pairing import Arrivals, Queue, lengthened, paired
from catoni_cli.analysis.watching.roster import Roster
from catoni_cli.intervals.batches import places_of_each
from catoni_cli.intervals.streams.advancing import (
    Course,
    Feed,
    RunningEnds,
    Stream,
    advance,
)
from catoni_cli.intervals.streams.rejection import VarianceEvidence
from catoni_cli.intervals.streams.rules import Rules
from catoni_cli.numerics.arrays import Array, floats, quiet

_AFTER_ALL = np.array([np.iinfo(int).max])  # as a row


class Comparison(NamedTuple):
    stream: Stream  # of differences
    waiting: tuple[Queue, Queue]


_Series = TypeVar("_Series", Arm, Comparison)


@dataclass(frozen=True)
class State:
    """It is replaced whole, so an interrupt never leaves it half changed."""

    arms: Mapping[Key, Arm] = field(default_factory=dict)
    comparisons: Mapping[Key, Comparison] = field(default_factory=dict)
    rows: int = 0


@dataclass(frozen=True, kw_only=True)
class Scheme:
    """How every arm, and every comparison, is followed."""

    of_arms: Rules
    of_comparisons: Rules | None
    fills: bool
    evidence: VarianceEvidence | None

    @property
    def reported(self) -> Rules:
        return self.of_comparisons or self.of_arms

    def for_skimming(self) -> "Scheme":
        """No threshold is tested between looks, which is much quicker."""
        compared = self.of_comparisons
        return replace(
            self,
            of_arms=replace(self.of_arms, thresholds=()),
            of_comparisons=compared and replace(compared, thresholds=()),
        )


class Step:
    """`places` has the group of each row of `values`.

    The ends are known at the last row, and where an arm's size is a multiple of `every`.
    """

    def __init__(
        self,
        scheme: Scheme,
        roster: Roster,
        before: State,
        values: list[Values],
        places: Array,
        every: int,
    ) -> None:
        self._scheme, self._roster, self._before = scheme, roster, before
        self._arms, self._comparisons = dict(before.arms), dict(before.comparisons)
        self._cells: dict[Key, Cells] = {}
        self._comparison_paths: dict[Key, Path] = {}
        for rows in places_of_each(places):
            for column, cells in enumerate(values):
                self._count((int(places[rows[0]]), column), cells, rows)
        arrivals = {key: cells.arrivals for key, cells in self._cells.items()}
        self._arm_paths = self._advance(scheme.of_arms, self._arms, arrivals, every)
        if rules := scheme.of_comparisons:
            self._comparison_paths = self._advance(
                rules, self._comparisons, self._differences(rules), every
            )
        self.after = State(self._arms, self._comparisons, before.rows + places.size)

    @property
    def comparing(self) -> bool:
        return self._scheme.of_comparisons is not None

    @property
    def moved(self) -> list[Key]:
        """The series that get records, and that these rows may have changed."""
        return list(self._comparison_paths if self.comparing else self._arm_paths)

    @staticmethod
    def still(scheme: Scheme, roster: Roster, state: State) -> "Step":
        """Over no rows."""
        return Step(scheme, roster, state, [], NO_ROWS, 1)

    def undone(self) -> "Step":
        return Step.still(self._scheme, self._roster, self._before)

    def now(self) -> Looks | None:
        """Every series after the last row, in the order of their first rows."""
        series = self._comparisons if self.comparing else self._arms
        return self.looks(dict.fromkeys(series, _AFTER_ALL)) if series else None

    def renew(self) -> None:
        """Look at every series now, whether or not that is due."""
        scheme, arms, comparisons = self._scheme, self._arms, self._comparisons
        self._arm_paths = self._advance(
            scheme.of_arms, arms, dict.fromkeys(arms, NO_ARRIVALS), None
        )
        self._comparison_paths = self._advance(
            scheme.reported, comparisons, dict.fromkeys(comparisons, NO_ARRIVALS), None
        )

    def _count(self, key: Key, values: Values, rows: Array) -> None:
        scheme = self._scheme
        arm = self._arms.get(key) or Arm(self._fresh(scheme.of_arms, key))
        self._cells[key] = cells = cells_of(arm, values, rows, fills=scheme.fills)
        evidence, backlog = arm.evidence, arm.backlog
        if scheme.evidence:
            evidence = scheme.evidence.extended(evidence, cells.seen)
        if self._roster.is_baseline(key[0]):
            backlog = lengthened(backlog, cells.arrivals)
        sums = cells.sums[:, -1].copy()
        self._arms[key] = Arm(arm.stream, sums, cells.first, evidence, backlog)

    def _fresh(self, rules: Rules, key: Key) -> Stream:
        return Stream.fresh(rules, self._roster.level(key[0]))

    def _baseline(self, key: Key) -> Key:
        return self._roster.baseline(key[0]), key[1]

    def _arrivals(self, key: Key) -> Arrivals:
        return self._cells[key].arrivals if key in self._cells else NO_ARRIVALS

    def _differences(self, rules: Rules) -> dict[Key, Arrivals]:
        found = {}
        for key in self._arms:
            if self._roster.is_baseline(key[0]):
                continue
            baseline = self._baseline(key)
            if key not in self._comparisons:
                earlier = self._before.arms.get(baseline)
                waiting = Queue(), earlier.backlog if earlier else Queue()
                self._comparisons[key] = Comparison(self._fresh(rules, key), waiting)
            if key in self._cells or baseline in self._cells:
                stream, queues = self._comparisons[key]
                queues, found[key] = paired(
                    queues, stream.n, self._arrivals(key), self._arrivals(baseline)
                )
                self._comparisons[key] = Comparison(stream, queues)
        return found

    def _advance(
        self,
        rules: Rules,
        series: dict[Key, _Series],
        arrivals: dict[Key, Arrivals],
        every: int | None,
    ) -> dict[Key, Path]:
        """Each of `series` that has arrivals gets its new stream. With no `every`, this is a renewal."""
        feeds, paths = [], {}
        for key, own in arrivals.items():
            stream, asked = series[key].stream, None
            if every is not None and every > 1:
                asked = stream.n + own.rows.searchsorted(self.due(key, every), "right")
            feeds.append(Feed(stream, own.least, own.most, asked, own.variance_shares))
        courses = advance(rules, feeds, renew=every is None)
        for (key, own), course in zip(arrivals.items(), courses, strict=True):
            series[key] = series[key]._replace(stream=course.stream)
            paths[key] = Path(course, own.rows)
        return paths

    def due(self, key: Key, every: int) -> Array:
        return self._cells[key].due(every) if key in self._cells else NO_ROWS

    def rows_of(self, key: Key) -> Array:
        """Those that may change this series, from its own first on."""
        own = self._cells[key].rows if key in self._cells else NO_ROWS
        if self._baseline(key) not in self._cells:
            return own
        rows = np.union1d(own, self._cells[self._baseline(key)].rows)
        return rows if key in self._before.arms else rows[rows >= own[0]]

    @quiet
    def looks(self, asked: dict[Key, Array]) -> Looks:
        """Each series at each of its rows; at least one series."""
        keys, sizes = list(asked), [rows.size for rows in asked.values()]
        groups, columns = np.repeat(keys, sizes, axis=0).T
        own, ends = self._arms_at(keys, asked)
        looks = Looks(
            np.concatenate(list(asked.values())),
            groups,
            columns,
            own.n,
            own.missing,
            own.mean,
            own.variance,
            *ends.shown(self._scheme.of_arms.within_range(own.mean)),
            ends.drifted,
            self._margin([own]),
            baseline_n=np.zeros(groups.size),
            baseline_value=np.full(groups.size, np.nan),
        )
        return self._compared(looks, own, asked) if self.comparing else looks

    def _margin(self, arms: list[Sums]) -> Array:
        """As in Bernstein's inequality. It is no theorem, and only ever takes a verdict away.

        On rows in arrival order, the bets' own ends are nearly always further out.
        """
        known, log = self._scheme.of_arms.known, self._roster.asked.log
        scale = np.sqrt(known.variance) if known.variance else known.width
        variance = np.fmax(sum(arm.variance / arm.n for arm in arms), 0)
        unseen = scale * log * sum(1 / arm.n for arm in arms)
        filled = sum(arm.leeway / arm.n for arm in arms)
        return floats(np.hypot(np.sqrt(2 * log * variance), unseen) + filled)

    def _arms_at(
        self, arms: list[Key], asked: dict[Key, Array]
    ) -> tuple[Sums, RunningEnds]:
        sums, ends = [], []
        for key, rows in zip(arms, asked.values(), strict=True):
            # A baseline that has not come yet is an arm with no values.
            arm = self._arms.get(key) or Arm(self._fresh(self._scheme.of_arms, (0, 0)))
            sums.append((self._cells.get(key) or Cells.none(arm)).at(rows))
            ends.append(_path(self._arm_paths, key, arm.stream).at(rows))
        return Sums(*np.concatenate(sums, axis=1)), _joined(ends)

    def _compared(self, own: Looks, sums: Sums, asked: dict[Key, Array]) -> Looks:
        other, other_ends = self._arms_at(list(map(self._baseline, asked)), asked)
        paths, series = self._comparison_paths, self._comparisons
        ends = _joined(
            [_path(paths, key, series[key].stream).at(asked[key]) for key in asked]
        )
        drifted = own.drifted | other_ends.drifted | ends.drifted
        unknown = drifted | (own.n == 0) | (other.n == 0)
        mean = self._scheme.reported.within_range(sums.mean - other.mean)
        shown = ends.shown(mean)
        lower, upper = np.where(unknown, np.nan, [shown.lower, shown.upper])
        return own._replace(
            missing=own.missing + other.missing,
            variance=np.fmax(own.variance, other.variance),
            lower=lower,
            upper=upper,
            current_lower=shown.current_lower,
            current_upper=shown.current_upper,
            replaced=shown.replaced,
            widened=shown.widened,
            drifted=drifted,
            margin=self._margin([sums, other]),
            baseline_n=other.n,
            baseline_value=other.mean,
        )


def _path(paths: dict[Key, Path], key: Key, stream: Stream) -> Path:
    return paths.get(key) or Path(Course.still(stream))


def _joined(parts: list[RunningEnds]) -> RunningEnds:
    return RunningEnds(*map(np.concatenate, zip(*parts, strict=True)))
