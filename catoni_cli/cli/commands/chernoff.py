"""catoni chernoff"""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from catoni_cli.cli import modes, parsers
from catoni_cli.cli.app import TEXTBOOK
from catoni_cli.cli.options.flag import KNOWLEDGE, QUESTION, at_most_one, refuse
from catoni_cli.cli.options.knowledge import Binary, Dist, Range, assumptions, law_of
from catoni_cli.cli.options.output import OutputOptions
from catoni_cli.cli.options.question import GateOptions, Observed, Sum, method_flag
from catoni_cli.cli.options.tables import Files, TableOptions
from catoni_cli.cli.parsers import Grid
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
Relative = Annotated[
    bool, QUESTION.switch("--relative", "The deviation is a share of the law's mean.")
]
Cumulant = Annotated[
    Grid | None,
    QUESTION.flag(
        "--cumulant LAMBDAS",
        parsers.grid(parsers.number, from_zero=True),
        "Tabulate the cumulant function at these points.",
    ),
]


@command(
    TEXTBOOK,
    "For draws from a known law.",
    [
        "catoni chernoff --dist poisson:3 -n 50 -x 1",
        "catoni chernoff --dist bernoulli:0.05 -x 0.1 --relative -e 2^-40 --get n",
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
    ends: Range = None,
    binary: Binary = False,
    gates: GateOptions,
    output: OutputOptions,
) -> None:
    """How far off the mean of draws from a known law can be, by Chernoff's bound.

    The laws, with their parameters in order, are bernoulli:p, binomial:trials,p,
    rademacher, poisson:rate, geometric:p, uniform:low,high, normal:mean,sigma,
    exponential:rate, gamma:shape,scale, chi2:df and laplace:mean,scale.

    A sample needs its --range, and gets the kl interval. Methods: {methods}.
    """
    from catoni_cli.analysis.textbook.inequalities import bounds_of
    from catoni_cli.analysis.textbook.solving import Setting, solved
    from catoni_cli.cli.delivery import Delivery
    from catoni_cli.report.bounds import cumulant_report, law_report

    laws = {"--dist": dist, "--law": law}
    scales = {"--sum": of_sum, "--relative": relative}
    paths = modes.tables_named(
        files, common.sizes, laws, {"--observed": observed, "--cumulant": cumulant}
    )
    delivery = Delivery(output, [*paths, law])
    if paths or observed is not None:
        refused = laws | scales | {"--cumulant": cumulant}
        delivery.send(
            common.report(
                paths,
                observed,
                assumptions(ends, binary),
                "chernoff",
                method,
                gates,
                refused,
            )
        )
        return
    at_most_one(laws)
    given = common.given(gates, of_sum=of_sum, reads_a_table=law is not None)
    known, notices = _read_law(law, common.sample.table) if law else (law_of(dist), [])
    bounds = bounds_of(
        assumptions(None, law=known), common.tail or "both", "chernoff", method
    )
    assert known is not None
    refuse(
        "is for a sample; a known law has its own",
        {"--range": ends, "--binary": binary},
    )
    if cumulant:
        others = {"--tail": common.tail, "--method": method}
        refuse(
            "does not go with --cumulant",
            common.sizes,
            common.level,
            gates,
            scales,
            others,
        )
        delivery.send(cumulant_report(known, cumulant.values()), notices)
        return
    given = replace(given, relative_to=known.mean if relative else None)
    delivery.send(law_report(solved([Setting(bounds)], given), known), notices)


def _read_law(path: str, options: TableOptions) -> tuple["Law | None", list[str]]:
    from catoni_cli.analysis.rows.missing import Matrix
    from catoni_cli.bounds.laws import FiniteLaw
    from catoni_cli.cli.loading import Loader

    if len(options.column or ()) > 1:
        raise InputError("--law takes one column; give -c once")
    loader = Loader(options=options)
    with loader.table(path) as table:
        matrix = Matrix.of(*loader.numbers(table, loader.columns(table)))
    name = (
        f"the {matrix.n} values of {matrix.names[0]} themselves; "
        "this is no claim about the population that they came from"
    )
    return FiniteLaw(matrix.kept()[0], name=name), [*loader.notices, *matrix.notices]
