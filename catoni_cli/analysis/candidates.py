"""The candidates of a selection: columns matched by row, or groups."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.collectors import Arranged
from catoni_cli.analysis.gathering import Gathered, SampleSet, gathered, sample_set
from catoni_cli.analysis.matching import Matched, matched
from catoni_cli.analysis.matrix import COMPLETE_ONLY, partial_row_error
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.shaping import Shaping
from catoni_cli.analysis.source import Source, Stretch
from catoni_cli.model.wording import counted
from catoni_cli.numerics.arrays import Array, require


class Candidates(NamedTuple):
    samples: SampleSet
    matched: Matched | None  # None where the candidates' rows are unrelated
    counts: Array | None = None  # of each matched row


def candidates_of(
    source: Source,
    shaping: Shaping,
    question: Question,
    *,
    drop_partial_rows: bool = True,
) -> Candidates:
    """Without `drop_partial_rows`, skipping is refused where it would cost another's value."""
    if source.labellings:
        require(len(source.columns) == 1, "with groups as the candidates, give -c once")
        found = _of_groups(source, shaping, question, drop_partial_rows)
    else:
        require(
            source.pair is None, "--pair matches groups; give --by, or several files"
        )
        require(
            len(source.columns) > 1, "a selection needs at least two columns, or groups"
        )
        found = _of_columns(source, shaping, question, drop_partial_rows)
    require(found.samples.present.size > 1, "a selection needs at least two groups")
    require(found.samples.present, "a candidate has no values; drop it with --where")
    return found


def _of_columns(
    source: Source, shaping: Shaping, question: Question, drop: bool
) -> Candidates:
    dropped: list[float] = []
    if shaping.missing == "skip":
        source = replace(source, stretches=_complete_rows(source, dropped, drop))
    found = gathered(source, shaping, question, keep_order=True)
    least = np.array([part.least for part in found.columns])
    most = least
    if found.shaper.fills:
        most = np.array(
            [part.least if part.most is None else part.most for part in found.columns]
        )
    samples = _with_dropped(
        sample_set(found), int(sum(dropped)), "row", "a missing cell"
    )
    return Candidates(samples, Matched(least, most, 0), found.columns[0].counts)


def _with_dropped(samples: SampleSet, count: int, noun: str, lack: str) -> SampleSet:
    if not count:
        return samples
    return replace(
        samples,
        missing=np.maximum(samples.missing, count),
        missing_caveat=COMPLETE_ONLY,
        notices=(*samples.notices, f"skipped {counted(count, noun)} with {lack}"),
    )


def _complete_rows(
    source: Source, dropped: list[float], drop: bool
) -> Iterator[Stretch]:
    first = 0
    for stretch in source.stretches:
        absent = np.isnan(stretch.columns)
        if stretch.minus is not None:
            absent |= np.isnan(stretch.minus)
        complete = np.asarray(~absent.any(axis=0))
        if not drop and (
            error := partial_row_error(list(map(str, source.columns)), absent, first)
        ):
            raise error
        first += complete.size
        if complete.all():
            yield stretch
            continue
        lost = ~complete if stretch.counts is None else stretch.counts[~complete]
        dropped.append(lost.sum())
        if complete.any():
            yield stretch.subset(complete)


def _of_groups(
    source: Source, shaping: Shaping, question: Question, drop: bool
) -> Candidates:
    found = gathered(source, shaping, question)
    if source.pair is None:
        return Candidates(sample_set(found), None)
    missing = shaping.missing if drop or shaping.missing != "skip" else "error"
    part = found.columns[0]
    pairs = matched(part, list(range(part.sizes.size)), found.shaper, missing)
    require(pairs.least.size > 0, "--pair finds no label in every group")
    samples = sample_set(_with_values(found, pairs))
    if found.shaper.fills:
        return Candidates(
            replace(samples, missing=np.maximum(samples.missing, pairs.unmatched)),
            pairs,
        )
    return Candidates(
        _with_dropped(samples, pairs.unmatched, "label", "no value in some group"),
        pairs,
    )


def _with_values(found: Gathered, pairs: Matched) -> Gathered:
    sizes = np.full(len(pairs.least), pairs.least.shape[1])
    most = pairs.most.flatten() if found.shaper.fills else None
    return replace(found, columns=[Arranged(sizes, pairs.least.flatten(), most)])
