"""catoni watch"""

from typing import Annotated, ClassVar

from catoni_cli.cli import modes, parsers
from catoni_cli.cli.app import ABOUT_A_SAMPLE
from catoni_cli.cli.options.flag import GATES, OUTPUT, ROWS, group, refuse
from catoni_cli.cli.options.knowledge import Binary, Range, VarianceOptions, assumptions
from catoni_cli.cli.options.output import StreamOptions
from catoni_cli.cli.options.question import ClaimOptions, GateOptions, Versus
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
Independent = Annotated[
    bool,
    ROWS.switch(
        "--independent",
        "Under a gate: do not check whether neighbouring rows are too alike.",
    ),
]


@group
class _StreamGates(GateOptions):
    """With no --fail-on, which is for a finished sample."""

    fail_on: ClassVar[None] = None  # type: ignore[misc]


@group
class _StreamClaim(ClaimOptions):
    gates: _StreamGates


@group
class AlarmOptions:
    alarm_above: Annotated[
        parsers.Threshold | None,
        GATES.flag(
            "--alarm-above V",
            parsers.threshold,
            "Exit 1 as soon as the mean is shown to have gone above V.",
        ),
    ] = None
    alarm_below: Annotated[
        parsers.Threshold | None,
        GATES.flag("--alarm-below V", parsers.threshold, "The same, for below V."),
    ] = None


@command(
    ABOUT_A_SAMPLE,
    "A stream's mean, however often I look.",
    [
        "yes 1 | catoni watch --binary --at-least 90% --every 10",
        "yes 20 | catoni watch --above 200 --at-most 1% --every 100",
        "seq 900 | catoni watch --above 899 --alarm-above 10% --every 300",
    ],
)
def watch(
    *,
    file: File = None,
    table: TableOptions,
    rows: RowOptions,
    independent: Independent = False,
    claim: _StreamClaim,
    alarm: AlarmOptions,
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

    An alarm is for a mean that may change. It gives no interval, and needs only --binary
    or one end of a --range.
    """
    from catoni_cli.analysis.watching.alarm import AlarmWatch, alarm_question
    from catoni_cli.analysis.watching.watch import Watch
    from catoni_cli.cli.following import follow
    from catoni_cli.model.quantity import Mean, compared

    if not (paths := modes.tables_named([file] if file else None)):
        raise InputError(
            "watch needs a stream: pipe one in, as in tail -f log | catoni watch --range 0:1"
        )
    known, eps = assumptions(ends, binary, spread.single), claim.level.single
    if not claim.gates:
        refuse("needs a gate: --at-least or --at-most", {"--independent": independent})
    sample = SampleOptions(table, rows, TallyOptions(independent=independent))
    if not (alarm.alarm_above or alarm.alarm_below):
        question = claim.question(compared([Mean()], versus), known)
        follow(Watch, paths, sample, question, every or 1, output)
        return
    refuse(
        "does not go with an alarm, which tests each mean against its limit and bounds none",
        claim.gates,
        {"--side": claim.side, "--versus": versus},
    )
    above, below = (one and one.value for one in (alarm.alarm_above, alarm.alarm_below))
    question = alarm_question(known, eps, above, below)
    follow(AlarmWatch, paths, sample, question, every or 1, output)
