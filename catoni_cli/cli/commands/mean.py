"""catoni mean"""

import re
import shlex
from typing import Annotated

from catoni_cli.cli import modes, parsers
from catoni_cli.cli.app import ABOUT_A_SAMPLE
from catoni_cli.cli.options.flag import QUESTION, given, refuse
from catoni_cli.cli.options.knowledge import KnowledgeOptions, Population
from catoni_cli.cli.options.output import OutputOptions
from catoni_cli.cli.options.question import ClaimOptions, Pair, Ratio, Versus
from catoni_cli.cli.options.tables import Files, SampleOptions
from catoni_cli.cli.parsers import Grid
from catoni_cli.cli.quick import command
from catoni_cli.errors import InputError

Successes = Annotated[
    parsers.Fraction | None,
    QUESTION.flag(
        "--successes K/N",
        parsers.fraction,
        "In place of a FILE: K of N values are 1, and the rest 0.",
    ),
]
Trials = Annotated[
    Grid | None,
    QUESTION.flag(
        "-n --n N",
        parsers.grid(parsers.whole(), whole=True),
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
    claim: ClaimOptions,
    knowledge: KnowledgeOptions,
    population: Population = None,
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
    from catoni_cli.intervals.sample import Successes as Counted
    from catoni_cli.model.quantity import Mean, compared
    from catoni_cli.report.intervals import BUY_A_GUARANTEE, interval_report

    paths = modes.tables_named(files, {"--successes": successes, "-n": n})
    delivery = Delivery(output, paths)
    question = claim.question(
        compared([Mean()], versus, ratio), knowledge.assumptions(population)
    )
    if paths:
        found = samples.from_files(paths, sample, question, pair=pair)
        report = interval_report(found)
        if BUY_A_GUARANTEE in report.advice:
            report.advice = _hints(paths, sample, versus, found.zero_one)
        delivery.send(report)
        return
    if successes is None:
        raise InputError(
            "mean needs a sample: a FILE, a pipe, or --successes K/N; to size one, use plan"
        )
    modes.refuse_without_table(sample, {"--pair": pair, "--joint": claim.joint})
    spread = {"--moment": knowledge.moment, "--kurtosis": knowledge.kurtosis}
    refuse(
        "does not go with --successes, whose values are 0 or 1",
        knowledge.spread,
        spread,
    )
    counted = [Counted(size, successes.successes) for size in _sizes(successes, n)]
    if versus is not None:
        counted.append(Counted(*_baseline(versus)))
    delivery.send(interval_report(answer(from_figures([*counted], question), question)))


def _sizes(successes: parsers.Fraction, n: Grid | None) -> list[float]:
    if successes.n is not None:
        refuse("is given by --successes K/N already; drop it", {"-n": n})
        return [successes.n]
    if n is None:
        raise InputError("--successes needs the size of the sample: write K/N")
    return list(parsers.short_list(n))


def _baseline(versus: str) -> tuple[int, int]:
    successes, n = (
        parsers.fraction(versus)
        if re.fullmatch(r"[\d_e.]+/[\d_e.]+", versus)
        else (0, None)
    )
    if n is None:
        raise InputError(
            "with --successes, --versus is the baseline's own K/N, such as 100/1000"
        )
    return n, successes


def _hints(
    paths: list[str], sample: SampleOptions, versus: str | None, zero_one: bool
) -> list[str]:
    """Whole commands while they are short enough to copy; else just the flags to add."""
    words = [
        *paths,
        *(word for name in sample.table.column or () for word in ("-c", name)),
    ]
    command = shlex.join(["catoni", "mean", *words])
    whole = (
        set(given(sample)) <= {"--column"}
        and versus is None
        and "-" not in paths
        and len(command) < 40
    )
    flags = [name for name in _MEANINGS if zero_one or name != "--binary"]
    start = f"{command} " if whole else ""
    return [
        f"For a guarantee, {'state' if whole else 'add'} what you knew before seeing the data:",
        *(f"  {start}{name:12}  # {_MEANINGS[name]}" for name in flags),
    ]
