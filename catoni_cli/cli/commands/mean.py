"""catoni mean"""

import shlex
from typing import Annotated

from catoni_cli.cli import grids, modes, parsers
from catoni_cli.cli.app import ABOUT_A_SAMPLE
from catoni_cli.cli.grids import Grid
from catoni_cli.cli.options.flag import QUESTION, ROWS, given
from catoni_cli.cli.options.knowledge import KnowledgeOptions, Population
from catoni_cli.cli.options.output import OutputOptions
from catoni_cli.cli.options.question import ClaimOptions, Pair, Ratio, Versus
from catoni_cli.cli.options.successes import Successes, counted, refuse_spread
from catoni_cli.cli.options.tables import Files, SampleOptions
from catoni_cli.cli.options.weights import Sum, WeightOptions
from catoni_cli.cli.quick import command
from catoni_cli.errors import InputError

Per = Annotated[
    str | None,
    ROWS.flag(
        "--per COL",
        parsers.name,
        "Bound the column's true total over this one's. --range describes both.",
    ),
]
Trials = Annotated[
    Grid | None,
    QUESTION.flag(
        "-n --n N",
        grids.grid(parsers.whole(), whole=True),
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
    files: Files = None,
    sample: SampleOptions,
    successes: Successes = None,
    n: Trials = None,
    per: Per = None,
    claim: ClaimOptions,
    knowledge: KnowledgeOptions,
    population: Population = None,
    weights: WeightOptions,
    of_sum: Sum = False,
    versus: Versus = None,
    ratio: Ratio = False,
    pair: Pair = None,
    output: OutputOptions,
) -> None:
    """Bound the true mean of a column, a true rate, or the difference between two.

    Say what you knew before seeing the data, such as --binary or a --range, and get the
    tightest interval that it allows. With no assumption, the interval is only approximate.
    """
    from catoni_cli.analysis.answer import answer
    from catoni_cli.analysis.sampling import from_figures
    from catoni_cli.cli import samples
    from catoni_cli.cli.delivery import Delivery
    from catoni_cli.model.quantity import compared, from_means
    from catoni_cli.report.intervals import interval_report

    counts = successes.counts if successes else ()
    paths = modes.tables_named(files, {"--successes": counts or None, "-n": n})
    delivery = Delivery(output, [*paths, weights.sizes])
    refuse_spread(successes, knowledge)
    asked = compared([from_means(per=per is not None, total=of_sum)], versus, ratio)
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
        plain = per is None and not given(weights)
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
    figures = counted(counts, versus, grids.short_list(n))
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
        set(given(sample)) <= {"--column"}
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
