"""From a question about a sample that is yet to be taken, to its plans."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product

from catoni_cli.analysis.planning.design import Design
from catoni_cli.analysis.planning.effects import nearest_truth
from catoni_cli.analysis.planning.rates import RatePower
from catoni_cli.analysis.planning.resamples import lucky_and_unlucky
from catoni_cli.analysis.planning.suppositions import Supposition, share_needed
from catoni_cli.analysis.planning.two_rates import TwoRates
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.units import placed
from catoni_cli.errors import InputError
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.means.hypergeometric import Hypergeometric
from catoni_cli.intervals.quantiles.quantile import size_for_end
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.checks import checked_size, require_scale
from catoni_cli.model.gate import Gate
from catoni_cli.model.plan import Plan
from catoni_cli.model.sampling import TwoArms
from catoni_cli.numerics.arrays import floats, require

DEFAULT_POWER = 0.8
_MOST_PLANS = 10_000
_MOST_SIMULATED = 8  # sizes on one curve; the normal model serves a longer list
_ONE_GOAL = "give one of -n, -x and --power, and the plan gives the rest"
_NO_END = "at this n, the interval lacks an end"
_LUCK_IGNORED = ", whose own luck it ignores"
_NO_LUCK_SEEN = (
    "the pilot's values do not vary, so n_low and n_high cannot show its luck"
)
_NEARLY_LEAST = (
    "so large an n is not searched to the last unit; the power holds from it on"
)


@dataclass(frozen=True, kw_only=True)
class Goal:
    """Sizes to assess; or else the deviations or the powers to reach.

    Sizes and powers together ask for the smallest effect that can be seen.
    """

    sizes: tuple[float, ...] = ()
    deviations: tuple[float, ...] = ()
    powers: tuple[float, ...] = ()
    split: tuple[float, ...] = ()  # the group's part, and the baseline's

    def __post_init__(self) -> None:
        checked_size(self.sizes)
        require_scale("a deviation", self.deviations)
        require(
            all(0.01 <= power <= 0.999999 for power in self.powers),
            "--power is the chance of passing, from 0.01 to 0.999999",
        )
        require(not (self.deviations and (self.sizes or self.powers)), _ONE_GOAL)
        require(
            not self.split
            or (
                len(self.split) == 2
                and 0 < max(self.split) <= 1e6 * min(self.split) < math.inf
            ),
            "--split takes the group's part and the baseline's, as in 90:10, within a million to one",
        )


class _Hopeless(InputError):
    """No n would do."""


def plans_for(
    suppositions: list[Supposition], goal: Goal, question: Question
) -> list[Plan]:
    question.gate.refuse_fail_on("is not planned; a plan is for showing a gate")
    if question.gate:
        require(
            not goal.deviations,
            "-x plans a half-width, and a gate a verdict; give one of them",
        )
    else:
        require(
            not goal.powers,
            "--power is a gate's chance of passing; add --at-least or --at-most",
        )
    require(
        not goal.split or isinstance(suppositions[0].sampling, TwoArms),
        "--split is for two independent arms: it needs --versus, and no --pair",
    )
    count = len(suppositions) * math.prod(
        len(one) or 1 for one in (goal.sizes, goal.deviations, goal.powers)
    )
    require(
        count <= _MOST_PLANS,
        f"that makes {count} plans, past the limit of {_MOST_PLANS:,}",
    )
    plans: list[Plan] = []
    for one in suppositions:
        try:
            plans += _Planner(one, question.gate, goal.split).plans(goal)
        except _Hopeless as error:
            if one.group is None:
                raise
            raise InputError(
                f"{placed(one.column, one.group, error.message)}, or leave it out with --where"
            ) from None
    return plans


class _Planner:
    def __init__(
        self, supposed: Supposition, gate: Gate, split: tuple[float, ...]
    ) -> None:
        self._supposed, self._level = supposed, supposed.claim.level
        self._gate = gate if supposed.gate is None else supposed.gate
        self._asked, self._q, self._split = gate, supposed.q, split
        known, arms = supposed.known, len(supposed.shapes)
        of_rates = known.binary and not (known.without_implied().has_spread or self._q)
        self._of_one_rate = of_rates and arms == 1
        self._kind = TwoRates if of_rates and arms == 2 else Design

    @cached_property
    def _design(self) -> Design:
        own, baseline = self._split or (1, 1)
        return self._kind(self._supposed, baseline / own)

    def _with(self, supposed: Supposition) -> "_Planner":
        return _Planner(supposed, self._asked, self._split)

    def plans(self, goal: Goal) -> Iterator[Plan]:
        has_goal = bool(self._gate or goal.sizes or goal.deviations)
        if self._supposed.at_truth:
            require(
                bool(goal.sizes) and len(self._gate.thresholds) == 1,
                "a gate's chance of passing depends on the truth; give --expect or a pilot FILE, "
                "or -n and one threshold for the smallest effect that can be seen",
            )
            for power, n in product(goal.powers or (DEFAULT_POWER,), goal.sizes):
                yield self._smallest_effect(self._supposed.at_truth, n, power)
        elif not self._supposed.shapes or (self._q and not has_goal):
            require(
                not has_goal,
                "how close a quantile's ends are depends on the data; give a pilot FILE",
            )
            yield self._for_ends()
        elif goal.sizes:
            require(not goal.powers, _ONE_GOAL)
            quick = len(goal.sizes) > _MOST_SIMULATED
            luck = _LUCK_IGNORED if self._supposed.pilot_sizes else ""
            for n in goal.sizes:  # such a plan has no range to show the luck
                plan = self._with_margin(self._at(n, quick=quick))
                yield replace(plan, supposes=plan.supposes + luck)
        else:
            require(
                has_goal,
                "plan needs a goal: a half-width (-x), a size (-n), or a gate (--at-least, --at-most)",
            )
            for target in goal.deviations or goal.powers or (DEFAULT_POWER,):
                plan = self._reaching(target)
                plan = self._with_margin(plan) if self._gate else plan
                yield self._with_range(plan, target)

    def _plan(self, n: float, *, exact: bool = False) -> Plan:
        supposed, sizes = self._supposed, [n]
        if math.isnan(n):
            largest = supposed.known.population or 1e15
            raise _Hopeless(
                f"no sample of up to {largest:g} values would do; ask for less"
            )
        method = "order-statistics"
        assumes = "independent, identically distributed values"
        if supposed.shapes:
            terms, sizes = self._design.method(n), self._design.sizes(n)
            method, assumes = terms.method, terms.assumes
        if self._level.share < 1:
            assumes += f"; {round(1 / self._level.share)} claims share eps"
        return Plan(
            method=method,
            n=int(n),
            baseline_n=sizes[1] if sizes[1:] else math.nan,
            eps=self._level.total,
            side=self._level.side,
            gate=self._asked,
            subject=supposed.subject,
            column=supposed.column,
            group=supposed.group,
            baseline=supposed.baseline,
            expect=supposed.expect,
            q=self._q or math.nan,
            unit=supposed.unit.removesuffix(" in each arm" if self._split else ""),
            exact=exact and not supposed.pilot_sizes,
            supposes=supposed.words,
            assumes=assumes + supposed.caveat,
        )

    def _for_ends(self) -> Plan:
        signs = {"lower": [1], "upper": [-1], "both": [1, -1]}[self._level.side]
        n = max(size_for_end(self._q or 0.5, sign, self._level) for sign in signs)
        return replace(
            self._plan(n if n <= 1e15 else math.nan),
            exact=True,
            supposes="nothing of the data",
        )

    def _at(self, n: float, *, quick: bool = False) -> Plan:
        design = self._design
        require(
            not n > design.largest,
            "the sample is larger than its population"
            if design.known.population
            else "the baseline would pass 1e15 values",
        )
        if not self._gate:
            return self._plan(n, exact=self._of_one_rate)
        rates = self._as_one_rate(design)
        if rates is None:
            power = design.quick_power if quick else design.power
            return replace(self._plan(n), power=power(n, self._gate))
        plan = self._plan(n, exact=True)
        ones, zeros = (counts.item() for counts in rates.passing(floats([n])))
        successes = n - zeros if self._gate.at_least is None else ones
        if design.q is not None or ones + zeros > n or self._gate.side == "both":
            successes = math.nan
        return replace(plan, power=rates.power(floats([n])).item(), successes=successes)

    def _reaching(self, target: float) -> Plan:
        """The target is a gate's power, or else a deviation."""
        design = self._design
        if not self._gate:
            n = design.size_for_deviation(target, exact=self._of_one_rate)
            return replace(self._at(n), deviation=target)
        rates = self._as_one_rate(design)
        self._refuse_hopeless(design, rates)
        if rates is None:
            n, power = design.size_for_power(target, self._gate)
            return replace(self._plan(n), power=power, target=target)
        n, least = rates.size_for(target)
        return replace(
            self._at(n), target=target, note=None if least else _NEARLY_LEAST
        )

    def _with_margin(self, plan: Plan) -> Plan:
        if self._supposed.gate:
            return plan
        plan = replace(plan, deviation=self._design.deviation(plan.n))
        lacks_an_end = math.isinf(plan.deviation) and not self._gate
        return replace(plan, note=_NO_END) if lacks_an_end else plan

    def _with_range(self, plan: Plan, target: float) -> Plan:
        if not self._supposed.pilot_sizes:
            return plan
        design, sizes = self._design, []
        for one in lucky_and_unlucky(
            self._supposed, self._gate, design.sizes(plan.n), ratio=design.ratio
        ):
            other = self._with(one)
            other._design.scores = dict(design.scores)  # spares it a simulation
            try:
                sizes.append(float(other._reaching(target).n))
            except _Hopeless:
                sizes.append(math.inf)
        if all(shape.points.size == 1 for shape in self._supposed.shapes):
            plan = replace(plan, note=_NO_LUCK_SEEN)
        low, high = min(plan.n, *sizes), max(plan.n, *sizes)
        return replace(plan, n_low=low, n_high=high if high < math.inf else math.nan)

    def _smallest_effect(
        self, at_truth: Callable[[float], Supposition], n: float, power: float
    ) -> Plan:
        @cache
        def plan_at(truth: float) -> Plan:
            return self._with(at_truth(truth))._at(n)

        truth = nearest_truth(
            self._supposed, self._gate, n, power, lambda one: plan_at(one).power
        )
        plan = self._with(at_truth(truth))._with_margin(plan_at(truth))
        return replace(plan, target=power, smallest=True)

    def _as_one_rate(self, design: Design) -> RatePower | None:
        gate, shape = self._gate, design.shape
        if design.baseline is not None:
            return None
        if design.q is None:
            method = design.method(1)
            if self._of_one_rate and isinstance(method, Gaffke | Hypergeometric):
                return RatePower(method, shape.mean, gate, self._level)
            return None
        if gate.side == "both":
            return None
        passing = gate.verdicts(shape.points, shape.points) == "shown"
        share = shape.masses[passing].sum() / shape.masses.sum()
        counting = Gaffke(Assumptions(binary=True))
        return RatePower(
            counting, float(share), share_needed(design.q, gate), self._level
        )

    def _refuse_hopeless(self, design: Design, rates: RatePower | None) -> None:
        truth, gate = (rates.rate, rates.gate) if rates else (design.truth, self._gate)
        low, high = (0, 1) if rates else (design.known.low, design.known.high)
        if design.baseline is not None:
            low, high = -math.inf, math.inf
        above = gate.at_least is None or truth > gate.at_least or gate.at_least <= low
        below = gate.at_most is None or truth < gate.at_most or gate.at_most >= high
        # Under ties, a quantile's end can be the quantile itself.
        tied = (
            design.q is not None and not rates and gate.verdict(truth, truth) == "shown"
        )
        if not ((above and below) or tied):
            supposed = "" if self._supposed.gate else f", {design.truth:.6g},"
            raise _Hopeless(
                f"no n can show it to be {self._asked}: the supposed truth{supposed} "
                "does not clear that; change the gate"
            )
