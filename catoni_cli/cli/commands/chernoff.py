"""catoni chernoff"""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from catoni_cli.cli import grids, modes, parsers
from catoni_cli.cli.app import TEXTBOOK
from catoni_cli.cli.grids import Grid
from catoni_cli.cli.options.flag import KNOWLEDGE, QUESTION, at_most_one, refuse
from catoni_cli.cli.options.knowledge import (
    Binary,
    Dist,
    Population,
    Range,
    assumptions,
    law_of,
)
from catoni_cli.cli.options.output import OutputOptions
from catoni_cli.cli.options.question import GateOptions, Observed, Sum, method_flag
from catoni_cli.cli.options.tables import Files, TableOptions
from catoni_cli.cli.quick import command
from catoni_cli.cli.textbook import TextbookOptions
from catoni_cli.errors import InputError

if TYPE_CHECKING:
    from catoni_cli.model.law import Law


OwnLaw = Annotated[
    str | None,
    KNOWLEDGE.flag(
        "--law FILE", parsers.path, "Draws from the values in a column of this file."
    ),
]
Rates = Annotated[
    str | None,
    KNOWLEDGE.flag(
        "--rates FILE",
        parsers.path,
        "Independent events, with a row for each one's chance.",
    ),
]
Relative = Annotated[
    bool, QUESTION.switch("--relative", "The deviation is a share of the law's mean.")
]
Cumulant = Annotated[
    Grid | None,
    QUESTION.flag(
        "--cumulant LAMBDAS",
        grids.grid(parsers.number, from_zero=True),
        "Tabulate the cumulant function at these points.",
    ),
]


@command(
    TEXTBOOK,
    "For draws from a known law.",
    [
        "catoni chernoff --dist poisson:3 -n 50 -x 1",
        "catoni chernoff --dist bernoulli:0.05 -x 0.1 --relative -e 2^-40 --get n",
        "catoni chernoff --dist bernoulli:1/3 --population 3000 -x 1/6 -e 2^-40",
        "catoni chernoff --dist bernoulli:0.1 --cumulant 0,1,5",
    ],
)
def chernoff(
    *,
    files: Files = None,
    common: TextbookOptions,
    of_sum: Sum = False,
    relative: Relative = False,
    observed: Observed = None,
    cumulant: Cumulant = None,
    method: Annotated[str | None, method_flag("chernoff")] = None,
    dist: Dist = None,
    law: OwnLaw = None,
    rates: Rates = None,
    population: Population = None,
    ends: Range = None,
    binary: Binary = False,
    gates: GateOptions,
    output: OutputOptions,
) -> None:
    """How far off the mean of draws from a known law can be, by Chernoff's bound.

    The laws, with their parameters in order, are bernoulli:p, binomial:trials,p,
    rademacher, poisson:rate, geometric:p, uniform:low,high, normal:mean,sigma,
    exponential:rate, gamma:shape,scale, chi2:df and laplace:mean,scale.

    Method exact solves with the true tail, which a --population needs. Its n is the least
    from which on the bound holds.

    A sample needs its --range, and gets the kl interval. Methods: {methods}.
    """
    from catoni_cli.analysis.textbook.inequalities import bounds_of
    from catoni_cli.analysis.textbook.solving import Setting, solved
    from catoni_cli.cli.delivery import Delivery
    from catoni_cli.numerics.arrays import floats
    from catoni_cli.report.textbook import cumulant_report, law_report

    laws = {"--dist": dist, "--law": law, "--rates": rates}
    scales = {"--sum": of_sum, "--relative": relative}
    paths = modes.tables_named(
        files, common.sizes, laws, {"--observed": observed, "--cumulant": cumulant}
    )
    delivery = Delivery(output, [*paths, law, rates])
    if paths or observed is not None:
        refused = laws | scales | {"--cumulant": cumulant, "--population": population}
        stated = assumptions(ends, binary)
        delivery.send(
            common.report(paths, observed, stated, "chernoff", method, gates, refused)
        )
        return
    at_most_one(laws)
    if rates:
        refuse(
            "does not go with --rates, which has a row for each event",
            {"-n": common.sizes.n},
        )
    known, notices = law_of(dist), list[str]()
    if path := law or rates:
        if len(common.sample.table.column or ()) > 1:
            raise InputError(
                f"{'--law' if law else '--rates'} takes one column; give -c once"
            )
        known, notices = (_read_law if law else _read_rates)(path, common.sample.table)
    stated = assumptions(None, law=known, population=population if known else None)
    given = common.given(
        gates, stated, of_sum=of_sum, relative=relative, reads_a_table=bool(path)
    )
    bounds = bounds_of(stated, common.tail or "both", "chernoff", method)
    assert known is not None
    refuse(
        "is for a sample; a known law has its own",
        {"--range": ends, "--binary": binary},
    )
    if cumulant:
        others = {"--tail": common.tail, "--method": method, "--population": population}
        unused = common.sizes, common.level, gates, scales, others
        refuse("does not go with --cumulant", *unused)
        delivery.send(cumulant_report(known, cumulant.values()), notices)
        return
    if rates:
        given = replace(given, sizes=floats([known.shares]))
    delivery.send(law_report(solved([Setting(bounds, {})], given), known), notices)


def _read_law(path: str, options: TableOptions) -> tuple["Law", list[str]]:
    from catoni_cli.analysis.rows.missing import Matrix
    from catoni_cli.bounds.laws import FiniteLaw
    from catoni_cli.cli.loading import Loader

    loader = Loader(options=options)
    with loader.table(path) as table:
        matrix = Matrix.of(*loader.numbers(table, loader.columns(table)))
    name = (
        f"the {matrix.n} values of {matrix.names[0]} themselves; "
        "this is no claim about the population that they came from"
    )
    return FiniteLaw(matrix.kept()[0], name=name), [*loader.notices, *matrix.notices]


def _read_rates(path: str, options: TableOptions) -> tuple["Law", list[str]]:
    from catoni_cli.bounds.laws import UnequalRates
    from catoni_cli.cli.loading import Loader
    from catoni_cli.reading.settings import Unit

    loader, unit = Loader(options=options, missing="error"), Unit()
    with loader.table(path) as table:
        _, (rates,) = loader.numbers(
            table,
            loader.columns(table),
            unit=unit,
            remedy="each event needs its chance",
        )
    notices = loader.notices
    if unit.name == "%":
        return UnequalRates(rates / 100), [*notices, "divided the percentages by 100"]
    if unit.name:
        raise InputError(
            f"--rates: a chance has no unit but %, and these are in {unit.name!r}"
        )
    return UnequalRates(rates), notices
