"""`catoni threshold`: choose the cut-off for a classifier's score.

The cut-off is shown, with high probability, to reach a target precision, recall or
specificity. Each row holds a score and a true label.

The command's parameters are its flags, and its docstring is its help text. It imports the
analysis only when it runs, so that help starts quickly.
"""

from typing import Annotated

import typer

from catoni_cli.cli.framework.command_group import LEARNING
from catoni_cli.cli.framework.quick import command
from catoni_cli.cli.inputs import modes
from catoni_cli.cli.options.classifiers import LabelledOptions
from catoni_cli.cli.options.flag import QUESTION
from catoni_cli.cli.options.output import OutputOptions
from catoni_cli.cli.options.question import JointFlag, LevelOptions
from catoni_cli.cli.options.tables import FilesArgument
from catoni_cli.cli.outputs.messages import print_message
from catoni_cli.cli.parsing import parsers

EXAMPLES = [
    "seq 99 | sed 's/$/ 1/' | catoni threshold -c 1 --label 2 --precision 90%",
    "seq 99 | sed 's/$/ 1/' | catoni threshold -c 1 --label 2 --recall 90%",
]

PrecisionFlag = Annotated[
    float | None,
    QUESTION.flag(
        "--precision P",
        parsers.proportion,
        "At least this proportion of accepted rows must be right.",
    ),
]
RecallFlag = Annotated[
    float | None,
    QUESTION.flag(
        "--recall R",
        parsers.proportion,
        "At least this proportion of positives must be accepted.",
    ),
]
SpecificityFlag = Annotated[
    float | None,
    QUESTION.flag(
        "--specificity S",
        parsers.proportion,
        "At least this proportion of negatives must be rejected.",
    ),
]
MatchesFlag = Annotated[
    str | None,
    QUESTION.flag(
        "--matches COL",
        parsers.decoded_name,
        "A row is positive if its label matches this column's.",
    ),
]


@command(LEARNING, "A score's cut-off, for a guaranteed precision or recall.", EXAMPLES)
def threshold(
    *,
    files: FilesArgument = None,
    rows: LabelledOptions,
    matches: MatchesFlag = None,
    precision: PrecisionFlag = None,
    recall: RecallFlag = None,
    specificity: SpecificityFlag = None,
    level: LevelOptions,
    joint: JointFlag = False,
    output: OutputOptions,
) -> None:
    """Choose t for "accept if the score is at least t", with a guarantee from the same rows.
    -c holds the scores, and --label is 1 where a row should be accepted.

    It gives the lowest t that is shown to reach all the targets, or for --recall alone the
    highest. If there is none, it exits 1.
    """
    from catoni_cli.analysis.classifying.thresholds import (
        choose_group_thresholds,
        threshold_question,
    )
    from catoni_cli.cli.inputs import samples
    from catoni_cli.cli.outputs.delivery import Delivery
    from catoni_cli.model.threshold import Targets
    from catoni_cli.report.builders.thresholds import threshold_report
    from catoni_cli.report.renderers.sheet import note_lines

    paths = modes.require_input_paths("threshold", files)
    delivery = Delivery(output, paths)
    targets = Targets(precision, recall, specificity).checked()
    question = threshold_question(targets, level.single, joint)
    sample = rows.sample_options(equals=rows.equals, matches=matches)
    with samples.open_files(paths, sample, question, label=rows.label) as source:
        thresholds = choose_group_thresholds(source, question, targets)
    report = threshold_report(thresholds)
    # If no threshold reaches the targets, --get has nothing to print. That is a failed
    # test (exit 1), and must not be reported as bad usage (exit 2).
    if output.text.get == "threshold" and not report.passed:
        for message in note_lines(report.records):
            print_message(message)
        raise typer.Exit(1)
    delivery.send(report)
