"""The way from rows to an answer, which the command line and the library share."""

from dataclasses import replace

import numpy as np

from catoni_cli.analysis.gathering import Gathered, SampleSet, gathered, sample_set
from catoni_cli.analysis.one_sample import check_before_reading, intervals_of
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.shaping import Shaper, Shaping
from catoni_cli.analysis.source import Source
from catoni_cli.intervals.sample import Samples, Successes
from catoni_cli.model.choices import Missing
from catoni_cli.model.interval import Intervals
from catoni_cli.numerics.arrays import require


def answer(source: Source, shaping: Shaping, question: Question) -> Intervals:
    found = checked_and_gathered(source, shaping, question)
    if question.versus is None:
        return intervals_of(sample_set(found), question)
    return _compared(found, question.versus, shaping.missing, question)


def checked_and_gathered(
    source: Source, shaping: Shaping, question: Question
) -> Gathered:
    """What no sample could answer is refused before a row is read."""
    known = Shaper(source, shaping, question).known
    if question.versus is None:
        require(
            source.pair is None,
            "--pair needs --versus, the group to match the others with",
        )
    else:
        from catoni_cli.analysis.pairs import check_pairs
        from catoni_cli.analysis.two_samples import check_contrast

        require(
            bool(source.labellings), "--versus needs groups: several files, or --by"
        )
        check_contrast(question, known)
        if source.pair is not None:
            check_pairs(question, known)
    check_before_reading(question, known)
    return gathered(source, shaping, question)


def _compared(
    found: Gathered, versus: str, missing: Missing, question: Question
) -> Intervals:
    # Imported here, since most runs have one sample and start-up time counts.
    from catoni_cli.analysis.comparisons import comparisons_of, refuse_shared_clusters
    from catoni_cli.analysis.pairs import paired_contrasts
    from catoni_cli.analysis.two_samples import contrasts_of

    comparisons = comparisons_of(found.labels, versus)
    if found.source.pair is not None:
        return paired_contrasts(found, comparisons, missing, question)
    refuse_shared_clusters(found, comparisons)
    every = comparisons.in_each_column(len(found.columns), len(found.labels[0]))
    return contrasts_of(sample_set(found), every, question)


def answer_for_figures(
    samples: list[Samples], question: Question, baseline: Samples | None = None
) -> Intervals:
    """For samples that came with no rows behind them, such as counts of successes."""
    known, every = question.known, [*samples, *([] if baseline is None else [baseline])]
    if all(isinstance(one, Successes) for one in every):
        known = replace(known, binary=True)
    found = SampleSet.bare(Samples.joined(every), known)
    if baseline is None:
        return intervals_of(found, question)
    from catoni_cli.analysis.comparisons import Comparisons
    from catoni_cli.analysis.two_samples import contrasts_of

    check_before_reading(question, known)
    groups = np.arange(len(samples))
    return contrasts_of(
        found, Comparisons(groups, np.full_like(groups, groups.size)), question
    )
