"""catoni plan"""

from typing import TYPE_CHECKING, Annotated

from catoni_cli.cli import modes, parsers
from catoni_cli.cli.app import PLANNING
from catoni_cli.cli.options.flag import COMPARISON, GATES, QUESTION, given, refuse
from catoni_cli.cli.options.knowledge import KnowledgeOptions, Population
from catoni_cli.cli.options.output import OutputOptions
from catoni_cli.cli.options.question import (
    ClaimOptions,
    Pair,
    Quantiles,
    Ratio,
    SizeOptions,
)
from catoni_cli.cli.options.successes import Successes, counted, refuse_spread
from catoni_cli.cli.options.tables import Average, Files, SampleOptions
from catoni_cli.cli.parsers import Grid
from catoni_cli.cli.quick import command
from catoni_cli.errors import InputError

if TYPE_CHECKING:
    from catoni_cli.model.plan import Plan


_SHARES = parsers.grid(parsers.share)
Expect = Annotated[
    Grid | None,
    QUESTION.flag(
        "--expect RATE", _SHARES, "In place of a pilot: the true rate of 0/1 data."
    ),
]
Power = Annotated[
    Grid | None,
    GATES.flag(
        "--power P",
        _SHARES,
        "The chance of passing the gate: 0.8 by default; also a list.",
    ),
]
PlannedVersus = Annotated[
    str | None,
    COMPARISON.flag(
        "--versus RATE",
        parsers.name,
        "The baseline's true rate, or its label in a pilot.",
    ),
]


@command(
    PLANNING,
    "The sample size for the interval or gate that I will run.",
    [
        "catoni plan --binary -x 0.01",
        "catoni plan --expect 0.95 --at-least 0.93 --power 0.8,0.9",
        "catoni plan --expect 0.12 --versus 0.10 --at-least 0",
        "catoni plan -q 0.99",
    ],
)
def plan(
    *,
    files: Files = None,
    sample: SampleOptions,
    successes: Successes = None,
    average: Average = None,
    expect: Expect = None,
    sizes: SizeOptions,
    q: Quantiles = None,
    claim: ClaimOptions,
    knowledge: KnowledgeOptions,
    population: Population = None,
    power: Power = None,
    versus: PlannedVersus = None,
    ratio: Ratio = False,
    pair: Pair = None,
    output: OutputOptions,
) -> None:
    """How many values mean or quantile will need, for a half-width (-x) or to pass a gate.

    Give the flags of the run that you plan. For a gate, also say what you suppose: a true
    rate (--expect), or a pilot FILE. With -n, you get the power or the half-width instead.
    """
    from catoni_cli.analysis.planning.pilot import from_pilot
    from catoni_cli.analysis.planning.plans import Goal, plans_for
    from catoni_cli.analysis.planning.suppositions import without_pilot
    from catoni_cli.analysis.sampling import from_figures, from_rows
    from catoni_cli.cli import samples
    from catoni_cli.cli.delivery import Delivery
    from catoni_cli.model.quantity import Mean, OfOneSample, Quantile, compared
    from catoni_cli.report.plans import plan_report

    refuse_spread(successes, knowledge)
    counts = successes.counts if successes else ()
    if files or successes:
        refuse(
            "supposes a rate, and a pilot its own data; give one of them",
            {"--expect": expect},
        )
    # Standard input is left alone unless the question needs a pilot, or speaks of its rows.
    of_rows = {"--pair": pair, "--average": average}
    wants_pilot = expect is None and bool(
        claim.gates or successes or given(sample, of_rows)
    )
    figures = {"--successes": counts or None}
    paths = modes.tables_named(files, figures) if files or wants_pilot else []
    delivery = Delivery(output, paths)
    asked: list[OfOneSample] = [*map(Quantile, q.values)] if q else [Mean()]
    question = claim.question(
        compared(asked, versus, ratio), knowledge.assumptions(population)
    )
    of_rates = question.known.says_nothing and bool(expect or successes)
    of_shares = of_rates or (question.known.low, question.known.high) == (0, 1)
    parsers.require_share("-x", sizes.deviation, of_shares and not ratio)
    goal = Goal(
        sizes=parsers.short_list(sizes.n),
        deviations=parsers.short_list(sizes.deviation),
        powers=parsers.short_list(power),
    )
    if paths:
        with samples.rows_in(
            paths, sample, question, pair=pair, average=average, successes=successes
        ) as source:
            pilot = from_rows(source, question)
        supposed, notices = from_pilot(pilot, question), pilot.notices
    elif counts:
        refuse("needs a pilot FILE", sample, of_rows)
        pilot = from_figures(counted(counts, versus), question)
        supposed, notices = from_pilot(pilot, question), ()
    else:
        refuse("needs a pilot FILE", sample, of_rows, {"--successes": successes})
        rates, notices = parsers.short_list(expect), ()
        supposed = without_pilot(question, rates, _baseline_rate(versus))

    def at_sizes(others: tuple[float, ...]) -> "list[Plan]":
        within = tuple(dict.fromkeys(min(n, population or n) for n in others))
        return plans_for(supposed, Goal(sizes=within), question)

    delivery.send(
        plan_report(
            plans_for(supposed, goal, question), at_sizes, sized=bool(goal.sizes)
        ),
        notices,
    )


def _baseline_rate(versus: str | None) -> float | None:
    try:
        return None if versus is None else parsers.share(versus)
    except InputError:
        raise InputError(
            "without a pilot, --versus is the baseline's true rate, such as 0.1"
        ) from None
