"""catoni mean"""

import shlex
from typing import Annotated

from catoni_cli.cli.framework.command_group import ABOUT_A_SAMPLE
from catoni_cli.cli.framework.quick import command
from catoni_cli.cli.inputs import modes
from catoni_cli.cli.options.assumptions import AssumptionOptions, PopulationFlag
from catoni_cli.cli.options.flag import QUESTION, ROWS, typed_flag_names
from catoni_cli.cli.options.output import OutputOptions
from catoni_cli.cli.options.question import (
    ClaimOptions,
    PairFlag,
    RatioFlag,
    VersusFlag,
)
from catoni_cli.cli.options.successes import (
    SuccessesFlag,
    refuse_spread,
    samples_from_counts,
)
from catoni_cli.cli.options.tables import FilesArgument, SampleOptions
from catoni_cli.cli.options.weights import TotalFlag, WeightOptions
from catoni_cli.cli.parsing import grids, parsers
from catoni_cli.cli.parsing.grids import Grid
from catoni_cli.errors import InputError

Per = Annotated[
    str | None,
    ROWS.flag(
        "--per COL",
        parsers.decoded_name,
        "Bound the column's true total over this one's. --range describes both.",
    ),
]
Trials = Annotated[
    Grid | None,
    QUESTION.flag(
        "-n --n N",
        grids.grid_parser(parsers.whole_number_parser(), whole=True),
        "With --successes K: the N.",
    ),
]
_MEANINGS = {
    "--binary": "values that are 0 or 1",
    "--range A:B": "values in [A, B]",
    "--sigma S": "sd at most S",
    "--kurtosis K": "kurtosis at most K",
}


@command(
    ABOUT_A_SAMPLE,
    "A mean, a rate or a share: the tightest interval.",
    [
        "catoni mean --successes 950/1000 --at-least 93%",
        "catoni mean --successes 120/1000 --versus 100/1000",
        "seq 200 | catoni mean --range 0:1000",
        "seq 200 | catoni mean --above 190",
    ],
)
def mean(
    *,
    files: FilesArgument = None,
    sample: SampleOptions,
    successes: SuccessesFlag = None,
    n: Trials = None,
    per: Per = None,
    claim: ClaimOptions,
    knowledge: AssumptionOptions,
    population: PopulationFlag = None,
    weights: WeightOptions,
    of_sum: TotalFlag = False,
    versus: VersusFlag = None,
    ratio: RatioFlag = False,
    pair: PairFlag = None,
    output: OutputOptions,
) -> None:
    """Bound the true mean of a column, a true rate, or the difference between two.

    Say what you knew before seeing the data, such as --binary or a --range, and get the
    tightest interval that it allows. With no assumption, the interval is only approximate.
    """
    from catoni_cli.analysis.answer import answer
    from catoni_cli.analysis.sampling import from_figures
    from catoni_cli.cli.inputs import samples
    from catoni_cli.cli.outputs.delivery import Delivery
    from catoni_cli.model.quantity import quantity_for_mean_command, with_baseline
    from catoni_cli.report.builders.intervals import interval_report

    counts = successes.counts if successes else ()
    paths = modes.input_paths(files, {"--successes": counts or None, "-n": n})
    delivery = Delivery(output, [*paths, weights.sizes])
    refuse_spread(successes, knowledge)
    asked = with_baseline(
        [quantity_for_mean_command(per=per is not None, total=of_sum)], versus, ratio
    )
    question = claim.question(asked, knowledge.assumptions(population))
    if paths:
        found = samples.from_files(
            paths,
            sample,
            question,
            pair=pair,
            successes=successes,
            per=per,
            **weights.steps(paths, sample.table),
        )
        plain = per is None and not typed_flag_names(weights)
        simple = versus is None and plain
        hints = _hints(
            paths, sample, simple, found.zero_one, spreads=plain and not ratio
        )
        delivery.send(interval_report(found, hints))
        return
    if not counts:
        raise InputError(
            "mean needs a sample: a FILE, a pipe, or --successes K/N; to size one, use plan"
        )
    modes.refuse_without_table(sample, weights, {"--pair": pair, "--per": per})
    figures = samples_from_counts(counts, versus, grids.sweep_values(n))
    delivery.send(interval_report(answer(from_figures(figures, question), question)))


def _hints(
    paths: list[str],
    sample: SampleOptions,
    simple: bool,
    zero_one: bool,
    *,
    spreads: bool,
) -> list[str]:
    """Whole commands while they are short enough to copy; else just the flags to add."""
    words = [
        *paths,
        *(word for name in sample.table.column or () for word in ("-c", name)),
    ]
    command = shlex.join(["catoni", "mean", *words])
    whole = (
        set(typed_flag_names(sample)) <= {"--column"}
        and simple
        and "-" not in paths
        and len(command) < 40
    )
    flags = [name for name in _MEANINGS if zero_one or name != "--binary"]
    if not spreads:
        flags = flags[: flags.index("--range A:B") + 1]
    start = f"{command} " if whole else ""
    return [
        f"For a guarantee, {'state' if whole else 'add'} what you knew before seeing the data:",
        *(f"  {start}{name:12}  # {_MEANINGS[name]}" for name in flags),
    ]
