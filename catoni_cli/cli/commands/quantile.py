"""`catoni quantile`: a distribution-free confidence interval for a median or another quantile.

With --versus, it bounds the difference or the ratio of two groups' quantiles. With --pair
too, it bounds a quantile of the matched pairs' differences or ratios.

The command's parameters are its flags, and its docstring is its help text. It imports the
analysis only when it runs, so that help starts quickly.
"""

from catoni_cli.cli.framework.command_group import ABOUT_A_SAMPLE
from catoni_cli.cli.framework.quick import command
from catoni_cli.cli.inputs import modes
from catoni_cli.cli.options.assumptions import BinaryFlag, RangeFlag, build_assumptions
from catoni_cli.cli.options.output import IntervalOutputOptions
from catoni_cli.cli.options.question import (
    ClaimOptions,
    PairFlag,
    QuantilesFlag,
    RatioFlag,
    VersusFlag,
)
from catoni_cli.cli.options.tables import AverageFlag, FilesArgument, SampleOptions


@command(
    ABOUT_A_SAMPLE,
    "A confidence interval for a median or a percentile.",
    [
        "seq 1000 | catoni quantile -q 0.5,p99",
        "seq 1000 | catoni quantile -q 0.95 --at-most 970",
    ],
)
def quantile(
    *,
    files: FilesArgument = None,
    sample: SampleOptions,
    average: AverageFlag = None,
    q: QuantilesFlag = None,
    claim: ClaimOptions,
    value_range: RangeFlag = None,
    binary: BinaryFlag = False,
    versus: VersusFlag = None,
    ratio: RatioFlag = False,
    pair: PairFlag = None,
    output: IntervalOutputOptions,
) -> None:
    """Give a confidence interval for a median or a percentile, or compare two.

    It assumes only independent draws from one distribution. If the sample is too small
    for a confidence limit, that limit is the endpoint of the --range, or else absent.

    With --versus and --pair, it bounds a quantile of the pairs' differences, or with --ratio
    of their ratios. Rows that share a label are averaged first.
    """
    from catoni_cli.cli.inputs import samples
    from catoni_cli.cli.outputs.delivery import Delivery
    from catoni_cli.model.quantity import Quantile, with_baseline
    from catoni_cli.report.builders.intervals import interval_report

    paths = modes.require_input_paths("quantile", files)
    delivery = Delivery(output, [*paths, versus])
    quantities = [Quantile(probability) for probability in (q.values if q else [0.5])]
    question = claim.question(
        with_baseline(quantities, versus, ratio), build_assumptions(value_range, binary)
    )
    delivery.send(
        interval_report(
            samples.answer_from_files(
                paths, sample, question, average=average, pair=pair
            )
        )
    )
