"""catoni threshold"""

from typing import Annotated

import typer

from catoni_cli.cli import modes, parsers
from catoni_cli.cli.app import LEARNING
from catoni_cli.cli.messages import tell
from catoni_cli.cli.options.classifiers import LabelledOptions
from catoni_cli.cli.options.flag import QUESTION
from catoni_cli.cli.options.output import OutputOptions
from catoni_cli.cli.options.question import Joint, LevelOptions
from catoni_cli.cli.options.tables import Files
from catoni_cli.cli.quick import command

EXAMPLES = [
    "seq 99 | sed 's/$/ 1/' | catoni threshold -c 1 --label 2 --precision 90%",
    "seq 99 | sed 's/$/ 1/' | catoni threshold -c 1 --label 2 --recall 90%",
]

Precision = Annotated[
    float | None,
    QUESTION.flag(
        "--precision P", parsers.share, "This share of accepted rows must be right."
    ),
]
Recall = Annotated[
    float | None,
    QUESTION.flag(
        "--recall R", parsers.share, "This share of positives must be accepted."
    ),
]
Specificity = Annotated[
    float | None,
    QUESTION.flag(
        "--specificity S", parsers.share, "This share of negatives must be rejected."
    ),
]
Matches = Annotated[
    str | None,
    QUESTION.flag(
        "--matches COL",
        parsers.name,
        "A row is positive if its label matches this column's.",
    ),
]


@command(LEARNING, "Where to cut a score, for a precision or a recall.", EXAMPLES)
def threshold(
    *,
    files: Files = None,
    rows: LabelledOptions,
    matches: Matches = None,
    precision: Precision = None,
    recall: Recall = None,
    specificity: Specificity = None,
    level: LevelOptions,
    joint: Joint = False,
    output: OutputOptions,
) -> None:
    """Choose t for "accept if the score is at least t", on the same rows that vouch for it.
    -c holds the scores, and --label is 1 where a row should be accepted.

    It gives the lowest t that is shown to reach all the targets, or for --recall alone the
    highest. If there is none, it exits 1.
    """
    from catoni_cli.analysis.classifying.thresholds import calibrated, question_for
    from catoni_cli.cli import samples
    from catoni_cli.cli.delivery import Delivery
    from catoni_cli.model.threshold import Targets
    from catoni_cli.report.sheet import notes_of
    from catoni_cli.report.thresholds import threshold_report

    paths = modes.tables_required("threshold", files)
    delivery = Delivery(output, paths)
    targets = Targets(precision, recall, specificity).checked()
    question = question_for(targets, level.single, joint)
    sample = rows.sample(equals=rows.equals, matches=matches)
    with samples.rows_in(paths, sample, question, label=rows.label) as source:
        found = calibrated(source, question, targets)
    report = threshold_report(found)
    # Having no threshold to print is a failed gate, and no bad usage.
    if output.text.get == "threshold" and not report.passed:
        for message in notes_of(report.records):
            tell(message)
        raise typer.Exit(1)
    delivery.send(report)
