"""`catoni bennett`: Bennett's inequality and its relatives, for bounded values of known variance.

It can be asked in two ways. With parameters, two of the sample size, the failure
probability and the deviation give the third. With a sample, it gives a confidence
interval for the true mean.

The command's parameters are its flags, and its docstring is its help text. It imports the
analysis only when it runs, so that help starts quickly.
"""

from typing import Annotated

from catoni_cli.cli.framework.command_group import TEXTBOOK
from catoni_cli.cli.framework.quick import command
from catoni_cli.cli.inputs import modes
from catoni_cli.cli.inputs.textbook import TextbookOptions
from catoni_cli.cli.options.assumptions import (
    BinaryFlag,
    BoundFlag,
    RangeFlag,
    VarianceOptions,
    build_assumptions,
)
from catoni_cli.cli.options.output import IntervalOutputOptions
from catoni_cli.cli.options.question import (
    GateOptions,
    ObservedFlag,
    SumFlag,
    method_flag,
)
from catoni_cli.cli.options.tables import FilesArgument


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
    files: FilesArgument = None,
    textbook: TextbookOptions,
    of_sum: SumFlag = False,
    observed: ObservedFlag = None,
    method: Annotated[str | None, method_flag("bennett")] = None,
    spread: VarianceOptions,
    bound: BoundFlag = None,
    value_range: RangeFlag = None,
    binary: BinaryFlag = False,
    gates: GateOptions,
    output: IntervalOutputOptions,
) -> None:
    """How far off the mean can be, from a variance and a bound: Bennett's inequality and its kin.

    Give two of -n, --eps and -x to get the third, or a sample for the textbook's interval.
    A sample with only a --range gets empirical Bernstein's. Methods: {methods}.
    """
    from catoni_cli.analysis.textbook.inequalities import solve_family
    from catoni_cli.cli.outputs.delivery import Delivery
    from catoni_cli.report.builders.parameters import parameter_report

    paths = modes.input_paths(files, textbook.sizes, {"--observed": observed})
    delivery = Delivery(output, paths)
    if paths or observed is not None:
        assumptions = build_assumptions(value_range, binary, spread.single, bound=bound)
        parameter_flags = {"--sum": of_sum}
        report = textbook.sample_report(
            paths, observed, assumptions, "bennett", method, gates, parameter_flags
        )
    else:
        parameters = textbook.parameters(
            gates, build_assumptions(value_range, binary), of_sum=of_sum
        )
        # One set of assumptions for each value of --sigma or --variance.
        sweep = [
            (build_assumptions(value_range, binary, variance, bound=bound), label)
            for variance, label in spread.sweep()
        ]
        tail = textbook.tail or "both"
        report = parameter_report(
            solve_family("bennett", method, sweep, tail, parameters)
        )
    delivery.send(report)
