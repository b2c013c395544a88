"""catoni plan"""

from typing import TYPE_CHECKING, Annotated

from catoni_cli.cli import grids, modes, parsers
from catoni_cli.cli.app import PLANNING
from catoni_cli.cli.grids import Grid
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
from catoni_cli.cli.quick import command
from catoni_cli.errors import InputError

if TYPE_CHECKING:
    from catoni_cli.model.plan import Plan


def _true_value(text: str) -> float:
    return parsers.threshold(text).value


Expect = Annotated[
    Grid | None,
    QUESTION.flag(
        "--expect V",
        grids.grid(_true_value),
        "In place of a pilot: the true rate of 0/1 data, or with --sigma, the true mean.",
    ),
]
Power = Annotated[
    Grid | None,
    GATES.flag(
        "--power P",
        grids.grid(parsers.share),
        "The chance of passing the gate: 0.8 by default; also a list.",
    ),
]
PlannedVersus = Annotated[
    str | None,
    COMPARISON.flag(
        "--versus V",
        parsers.name,
        "The baseline's true rate or mean, or its label in a pilot.",
    ),
]
Split = Annotated[
    parsers.TwoNumbers | None,
    COMPARISON.flag(
        "--split A:B",
        parsers.split,
        "The sizes of the group and the baseline, such as 90:10; n is the group's.",
    ),
]


@command(
    PLANNING,
    "The sample size for the interval or gate that I will run.",
    [
        "catoni plan --binary -x 0.01",
        "catoni plan --expect 0.95 --at-least 0.93 --power 0.8,0.9",
        "catoni plan --expect 0.12 --versus 0.10 --at-least 0",
        "catoni plan --versus 18% -n 45000 --at-least 0",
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
    split: Split = None,
    pair: Pair = None,
    output: OutputOptions,
) -> None:
    """How many values mean or quantile will need, for a half-width (-x) or to pass a gate.

    Give the flags of the run that you plan. For a gate, also say what you suppose: a true
    rate or mean (--expect), or a pilot FILE. With -n, you get the power or the half-width
    instead; or if you suppose nothing, the smallest effect that can be seen.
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
            "supposes a true value, and a pilot its own data; give one of them",
            {"--expect": expect},
        )
    # Standard input is left alone unless the question needs a pilot, or speaks of its rows.
    of_rows = {"--pair": pair, "--average": average}
    # With -n, a gate needs none: the question is then the smallest effect.
    gated = bool(claim.gates) and expect is None
    one_column = not (power or versus)
    wants_pilot = expect is None and bool(successes or given(sample, of_rows))
    wants_pilot |= gated and bool(q or not sizes.n or (one_column and given(knowledge)))
    figures = {"--successes": counts or None}
    paths = modes.tables_named(files, figures) if files or wants_pilot else []
    delivery = Delivery(output, paths)
    asked: list[OfOneSample] = [*map(Quantile, q.values)] if q else [Mean()]
    question = claim.question(
        compared(asked, versus, ratio), knowledge.assumptions(population)
    )
    goal = Goal(
        sizes=grids.short_list(sizes.n),
        deviations=grids.short_list(sizes.deviation),
        powers=grids.short_list(power),
        split=split or (),
    )
    in_percent = False  # whether a pilot's cells are percentages
    if paths:
        with samples.rows_in(
            paths, sample, question, pair=pair, average=average, successes=successes
        ) as source:
            question = source.question
            pilot = from_rows(source, question)
            in_percent = pilot.subject.unit == "%"
        supposed, notices = from_pilot(pilot, question), pilot.notices
    elif counts:
        refuse("needs a pilot FILE", sample, of_rows)
        pilot = from_figures(counted(counts, versus), question)
        supposed, notices = from_pilot(pilot, question), ()
    else:
        refuse("needs a pilot FILE", sample, of_rows, {"--successes": successes})
        rates, notices = grids.short_list(expect), ()
        supposed = without_pilot(question, rates, _baseline_rate(versus))
        if gated and one_column and modes.tables_named(None):
            notices = (
                "standard input was not read; if it is a pilot, give - as the FILE",
            )

    of_rates = question.known.says_nothing and bool(expect or successes)
    of_shares = of_rates or (question.known.low, question.known.high) == (0, 1)
    parsers.require_share(
        "-x", sizes.deviation, of_shares and not (ratio or in_percent)
    )
    plans = plans_for(supposed, goal, question)

    def at_sizes(others: tuple[float, ...]) -> "list[Plan]":
        within = tuple(dict.fromkeys(min(n, population or n) for n in others))
        truths = supposed
        if plans[0].smallest:
            found = [*dict.fromkeys(plan.expect for plan in plans)]
            truths = without_pilot(question, found, _baseline_rate(versus))
        return plans_for(truths, Goal(sizes=within, split=goal.split), question)

    delivery.send(plan_report(plans, at_sizes, sized=bool(goal.sizes)), notices)


def _baseline_rate(versus: str | None) -> float | None:
    try:
        return None if versus is None else _true_value(versus)
    except InputError:
        raise InputError(
            "without a pilot, --versus is the baseline's true rate or mean, such as 0.1"
        ) from None
