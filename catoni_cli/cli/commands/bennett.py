"""catoni bennett"""

from typing import Annotated

from catoni_cli.cli import modes
from catoni_cli.cli.app import TEXTBOOK
from catoni_cli.cli.options.knowledge import (
    Binary,
    Bound,
    Range,
    VarianceOptions,
    assumptions,
)
from catoni_cli.cli.options.output import OutputOptions
from catoni_cli.cli.options.question import GateOptions, Observed, Sum, method_flag
from catoni_cli.cli.options.tables import Files
from catoni_cli.cli.quick import command
from catoni_cli.cli.textbook import TextbookOptions


@command(
    TEXTBOOK,
    "For bounded values with a small variance.",
    [
        "catoni bennett --variance 0.01 --bound 1 -x 0.005 --get n",
        "catoni bennett --sigma 0.05,0.1,0.2 --range 0:1 -n 1e2..1e5",
    ],
)
def bennett(
    *,
    files: Files = None,
    common: TextbookOptions,
    of_sum: Sum = False,
    observed: Observed = None,
    method: Annotated[str | None, method_flag("bennett")] = None,
    spread: VarianceOptions,
    bound: Bound = None,
    ends: Range = None,
    binary: Binary = False,
    gates: GateOptions,
    output: OutputOptions,
) -> None:
    """How far off the mean can be, from a variance and a bound: Bennett's inequality and its kin.

    Give two of -n, --eps and -x to get the third, or a sample for the textbook's interval.
    A sample with only a --range gets empirical Bernstein's. Methods: {methods}.
    """
    from catoni_cli.analysis.textbook.inequalities import solved_by
    from catoni_cli.cli.delivery import Delivery
    from catoni_cli.report.parameters import parameter_report

    paths = modes.tables_named(files, common.sizes, {"--observed": observed})
    delivery = Delivery(output, paths)
    if paths or observed is not None:
        known = assumptions(ends, binary, spread.single, bound=bound)
        refused = {"--sum": of_sum}
        report = common.report(
            paths, observed, known, "bennett", method, gates, refused
        )
    else:
        given = common.given(gates, assumptions(ends, binary), of_sum=of_sum)
        sweep = [
            (assumptions(ends, binary, variance, bound=bound), swept)
            for variance, swept in spread.sweep()
        ]
        tail = common.tail or "both"
        report = parameter_report(solved_by("bennett", method, sweep, tail, given))
    delivery.send(report)
