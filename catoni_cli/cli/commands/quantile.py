"""catoni quantile"""

from catoni_cli.cli import modes
from catoni_cli.cli.app import ABOUT_A_SAMPLE
from catoni_cli.cli.options.knowledge import Binary, Range, assumptions
from catoni_cli.cli.options.output import OutputOptions
from catoni_cli.cli.options.question import ClaimOptions, Quantiles, Ratio, Versus
from catoni_cli.cli.options.tables import Average, Files, SampleOptions
from catoni_cli.cli.quick import command


@command(
    ABOUT_A_SAMPLE,
    "A median or a percentile, whatever the tails.",
    [
        "seq 1000 | catoni quantile -q 0.5,p99",
        "seq 1000 | catoni quantile -q 0.95 --at-most 970",
    ],
)
def quantile(
    *,
    files: Files = None,
    sample: SampleOptions,
    average: Average = None,
    q: Quantiles = None,
    claim: ClaimOptions,
    ends: Range = None,
    binary: Binary = False,
    versus: Versus = None,
    ratio: Ratio = False,
    output: OutputOptions,
) -> None:
    """Bound the true median of a column, or any percentile, or compare two.

    It assumes only independent draws from one law. An end that the sample is too small
    for is that of the --range, or else absent.
    """
    from catoni_cli.cli import samples
    from catoni_cli.cli.delivery import Delivery
    from catoni_cli.model.quantity import Quantile, compared
    from catoni_cli.report.intervals import interval_report

    paths = modes.tables_required("quantile", files)
    delivery = Delivery(output, paths)
    asked = [Quantile(one) for one in (q.values if q else [0.5])]
    question = claim.question(compared(asked, versus, ratio), assumptions(ends, binary))
    delivery.send(
        interval_report(samples.from_files(paths, sample, question, average=average))
    )
