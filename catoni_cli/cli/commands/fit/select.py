"""`catoni fit select`: find the candidate with the best true mean, and rule out others.

The candidates, such as models, are a table's columns, groups of its rows, several files,
or the counts of --successes.

The command's parameters are its flags, and its docstring is its help text. It imports the
analysis only when it runs, so that help starts quickly.
"""

from typing import Annotated

from catoni_cli.cli import modes
from catoni_cli.cli.framework.command_group import COMPARING
from catoni_cli.cli.options.flag import QUESTION
from catoni_cli.cli.options.knowledge import KnowledgeOptions
from catoni_cli.cli.options.output import OutputOptions
from catoni_cli.cli.options.question import LevelOptions, Pair
from catoni_cli.cli.options.successes import Successes, counted, refuse_spread
from catoni_cli.cli.options.tables import Files, SampleOptions
from catoni_cli.cli.quick import command

EXAMPLE = "seq 99 | awk '{print $1%2, $1%9==0}' | catoni fit select --binary"

MaximizeFlag = Annotated[
    bool,
    QUESTION.switch("--maximize", "The values are scores: choose the largest mean."),
]
RanksFlag = Annotated[
    bool,
    QUESTION.switch("--ranks", "Bound every candidate's true rank, where 1 is best."),
]


@command(
    COMPARING,
    "Which of several is best, and which are ruled out.",
    [EXAMPLE, f"{EXAMPLE} --ranks"],
)
def select(
    *,
    files: Files = None,
    sample: SampleOptions,
    successes: Successes = None,
    maximize: MaximizeFlag = False,
    ranks: RanksFlag = False,
    level: LevelOptions,
    knowledge: KnowledgeOptions,
    pair: Pair = None,
    output: OutputOptions,
) -> None:
    """Which candidate has the smallest true mean, which are ruled out, and by how much.

    The candidates are columns, matched by row; or groups (--by, or several files), which
    --pair matches. A row that lacks one of its values is an error, unless --missing is given.
    """
    from catoni_cli.analysis.question import Question
    from catoni_cli.analysis.ranking.candidates import candidates_of, counted_candidates
    from catoni_cli.analysis.ranking.selection import selection
    from catoni_cli.cli import samples
    from catoni_cli.cli.delivery import Delivery
    from catoni_cli.report.selection import selection_report

    counts = successes.counts if successes and not files else ()
    paths = [] if counts else modes.require_input_paths("fit select", files)
    delivery = Delivery(output, paths)
    refuse_spread(successes, knowledge)
    question = Question(known=knowledge.assumptions(), eps=(level.single,), joint=True)
    if counts:
        modes.refuse_without_table(sample, {"--pair": pair})
        candidates = counted_candidates(counted(counts, None), question)
    else:
        candidates_are_columns = (
            len(paths) == 1 and not sample.rows.by and not successes
        )
        with samples.rows_in(
            paths,
            sample,
            question,
            pair=pair,
            successes=successes,
            all_columns=candidates_are_columns,
        ) as source:
            question = source.question
            candidates = candidates_of(source, question)
    delivery.send(selection_report(selection(candidates, question, maximize, ranks)))
