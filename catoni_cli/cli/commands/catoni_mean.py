"""catoni catoni-mean"""

from typing import Annotated

from catoni_cli.cli import modes, parsers
from catoni_cli.cli.app import TEXTBOOK
from catoni_cli.cli.options.flag import QUESTION, at_most_one, refuse
from catoni_cli.cli.options.knowledge import (
    Binary,
    Moment,
    Range,
    VarianceOptions,
    assumptions,
)
from catoni_cli.cli.options.output import OutputOptions
from catoni_cli.cli.options.question import GateOptions, method_flag
from catoni_cli.cli.options.tables import Files
from catoni_cli.cli.quick import command
from catoni_cli.cli.textbook import TextbookOptions

Alpha = Annotated[
    float | None,
    QUESTION.flag(
        "--alpha A",
        parsers.size(),
        "Set the estimator's scale, before seeing the data.",
    ),
]


@command(
    TEXTBOOK,
    "For heavy tails, by Catoni's estimator.",
    ["seq 200 | catoni catoni-mean --sigma 60", "catoni catoni-mean -x 0.5 --sigma 9"],
)
def catoni_mean(
    *,
    files: Files = None,
    common: TextbookOptions,
    method: Annotated[str | None, method_flag("catoni-mean")] = None,
    alpha: Alpha = None,
    spread: VarianceOptions,
    moment: Moment = None,
    ends: Range = None,
    binary: Binary = False,
    gates: GateOptions,
    output: OutputOptions,
) -> None:
    """Catoni's estimate of a mean, which outliers cannot drag, and its textbook interval.

    It needs a variance or a --moment; with neither, the interval is only approximate.
    Without a sample, give two of -n, --eps and -x to get the third. Methods: {methods}.
    """
    from catoni_cli.analysis.textbook.inequalities import solved_by
    from catoni_cli.cli.delivery import Delivery
    from catoni_cli.report.parameters import parameter_report

    paths = modes.tables_named(files, common.sizes)
    delivery = Delivery(output, paths)
    at_most_one({"--alpha": alpha, "--moment": moment})
    at_most_one({"--alpha": alpha, "--method": method})
    if paths:
        known = assumptions(ends, binary, spread.single, moment=moment)
        delivery.send(
            common.report(paths, None, known, "catoni-mean", method, gates, alpha=alpha)
        )
        return
    refuse(
        "needs a sample, since its interval's width depends on the data",
        {"--moment": moment},
    )
    given, tail = common.given(gates, assumptions(ends, binary)), common.tail or "both"
    sweep = [(assumptions(ends, binary, one), swept) for one, swept in spread.sweep()]
    solution = solved_by("catoni-mean", method, sweep, tail, given, alpha)
    delivery.send(parameter_report(solution))
