"""`catoni compare`: every bound that the assumptions allow, side by side.

With a sample, it lists each method's confidence interval. With parameters, it ranks the
inequalities, beside a floor that no valid bound can beat. It compares methods, not
samples.

The command's parameters are its flags, and its docstring is its help text. It imports the
analysis only when it runs, so that help starts quickly.
"""

from dataclasses import replace
from typing import Annotated

from catoni_cli.cli.framework.command_group import PLANNING
from catoni_cli.cli.framework.quick import command
from catoni_cli.cli.inputs import modes
from catoni_cli.cli.inputs.textbook import NO_GATES, TextbookOptions
from catoni_cli.cli.options.assumptions import (
    AssumptionOptions,
    BoundFlag,
    DistFlag,
    build_assumptions,
    build_distribution,
)
from catoni_cli.cli.options.flag import refuse
from catoni_cli.cli.options.output import IntervalOutputOptions
from catoni_cli.cli.options.question import SumFlag, method_flag
from catoni_cli.cli.options.tables import FilesArgument


@command(
    PLANNING,
    "Every bound that my assumptions allow, side by side.",
    [
        "catoni compare -n 1000 --range 0:1 --sigma 0.1",
        "catoni compare -n 30..1e5:15 --range 0:1 --method kl,hoeffding --plot",
        "seq 200 | catoni compare --range 0:1000",
    ],
)
def compare(
    *,
    files: FilesArgument = None,
    textbook: TextbookOptions,
    of_sum: SumFlag = False,
    method: Annotated[str | None, method_flag("compare", "the rows' names")] = None,
    knowledge: AssumptionOptions,
    bound: BoundFlag = None,
    dist: DistFlag = None,
    output: IntervalOutputOptions,
) -> None:
    """Every bound that the assumptions allow, the tightest first.

    With parameters, they stand beside the floor that no bound on the sample mean can beat,
    and the normal approximation. With a sample, they stand beside Student's interval.
    It takes no gate, since a method must be chosen before looking. To compare two samples,
    use mean --versus.
    """
    from catoni_cli.analysis.textbook.inequalities import compare_inequalities
    from catoni_cli.bounds.reference_curves import TwoPointFloor
    from catoni_cli.cli.outputs.delivery import Delivery
    from catoni_cli.report.builders.textbook import ranking_report

    paths = modes.input_paths(files, textbook.sizes, {"--dist": dist})
    delivery = Delivery(output, paths)
    if paths:
        from catoni_cli.analysis.question import MethodChoice
        from catoni_cli.report.builders.intervals import comparison_report

        assumptions = replace(knowledge.assumptions(), bound=bound)
        intervals = textbook.sample_intervals(
            paths,
            None,
            assumptions,
            MethodChoice("compare", method),
            NO_GATES,
            {"--sum": of_sum},
        )
        delivery.send(comparison_report(intervals))
        return
    other_flags = {"--moment": knowledge.moment, "--kurtosis": knowledge.kurtosis}
    refuse(
        "needs a sample, since its interval's width depends on the data", other_flags
    )
    distribution = build_distribution(dist)
    tail = textbook.tail or "both"
    value_range, binary = knowledge.range, knowledge.binary
    sweep = [
        (
            build_assumptions(
                value_range, binary, variance, bound=bound, law=distribution
            ),
            label,
        )
        for variance, label in knowledge.spread.sweep()
    ]
    # The sets of assumptions differ only in their variance. The floor is for the first.
    assumptions = sweep[0][0]
    parameters = textbook.parameters(NO_GATES, assumptions, of_sum=of_sum)
    solution = compare_inequalities(sweep, tail, method, parameters)
    floor = TwoPointFloor.from_assumptions(assumptions, tail)
    delivery.send(
        ranking_report(
            solution, floor, methods_named=bool(method), caption=not output.no_caption
        )
    )
