"""From a question about a sample that is yet to be taken, to its plans."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from catoni_cli.analysis.planning.design import Design
from catoni_cli.analysis.planning.rates import RatePower
from catoni_cli.analysis.planning.suppositions import Supposition
from catoni_cli.analysis.question import Question
from catoni_cli.errors import InputError
from catoni_cli.intervals.gaffke import Gaffke
from catoni_cli.intervals.hypergeometric import Hypergeometric
from catoni_cli.intervals.quantile import size_for_end
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.checks import checked_size, require_scale
from catoni_cli.model.gate import Gate
from catoni_cli.model.plan import Plan
from catoni_cli.model.quantity import q_of
from catoni_cli.numerics.arrays import floats, require

DEFAULT_POWER = 0.8
_MOST_PLANS = 10_000
_MOST_SIMULATED = 8  # sizes on one curve; the normal model serves a longer list
_NO_END = "at this n, the interval lacks an end"
_NEARLY_LEAST = (
    "so large an n is not searched to the last unit; the power holds from it on"
)


@dataclass(frozen=True, kw_only=True)
class Goal:
    """Sizes to assess; or else the deviations or the powers to reach."""

    sizes: tuple[float, ...] = ()
    deviations: tuple[float, ...] = ()
    powers: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        checked_size(self.sizes)
        require_scale("a deviation", self.deviations)
        require(
            all(0.01 <= power <= 0.999999 for power in self.powers),
            "--power is the chance of passing, from 0.01 to 0.999999",
        )
        require(
            sum(map(bool, (self.sizes, self.deviations, self.powers))) <= 1,
            "give one of -n, -x and --power, and the plan gives the rest",
        )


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
    targets = len(goal.sizes or goal.deviations or goal.powers or [0])
    count = len(suppositions) * targets
    require(
        count <= _MOST_PLANS,
        f"that makes {count} plans, past the limit of {_MOST_PLANS:,}",
    )
    return [
        plan
        for one in suppositions
        for plan in _Planner(one, question.gate).plans(goal)
    ]


class _Planner:
    def __init__(self, supposed: Supposition, gate: Gate) -> None:
        self._supposed, self._level = supposed, supposed.claim.level
        self._gate = gate if supposed.gate is None else supposed.gate
        self._asked, self._q = gate, q_of(supposed.claim.quantity)
        self._design = Design(supposed) if supposed.shapes else None

    def plans(self, goal: Goal) -> Iterator[Plan]:
        design = self._design
        if design is None or (
            self._q and not (self._gate or goal.sizes or goal.deviations)
        ):
            require(
                not (self._gate or goal.sizes or goal.deviations),
                "how close a quantile's ends are depends on the data; give a pilot FILE",
            )
            yield self._for_ends()
        elif self._gate:
            require(
                not self._supposed.widest,
                "a gate's chance of passing depends on the truth; give --expect RATE or a pilot FILE",
            )
            yield from self._for_gate(design, goal)
        else:
            require(
                bool(goal.sizes or goal.deviations),
                "plan needs a goal: a half-width (-x), a size (-n), or a gate (--at-least, --at-most)",
            )
            yield from self._for_width(design, goal)

    def _plan(self, n: float, *, exact: bool) -> Plan:
        supposed, design = self._supposed, self._design
        if math.isnan(n):
            largest = supposed.known.population or 1e15
            raise InputError(
                f"no sample of up to {largest:g} values would do; ask for less"
            )
        method = "order-statistics"
        assumes = "independent, identically distributed values"
        if design is not None:
            terms = design.method(n)
            method, assumes = terms.method, terms.assumes
        if self._level.share < 1:
            assumes += f"; {round(1 / self._level.share)} claims share eps"
        return Plan(
            method=method,
            n=int(n),
            eps=self._level.total,
            side=self._level.side,
            gate=self._asked,
            subject=supposed.subject,
            column=supposed.column,
            group=supposed.group,
            baseline=supposed.baseline,
            expect=supposed.expect,
            q=self._q or math.nan,
            unit=supposed.unit,
            exact=exact,
            supposes=supposed.words,
            assumes=assumes + supposed.caveat,
        )

    def _for_ends(self) -> Plan:
        signs = {"lower": [1], "upper": [-1], "both": [1, -1]}[self._level.side]
        n = max(size_for_end(self._q or 0.5, sign, self._level) for sign in signs)
        return replace(
            self._plan(n if n <= 1e15 else math.nan, exact=True),
            supposes="nothing of the data",
        )

    def _for_width(self, design: Design, goal: Goal) -> Iterator[Plan]:
        one_rate = design.known.binary and design.baseline is None and design.q is None
        exact = one_rate and not design.known.has_spread
        for deviation in goal.deviations:
            yield replace(
                self._plan(
                    design.size_for_deviation(deviation, exact=exact), exact=exact
                ),
                deviation=deviation,
            )
        for n in goal.sizes:
            require(n <= design.largest, "the sample is larger than its population")
            plan = replace(self._plan(n, exact=exact), deviation=design.deviation(n))
            yield replace(plan, note=_NO_END) if math.isinf(plan.deviation) else plan

    def _for_gate(self, design: Design, goal: Goal) -> Iterator[Plan]:
        rates = self._as_one_rate(design)
        if not goal.sizes:
            self._refuse_hopeless(design, rates)
        for n in goal.sizes:
            require(n <= design.largest, "the sample is larger than its population")
            if rates:
                yield self._exactly(design, rates, n)
            else:
                power = (
                    design.power
                    if len(goal.sizes) <= _MOST_SIMULATED
                    else design.normal_power
                )
                yield self._with_margin(
                    design,
                    replace(self._plan(n, exact=False), power=power(n, self._gate)),
                )
        for target in () if goal.sizes else goal.powers or (DEFAULT_POWER,):
            if rates:
                n, least = rates.size_for(target)
                plan = self._exactly(design, rates, n)
                yield replace(
                    plan, target=target, note=None if least else _NEARLY_LEAST
                )
            else:
                n = design.size_for_power(target, self._gate)
                yield self._with_margin(
                    design,
                    replace(self._plan(n, exact=False), power=target, target=target),
                )

    def _with_margin(self, design: Design, plan: Plan) -> Plan:
        return (
            plan
            if self._supposed.gate
            else replace(plan, deviation=design.deviation(plan.n))
        )

    def _as_one_rate(self, design: Design) -> RatePower | None:
        if design.baseline is not None:
            return None
        gate, shape = self._gate, design.shape
        if design.q is None:
            method = design.method(1)
            exact = design.known.binary and isinstance(method, Gaffke | Hypergeometric)
            if exact and not design.known.without_implied().has_spread:
                assert isinstance(method, Gaffke | Hypergeometric)
                return RatePower(method, shape.mean, gate, self._level)
            return None
        if gate.side == "both" or self._supposed.pilot is None:
            return None
        # A quantile's end clears a threshold just when enough of the values do.
        share = self._supposed.pilot.share_within(gate.at_least, gate.at_most).item()
        needed = 1 - design.q if gate.at_most is None else design.q
        return RatePower(
            Gaffke(Assumptions(binary=True)), share, Gate(at_least=needed), self._level
        )

    def _exactly(self, design: Design, rates: RatePower, n: float) -> Plan:
        plan = self._plan(n, exact=self._supposed.pilot is None)
        ones, zeros = (counts.item() for counts in rates.passing(floats([n])))
        successes = n - zeros if self._gate.at_least is None else ones
        if design.q is not None or ones + zeros > n or self._gate.side == "both":
            successes = math.nan
        power = rates.power(floats([n])).item()
        return self._with_margin(
            design, replace(plan, power=power, successes=successes)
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
            raise InputError(
                f"no n can show it to be {self._asked}: the supposed truth{supposed} "
                "does not clear that; change the gate"
            )
