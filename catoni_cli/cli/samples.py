"""Ask the analysis about a sample, and report its answer."""

from dataclasses import replace
from typing import TYPE_CHECKING

from catoni_cli.analysis.answering import answer, answer_for_figures
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.source import Source
from catoni_cli.cli.options.question import GateOptions
from catoni_cli.cli.options.tables import SampleOptions
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.gate import Gate
from catoni_cli.model.interval import Intervals

if TYPE_CHECKING:
    from catoni_cli.cli.sources import Files


def files_of(
    paths: list[str],
    sample: SampleOptions,
    gates: GateOptions,
    question: Question,
    pair: str | None = None,
) -> "Files":
    # Here, so that a question about counts does not load the readers.
    from catoni_cli.cli.loading import Loader
    from catoni_cli.cli.sources import Files

    loader = Loader(
        options=sample.table, missing=sample.rows.missing, gated=bool(gates)
    )
    return Files(
        paths=paths,
        loader=loader,
        rows=sample.rows,
        tallies=sample.tallies,
        known=question.known,
        pair=pair,
    )


def with_gate(question: Question, gates: GateOptions, *, of_shares: bool) -> Question:
    return replace(
        question,
        gate=Gate(*gates.thresholds(of_shares=of_shares and not question.ratio)),
    )


def holds_shares(files: "Files", source: Source) -> bool:
    """Whether a gate may be written as a percentage."""
    rows = files.rows
    return (
        files.known.binary
        or source.truths
        or rows.equals is not None
        or rows.above is not None
    )


def from_files(
    paths: list[str],
    sample: SampleOptions,
    gates: GateOptions,
    question: Question,
    pair: str | None = None,
) -> Intervals:
    files = files_of(paths, sample, gates, question, pair)
    with files.opened() as (source, _):
        question = with_gate(question, gates, of_shares=holds_shares(files, source))
        found = answer(source, files.shaping, question)
    return replace(found, notices=(*files.loader.notices, *found.notices))


def from_figures(
    samples: list[Samples],
    gates: GateOptions,
    question: Question,
    baseline: Samples | None = None,
) -> Intervals:
    question = with_gate(question, gates, of_shares=question.known.binary)
    return answer_for_figures(samples, question, baseline)
