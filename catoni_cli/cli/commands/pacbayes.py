"""catoni pacbayes"""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from catoni_cli.cli import grids, modes, parsers
from catoni_cli.cli.app import LEARNING
from catoni_cli.cli.grids import Grid
from catoni_cli.cli.options.flag import (
    KNOWLEDGE,
    OUTPUT,
    QUESTION,
    at_most_one,
    group,
    refuse,
)
from catoni_cli.cli.options.knowledge import (
    Bound,
    Classes,
    Dist,
    Range,
    VarianceOptions,
    assumptions,
    law_of,
)
from catoni_cli.cli.options.output import OutputOptions
from catoni_cli.cli.options.question import (
    AtMost,
    GateOptions,
    LevelOptions,
    SizeOptions,
    Tail,
    method_flag,
)
from catoni_cli.cli.options.tables import File, MissingOption, TableOptions
from catoni_cli.cli.parsers import TwoNumbers
from catoni_cli.cli.quick import command
from catoni_cli.cli.textbook import are_shares, given_of
from catoni_cli.errors import InputError
from catoni_cli.model.percentage import for_percent_cells, refuse_percentage

if TYPE_CHECKING:
    from catoni_cli.report.model import Report


Kl = Annotated[
    Grid | None,
    KNOWLEDGE.flag(
        "--kl K",
        grids.grid(parsers.size(zero=True)),
        "KL(posterior || prior) in nats; also a list.",
    ),
]
Risk = Annotated[
    Grid | None,
    QUESTION.flag(
        "--risk R",
        grids.grid(parsers.maybe_share),
        "The posterior's empirical risk; also a list.",
    ),
]
Tilt = Annotated[
    float | None,
    QUESTION.flag(
        "--lambda L", parsers.size(), "For method catoni: a lambda chosen beforehand."
    ),
]
Draws = Annotated[
    int | None,
    KNOWLEDGE.flag(
        "--mc-draws N",
        parsers.whole(),
        "The risk is an average over N draws from the posterior.",
    ),
]


@group
class UniformOptions:
    spread: VarianceOptions
    tail: Tail = None
    expected: Annotated[
        bool,
        QUESTION.switch(
            "--expected", "Bound the largest gap's average over samples instead."
        ),
    ] = False
    bound: Bound = None
    dist: Dist = None


@group
class LossTableOptions:
    table: TableOptions
    missing: MissingOption = None
    prior: Annotated[
        parsers.Numbers | None,
        KNOWLEDGE.flag(
            "--prior W1,W2,...",
            parsers.weights,
            "Prior weights, one a column; equal by default.",
        ),
    ] = None
    weights: Annotated[
        str | None,
        OUTPUT.flag(
            "--weights OUT", parsers.path, "Write the posterior's weights to this file."
        ),
    ] = None


@command(
    LEARNING,
    "How high a predictor's true risk can be.",
    [
        "catoni pacbayes --risk 0.03 --kl 5000 -n 60000 --method all",
        "catoni pacbayes --risk 0.03 --kl 10..1e4 -n 60000",
        "catoni pacbayes -n 1e5 --risk 2.5 --kl 300 --variance 4 --bound 3",
        "catoni pacbayes -n 1000 --classes 100 --range 0:1",
    ],
)
def pacbayes(
    *,
    file: File = None,
    sizes: SizeOptions,
    risk: Risk = None,
    level: LevelOptions,
    method: Annotated[str | None, method_flag("pacbayes")] = None,
    tilt: Tilt = None,
    kl: Kl = None,
    classes: Classes = None,
    draws: Draws = None,
    ends: Range = None,
    uniform: UniformOptions,
    losses: LossTableOptions,
    at_most: AtMost = None,
    output: OutputOptions,
) -> None:
    """How high the true risk of a trained, randomised predictor can be.

    With --risk: a PAC-Bayes certificate (kl, maurer, mcallester, quadratic, catoni; or
    bennett, from a true variance and a --bound below the mean). Without it: the gap between
    empirical and true risk, for all posteriors within the KL budget (legendre, variance,
    bennett, bernstein, kl, hoeffding). With a column of losses for each hypothesis: the best
    posterior, and its certificate.
    """
    from catoni_cli.analysis.textbook.pacbayes import certifiers
    from catoni_cli.analysis.textbook.solving import Setting, solved
    from catoni_cli.cli.delivery import Delivery
    from catoni_cli.report.textbook import certificate_report

    budgets = {"--kl": kl, "--classes": classes}
    parameters = sizes, budgets, {"--risk": risk, "--dist": uniform.dist}
    paths = modes.tables_named([file] if file else None, *parameters)
    delivery = Delivery(output, paths, losses.weights)
    gates = GateOptions(at_most=at_most)
    if paths or risk:
        refuse(
            "does not go with a certificate, which bounds the true risk from above",
            {
                "--tail": uniform.tail,
                "--expected": uniform.expected,
                "--dist": uniform.dist,
            },
        )
    if paths:
        refuse("does not go with a table, which needs only the loss's --range", uniform)
        refuse("does not go with a table, whose risks are exact", {"--mc-draws": draws})
        delivery.send(_from_losses(paths[0], losses, ends, method, tilt, level, gates))
        return
    modes.refuse_without_table(losses)
    at_most_one(budgets)
    if not (kl or classes):
        raise InputError("pacbayes needs --kl K or --classes K, or a table of losses")
    logs: grids.Sweep = [
        (math.log(count or 1), swept)
        for count, swept in grids.swept("classes", classes)
    ]
    budget = grids.swept("kl", kl) if kl else logs
    if risk is None:
        refuse(
            "is for a certificate, which needs --risk",
            {"--lambda": tilt, "--mc-draws": draws},
        )
        delivery.send(
            _uniform(budget, uniform, ends, method, sizes, level, gates, bool(classes))
        )
        return
    if not (uniform.spread.sigma or uniform.spread.variance):
        ends = ends or TwoNumbers(0, 1)
    of_shares = are_shares(assumptions(ends))
    parsers.require_share("--risk", risk, of_shares)
    settings = []
    for (r, k, variance), swept in grids.together(
        grids.swept("risk", risk), budget, uniform.spread.sweep()
    ):
        known = assumptions(ends, False, variance, bound=uniform.bound)
        makers = certifiers(known, method, tilt, draws)
        settings.append(Setting([make(risk=r, kl=k) for make in makers], swept))
    given = given_of(sizes, level, gates, of_shares=of_shares)
    delivery.send(certificate_report(solved(settings, given)))


def _uniform(
    budget: grids.Sweep,
    options: UniformOptions,
    ends: TwoNumbers | None,
    method: str | None,
    sizes: SizeOptions,
    level: LevelOptions,
    gates: GateOptions,
    of_classes: bool,
) -> "Report":
    from catoni_cli.analysis.textbook.pacbayes import in_expectation, uniform_bounds
    from catoni_cli.analysis.textbook.solving import Setting, solved
    from catoni_cli.report.textbook import expectation_report, uniform_report

    law, settings = law_of(options.dist), []
    for (kl, variance), swept in grids.together(budget, options.spread.sweep()):
        known = assumptions(ends, False, variance, bound=options.bound, law=law)
        bounds = uniform_bounds(known, options.tail or "both", method, kl or 0)
        settings.append(Setting(bounds, swept))
    given = given_of(sizes, level, gates, of_shares=are_shares(known))
    if not options.expected:
        return uniform_report(solved(settings, given), of_classes)
    refuse(
        "does not go with --expected, which takes only -n",
        level,
        {"--deviation": sizes.deviation},
    )
    return expectation_report(in_expectation(settings, given), of_classes)


def _from_losses(
    path: str,
    options: LossTableOptions,
    ends: TwoNumbers | None,
    method: str | None,
    tilt: float | None,
    level: LevelOptions,
    gates: GateOptions,
) -> "Report":
    from catoni_cli.analysis.rows.history import refuse_misspelt_filters
    from catoni_cli.analysis.rows.percentages import range_in_points
    from catoni_cli.analysis.textbook.pacbayes import certifiers
    from catoni_cli.analysis.textbook.posterior import best_posterior
    from catoni_cli.cli.loading import Loader
    from catoni_cli.reading.filters import caveat_of
    from catoni_cli.reading.settings import Unit
    from catoni_cli.report.textbook import posterior_report

    known, eps, at_most = assumptions(ends), level.single, gates.gate.at_most
    if options.weights and len(certifiers(known, method, tilt, None)) > 1:
        raise InputError(
            "--weights needs a single --method, since each has its own posterior"
        )
    loader = Loader(options=options.table, missing=options.missing, gated=bool(gates))
    with loader.table(path, several=True) as table:
        columns = loader.columns(table, several=True)
        if table.first_unit(columns[0], loader.conditions(table)) == "%":
            known = range_in_points(known)
            at_most = at_most and for_percent_cells("--at-most", at_most)
        elif not are_shares(known):
            refuse_percentage("--at-most", at_most)
        makers = certifiers(known, method, tilt, None)
        names, cells = loader.numbers(table, columns, (known.low, known.high), Unit())
    if gates and not options.table.literal:
        refuse_misspelt_filters(loader.filters)
    best = best_posterior(
        names,
        cells,
        known,
        makers,
        eps=eps,
        prior=options.prior.values if options.prior else None,
        missing=options.missing,
        at_most=at_most,
    )
    report = posterior_report(
        replace(best, caveat=caveat_of(loader.filters) + best.caveat)
    )
    report.notices[:0] = loader.notices
    return report
