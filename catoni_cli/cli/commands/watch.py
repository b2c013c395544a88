"""catoni watch"""

from dataclasses import replace
from typing import Annotated

from catoni_cli.cli import modes, parsers
from catoni_cli.cli.app import ABOUT_A_SAMPLE
from catoni_cli.cli.options.flag import OUTPUT
from catoni_cli.cli.options.knowledge import Binary, Range, VarianceOptions, assumptions
from catoni_cli.cli.options.output import StreamOptions
from catoni_cli.cli.options.question import ClaimOptions, Versus
from catoni_cli.cli.options.tables import (
    File,
    RowOptions,
    SampleOptions,
    TableOptions,
    TallyOptions,
)
from catoni_cli.cli.quick import command
from catoni_cli.errors import InputError

Every = Annotated[
    int | None,
    OUTPUT.flag("--every N", parsers.whole(), "A record every N values; 1 by default."),
]


@command(
    ABOUT_A_SAMPLE,
    "A stream's mean, however often I look.",
    [
        "yes 1 | catoni watch --binary --at-least 90% --every 10",
        "yes 20 | catoni watch --above 200 --at-most 1% --every 100",
    ],
)
def watch(
    *,
    file: File = None,
    table: TableOptions,
    rows: RowOptions,
    claim: ClaimOptions,
    binary: Binary = False,
    ends: Range = None,
    spread: VarianceOptions,
    versus: Versus = None,
    every: Every = None,
    output: StreamOptions,
) -> None:
    """Bound a stream's true mean or rate as the lines arrive, and stop when you like.

    The intervals hold at all times at once. It needs values in arrival order, and
    --binary, a --range or a variance. With a gate, it exits as soon as that is decided.
    With --by and --versus it compares arms. In a file, a gate answers for every row.
    """
    from catoni_cli.cli.following import follow
    from catoni_cli.model.quantity import Mean, compared

    if not (paths := modes.tables_named([file] if file else None)):
        raise InputError(
            "watch needs a stream: pipe one in, as in tail -f log | catoni watch --range 0:1"
        )
    question = claim.question(
        compared([Mean()], versus), assumptions(ends, binary, spread.single)
    )
    question = replace(question, eps=(claim.level.single,))
    sample = SampleOptions(table, rows, TallyOptions())
    follow(paths, sample, question, every or 1, output)
