"""catoni quantile"""

import typer

from catoni_cli.cli import modes
from catoni_cli.cli.app import ABOUT_A_SAMPLE
from catoni_cli.cli.command import examples, with_groups
from catoni_cli.cli.options.knowledge import Binary, Range, assumptions
from catoni_cli.cli.options.output import OutputOptions
from catoni_cli.cli.options.question import (
    GateOptions,
    Joint,
    LevelOptions,
    Quantiles,
    Ratio,
    SideOption,
    Versus,
)
from catoni_cli.cli.options.tables import Files, SampleOptions
from catoni_cli.cli.quick import QuickCommand

app = typer.Typer()


@app.command(
    cls=QuickCommand,
    rich_help_panel=ABOUT_A_SAMPLE,
    short_help="A median or a percentile, whatever the tails.",
    epilog=examples(
        "seq 1000 | catoni quantile -q 0.5,p99",
        "seq 1000 | catoni quantile -q 0.95 --at-most 970",
    ),
)
@with_groups
def quantile(
    *,
    files: Files = None,
    sample: SampleOptions,
    q: Quantiles = None,
    level: LevelOptions,
    side: SideOption = None,
    joint: Joint = False,
    ends: Range = None,
    binary: Binary = False,
    gates: GateOptions,
    versus: Versus = None,
    ratio: Ratio = False,
    output: OutputOptions,
) -> None:
    """Bound the true median of a column, or any percentile, or compare two.

    It assumes only independent draws from one law. An end that the sample is too small
    for is that of the --range, or else absent.
    """
    from catoni_cli.analysis.question import Question
    from catoni_cli.cli import samples
    from catoni_cli.cli.delivery import Delivery
    from catoni_cli.model.quantity import Quantile, compared
    from catoni_cli.report.intervals import interval_report

    paths = modes.tables_required("quantile", files)
    delivery = Delivery(output, paths)
    question = Question(
        known=assumptions(ends, binary),
        eps=level.values,
        side=side,
        joint=joint,
        quantities=compared([*map(Quantile, q.values if q else [0.5])], versus, ratio),
        gate=gates.gate,
        percentages=gates.percentages,
    )
    delivery.send(interval_report(samples.from_files(paths, sample, question)))
