"""Follow a stream's rows: which records are due, and at which row it stops."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from catoni_cli.analysis.dependence import Dependence
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.group import Groups
from catoni_cli.analysis.rows.stretch import Source, Stretch
from catoni_cli.analysis.rows.transform import Transform
from catoni_cli.analysis.rows.units import placed
from catoni_cli.analysis.watching.arms import Sums
from catoni_cli.analysis.watching.looks import Key, Looks
from catoni_cli.analysis.watching.order import OrderHistory
from catoni_cli.analysis.watching.records import DRIFTED, FRAGILE, records_at
from catoni_cli.analysis.watching.roster import NO_VALUES, Roster
from catoni_cli.analysis.watching.stepping import Scheme, State, Step
from catoni_cli.analysis.watching.stopping import stopping_row
from catoni_cli.errors import InputError
from catoni_cli.intervals.streams.rejection import VarianceEvidence
from catoni_cli.intervals.streams.rules import Rules
from catoni_cli.model.gate import Gate
from catoni_cli.model.interval import Intervals
from catoni_cli.model.limits import MAX_N
from catoni_cli.numerics.arrays import Array, require, texts

NEVER = int(MAX_N) + 1  # as `every`
# Steps start short, so that an early decision wastes little. They change no result.
_FIRST_ROWS_A_GROUP = 256
_MOST_CELLS_A_STEP = 1 << 16
_OVERTURNED = (
    "the mean is {:.4g}, and the verdict does not stand; the rows may not be in arrival "
    "order, so use mean for a finished sample"
)
_NEW_GROUP = (
    "this new group comes, and is not shown; give a FILE, so that all its groups count"
)


class Watch:
    """Every series of a stream: each column of each group, or of each comparison.

    Its records and its stopping row depend on the rows alone, and not on their batches.
    """

    def __init__(self, source: Source, question: Question) -> None:
        question.gate.refuse_fail_on("is for a finished sample; use mean")
        self.transform, self._question = Transform(source, question), question
        self.grouped = bool(source.labellings)
        require(
            self.grouped or question.versus is None, "--versus needs groups: give --by"
        )
        self._scheme = _scheme(self.transform, question)
        self._roster = Roster(question, source)
        self._state = State()
        checks_order = question.gate and not source.steps.independent
        self._order = OrderHistory() if checks_order else None
        self._longest_step = max(_MOST_CELLS_A_STEP // len(source.value_names), 1)
        self.stopped = False  # by a gate, or because every series has drifted
        self._unread: list[tuple[Stretch, Array]] = []  # past the stopping row
        # For each series, what its last record was about.
        self._reported: dict[Key, tuple[object, ...]] = {}

    @property
    def rows(self) -> int:
        return self._state.rows

    def take(self, stretch: Stretch, groups: Groups, every: int) -> Iterator[Intervals]:
        """The records that fall due. Those of a stopping row are left to `last`."""
        places = self._roster.places(stretch, groups)
        admitted = int(np.argmax(np.r_[places >= self._roster.most_groups, True]))
        start = 0
        while start < admitted and not self.stopped:
            length = self.rows + _FIRST_ROWS_A_GROUP * len(self._roster.names)
            stop = min(start + length, start + self._longest_step, admitted)
            part = slice(start, stop)
            before = self.rows
            due = self._advance(stretch.subset(part), places[part], min(every, NEVER))
            start += self.rows - before
            if due is not None:
                yield self._records(due)
                self._reported |= _marks(due, self._question.gate)
        if self.stopped:
            self._unread = [(stretch.subset(slice(start, None)), places[start:])]
        elif admitted < places.size:
            self._roster.require_few()

    def _advance(self, stretch: Stretch, places: Array, every: int) -> Looks | None:
        """Up to any stopping row."""
        # A gate needs the ends at every row.
        asked = 1 if self._question.gate else every
        follow = partial(Step, self._scheme, self._roster, self._state)
        transform = copy(self.transform)  # it counts what it clips
        values = transform.values(stretch)
        step = follow(values, places, asked)
        stop = stopping_row(step, self._question.gate, grouped=self.grouped)
        rows = {key: step.due(key, every) for key in step.moved}
        if stop is not None:
            rows = {key: own[own < stop] for key, own in rows.items()}
        rows = {key: own for key, own in rows.items() if own.size}
        due = step.looks(rows) if rows else None
        if stop is not None:
            stretch, places = stretch.subset(slice(stop + 1)), places[: stop + 1]
            transform = copy(self.transform)
            values = transform.values(stretch)
            step = follow(values, places, NEVER)
        order = self._order and self._order.extended(stretch, values, places)
        self._state, self._order, self.transform = step.after, order, transform
        self.stopped = stop is not None
        return due and due.take(np.lexsort((due.column, due.row)))

    def _still(self, state: State) -> Step:
        return Step.still(self._scheme, self._roster, state)

    def _renewed(self, state: State) -> Looks | None:
        step = self._still(state)
        step.renew()
        return step.now()

    def last(self) -> tuple[Intervals, Array] | None:
        """Each series as it stands, and whether that is news since its last record."""
        if (looks := self._renewed(self._state)) is None:
            return None
        gate, fragile = self._question.gate, np.zeros(looks.n.size, dtype=bool)
        if gate and not self.stopped:
            looks, fragile = self._in_any_order(looks)
        elif gate and (standing := self._still(self._state).now()):
            # A look that is not due must not overturn the verdict that stopped us.
            stands = (looks.verdicts(gate) != standing.verdicts(gate)) & ~looks.drifted
            both = zip(standing, looks, strict=True)
            looks = Looks(*(np.where(stands, old, new) for old, new in both))
        marks = _marks(looks, gate)
        news = [self._reported.get(key) != mark for key, mark in marks.items()]
        missing = sum(Sums(*arm.sums).missing for arm in self._state.arms.values())
        found = self._records(looks)
        return replace(
            found,
            note=np.where(fragile, FRAGILE, found.note),
            notices=self.transform.notices(float(missing)),
        ), np.array(news)

    def check(self, further: Iterable[Stretch], groups: Groups, *, whole: bool) -> None:
        """Before a gate's verdict is given: refuse it if the rows at hand belie it.

        `further` are those past the stopping row. If they are the `whole` rest, and do not
        bear the verdict out, then the stop is undone, and the answer is for every row.
        """
        standing = self._still(self._state).now()
        if standing is None or not self._question.gate:
            return
        if self.stopped and standing.drifted.all():
            return
        state, order = self._state, self._order
        if self.stopped:
            state, order, transform = self._skimmed(further, groups)
            later = self._renewed(state)
            assert later is not None  # it has the standing series, and perhaps more
            self._refuse_belied(standing, later.take(np.arange(standing.n.size)), whole)
            if not whole:
                self._refuse_new_groups(standing, later)
            elif not self._borne_out(standing, later):
                self._state, self._order, self.transform = state, order, transform
                self.stopped = False
        if self._scheme.evidence:
            self._refuse_rejected(state, self._scheme.evidence)
        if order:
            self._refuse_dependent(standing, state, order)

    def require_all_matched(self) -> None:
        """Under a gate, once the rows have ended, each group needs its counterpart."""
        rule = self.transform.missing
        if not self._question.gate or rule.asked == "skip":
            return
        if found := self._roster.match():
            found.all_matched(texts(self._roster.names), rule)

    @property
    def missing_caveat(self) -> str:
        return self.transform.missing.caveat

    def _skimmed(
        self, further: Iterable[Stretch], groups: Groups
    ) -> tuple[State, OrderHistory | None, Transform]:
        state, order, transform = self._state, self._order, copy(self.transform)
        scheme = self._scheme.for_skimming()
        coded = ((one, self._roster.places(one, groups)) for one in further)
        for stretch, places in chain(self._unread, coded):
            self._roster.require_few()
            for start in range(0, places.size, self._longest_step):
                part = slice(start, start + self._longest_step)
                rows = stretch.subset(part)
                values = transform.values(rows)
                order = order and order.extended(rows, values, places[part])
                state = Step(
                    scheme, self._roster, state, values, places[part], NEVER
                ).after
        return state, order, transform

    def _in_any_order(self, looks: Looks) -> tuple[Looks, Array]:
        gate, comparing = self._question.gate, self._question.versus is not None
        return looks.in_any_order(gate, self._scheme.reported, comparing)

    def _borne_out(self, standing: Looks, later: Looks) -> bool:
        gate = self._question.gate
        if later.n.size > standing.n.size:
            return False
        verdicts = standing.verdicts(gate)
        same = self._in_any_order(later)[0].verdicts(gate) == verdicts
        return bool(same[verdicts != "undecided"].all())

    def _refuse_belied(self, standing: Looks, later: Looks, whole: bool) -> None:
        gate, mean = self._question.gate, later.mean(self._question.versus is not None)
        verdicts = standing.verdicts(gate)
        # A short sorted run can decide a gate, and yet be too little to prove drift.
        overturned = (verdicts != "undecided") & (gate.verdicts(mean, mean) != verdicts)
        if not whole:  # the stop cannot be undone
            overturned |= (verdicts == "shown") & (later.verdicts(gate) != "shown")
        if (at := _first_spoiled(verdicts, later.drifted | overturned)) is not None:
            cause = DRIFTED if later.drifted[at] else _OVERTURNED.format(mean[at])
            raise self._belied(standing.series()[at], cause)

    def _refuse_new_groups(self, standing: Looks, later: Looks) -> None:
        gate = self._question.gate
        unshown = later.verdicts(gate) != "shown"
        if (standing.verdicts(gate) == "shown").all() and unshown.any():
            raise self._belied(later.series()[unshown.argmax()], _NEW_GROUP)

    def _belied(self, key: Key, cause: str) -> InputError:
        lead = f"the gate seemed decided at row {self.rows}, but with the rows after it"
        return InputError(self._placed(key, f"{lead}, {cause}"))

    def _refuse_rejected(self, state: State, evidence: VarianceEvidence) -> None:
        arms = state.arms.values()
        tallies, sizes = [arm.evidence for arm in arms], [arm.stream.n for arm in arms]
        if rejection := evidence.first_rejection(tallies, sizes):
            cause = f"{rejection[1]}; state a larger bound"
            raise InputError(self._placed(list(state.arms)[rejection[0]], cause))

    def _refuse_dependent(
        self, standing: Looks, state: State, order: OrderHistory
    ) -> None:
        """Where rows are too alike, the mean must clear the gate by a wider margin."""
        gate, comparing = self._question.gate, self._question.versus is not None
        later = self._renewed(state)
        assert later is not None  # it has the standing series, and perhaps more
        given = standing if self.stopped else self._in_any_order(later)[0]
        verdicts, later = given.verdicts(gate), later.take(np.arange(given.n.size))
        if not (decided := verdicts != "undecided").any():
            return
        factors = order.factors(later, self._roster)
        wider = later._replace(margin=later.margin * np.sqrt(factors))
        near = wider.near(self._scheme.reported, comparing)
        survives = gate.verdicts(*near) == verdicts
        is_void = np.zeros(factors.size, dtype=bool)
        for series in np.flatnonzero(decided & (factors > 1)).tolist():
            dependence = Dependence(factors[series], comparing)
            is_void[series] = dependence.voids(partial(survives.item, series))
        if (at := _first_spoiled(verdicts, is_void)) is not None:
            remedy = "use mean with --block N or --cluster COL"
            if comparing:
                remedy = "use mean with --cluster COL, on several runs of each"
            cause = Dependence(factors[at], comparing).refusal(remedy)
            raise InputError(self._placed(later.series()[at], cause))

    def _placed(self, key: Key, cause: str) -> str:
        names = self.transform.names
        if not self.grouped and len(names) == 1:
            return cause
        return placed(names[key[1]], self._roster.names[key[0]], cause)

    def conclude(self, last: Intervals | None) -> Intervals:
        """Refuse a stream that has ended with no answer at all."""
        require(any(arm.stream.n for arm in self._state.arms.values()), NO_VALUES)
        self._roster.match()
        assert last is not None  # there are values, and not only a baseline's
        require((last.note != DRIFTED).any(), DRIFTED)
        return last

    def _records(self, looks: Looks) -> Intervals:
        return records_at(
            looks, self._scheme, self._roster, self.transform, self._question
        )


def _scheme(transform: Transform, question: Question) -> Scheme:
    thresholds = question.gate.thresholds
    of_arms, of_comparisons = Rules.of(transform.known, thresholds), None
    if question.versus is not None:
        of_arms = of_arms.for_drift()
        of_comparisons = Rules.of(transform.known, thresholds, differences=True)
    variance = of_arms.known.variance
    return Scheme(
        of_arms=of_arms,
        of_comparisons=of_comparisons,
        fills=transform.missing.fills,
        evidence=VarianceEvidence(variance) if variance and question.gate else None,
    )


def _first_spoiled(verdicts: Array, doubted: Array) -> int | None:
    """One sound refutation is enough, whatever has become of the others."""
    refuted = verdicts == "refuted"
    spoiled = doubted & refuted if refuted.any() else doubted
    sound = (refuted & ~doubted).any()
    return int(spoiled.argmax()) if spoiled.any() and not sound else None


def _marks(looks: Looks, gate: Gate) -> dict[Key, tuple[object, ...]]:
    """What each series' latest look is about."""
    verdicts = looks.verdicts(gate)
    parts = looks.n, looks.missing, looks.baseline_n, looks.drifted, verdicts
    marks = zip(*(one.tolist() for one in parts), strict=True)
    return dict(zip(looks.series(), marks, strict=True))
