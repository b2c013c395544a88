"""Build the candidates that `fit select` chooses the best of: columns, groups or counts.

Columns are matched by row, and groups by --pair if it is given. Matched candidates can be
compared through their differences.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.chunks.row_source import RowChunk, RowSource
from catoni_cli.analysis.rows.chunks.transform import ValueTransform
from catoni_cli.analysis.rows.designs.labelled_samples import LabelledSamples
from catoni_cli.analysis.rows.designs.single_samples import build_single_samples
from catoni_cli.analysis.rows.grouping.collect_values import collect_values
from catoni_cli.analysis.rows.grouping.matched_values import (
    MatchedValues,
    match_on_labels,
)
from catoni_cli.analysis.rows.grouping.value_stores import GroupedValues
from catoni_cli.analysis.rows.missing import COMPLETE_ONLY, partial_row_error
from catoni_cli.analysis.rows.roles import ColumnRole
from catoni_cli.analysis.sampling import choose_sampling, samples_from_figures
from catoni_cli.intervals.sample import Samples
from catoni_cli.numerics.arrays import ULP, Array, object_array, require

_VALUES_AT_ONCE = 1 << 22


class Candidates(NamedTuple):
    """Each candidate's own sample, and their values side by side if those are matched."""

    samples: LabelledSamples[Samples]  # a sample for each candidate
    # Shape (candidates, rows), or None where the candidates' rows are unrelated.
    matched: MatchedValues | None
    counts: Array | None = None  # how many values each matched row stands for

    def differences(self, firsts: Array, seconds: Array) -> Iterator[Samples]:
        """Yield the row-by-row differences of pairs of candidates, a batch of pairs at a time.

        Pair i is candidate `firsts[i]` less candidate `seconds[i]`.
        """
        assert self.matched is not None
        lowest, highest, _ = self.matched
        n = lowest.shape[1]
        pairs_at_once = max(1, _VALUES_AT_ONCE // n)
        for start in range(0, firsts.size, pairs_at_once):
            first_batch, second_batch = (
                firsts[start : start + pairs_at_once],
                seconds[start : start + pairs_at_once],
            )
            counts = (
                None if self.counts is None else np.tile(self.counts, first_batch.size)
            )
            low, high = (
                lowest[first_batch] - highest[second_batch],
                highest[first_batch] - lowest[second_batch],
            )
            offsets = np.arange(first_batch.size + 1) * n
            yield Samples.from_bounds(low.ravel(), high.ravel(), offsets, counts)

    def difference_sums(self) -> tuple[Array, Array, float]:
        """Return the sums of every pair's differences, the sums of their squares, and an error
        bound.

        Both arrays have shape (candidates, candidates). Values are rescaled to [0, 1], and a
        missing one makes the difference as low as it can be. The bound is on how far rounding
        can have moved any of the sums.
        """
        assert self.matched is not None
        assumptions = self.samples.assumptions
        lowest, highest = (
            (values - assumptions.low) / assumptions.width
            for values in self.matched[:2]
        )
        counts = np.ones(lowest.shape[1]) if self.counts is None else self.counts
        sums = (lowest @ counts)[:, None] - highest @ counts
        # The sum of (a - b)² is expanded, so that one matrix product serves all the pairs.
        squares = (lowest**2 @ counts)[:, None] + highest**2 @ counts
        squares -= 2 * (lowest * counts) @ highest.T
        rounding_error = 4 * ULP * (counts.size + 8) * counts.sum()
        return sums, squares, rounding_error


def candidates_from_rows(source: RowSource, question: Question) -> Candidates:
    """Read the rows, and return the candidates: the groups if there are any, else the columns.

    Skipping a missing cell would drop the other candidates' values in its row or pair, so that
    is refused unless --missing skip is given.
    """
    steps = source.steps
    if source.label_decoders:
        require(
            len(source.value_names) == 1, "with groups as the candidates, give -c once"
        )
        candidates = _groups_as_candidates(source, question)
    else:
        require(
            not steps.has(ColumnRole.PAIR),
            "--pair matches groups; give --by, or several files",
        )
        require(
            len(source.value_names) > 1,
            "a selection needs at least two columns, or groups",
        )
        candidates = _columns_as_candidates(source, question)
    require(
        candidates.samples.present.size > 1, "a selection needs at least two groups"
    )
    require(
        candidates.samples.present, "a candidate has no values; drop it with --where"
    )
    return candidates


def candidates_from_counts(
    samples: list[Samples], question: Question, names: Sequence[str] = ()
) -> Candidates:
    """Return candidates that are unrelated counts of successes.

    With no `names`, each is called by its K/N. If two names are the same, all are numbered.
    """
    require(len(samples) > 1, "a selection needs at least two counts")
    labelled = samples_from_figures(samples, question)
    if not names:
        counts = zip(labelled.mean * labelled.n, labelled.n, strict=True)
        names = [f"{k:.0f}/{n:.0f}" for k, n in counts]
    if len({*names}) < len(names):
        names = [f"{position}: {name}" for position, name in enumerate(names, 1)]
    return Candidates(replace(labelled, group=object_array(list(names))), None)


def _columns_as_candidates(source: RowSource, question: Question) -> Candidates:
    """Return the columns as candidates that are matched by row."""
    dropped: list[float] = []
    missing_rule = source.steps.missing
    if missing_rule.policy == "skip":
        source = replace(source, chunks=_complete_rows(source, dropped))
    collected = collect_values(
        source, ValueTransform(source, question), keep_order=True
    )
    lowest = np.array([column.lowest for column in collected.columns])
    highest = lowest
    if missing_rule.fills:
        highest = np.array([column.highest for column in collected.columns])
    samples = build_single_samples(
        collected,
        choose_sampling(question, source, may_be_averages=collected.may_be_averages),
    )
    notices = missing_rule.notices(sum(dropped), "row", " with a missing cell")
    return Candidates(
        _note_dropped_rows(samples, sum(dropped), notices),
        MatchedValues(lowest, highest, 0),
        collected.columns[0].counts,
    )


def _note_dropped_rows(
    samples: LabelledSamples[Samples], count: float, notices: tuple[str, ...]
) -> LabelledSamples[Samples]:
    """Return the samples with `count` incomplete rows or labels reported as missing."""
    if not count:
        return samples
    return replace(
        samples,
        missing=np.maximum(samples.missing, count),
        missing_caveat=COMPLETE_ONLY,
        notices=samples.notices + notices,
    )


def _complete_rows(source: RowSource, dropped: list[float]) -> Iterator[RowChunk]:
    """Yield the chunks without their incomplete rows, and append each one's count to `dropped`."""
    rows_before, names = 0, source.value_names
    for chunk in source.chunks:
        absent = np.isnan(chunk.value_columns)
        if (minus := chunk.column(ColumnRole.MINUS)) is not None:
            absent |= np.isnan(minus)
        complete = np.asarray(~absent.any(axis=0))
        skips_unasked = source.steps.missing.requested is None
        if skips_unasked and (error := partial_row_error(names, absent, rows_before)):
            raise error
        rows_before += complete.size
        counts = chunk.column(ColumnRole.COUNT)
        if counts is None:
            counts = np.ones(complete.size)
        dropped.append(counts[~complete].sum())
        if source.steps.block:  # a row with a count of 0 keeps its place in its block
            yield chunk._replace(
                cells={**chunk.cells, ColumnRole.COUNT: [counts * complete]}
            )
        elif complete.all():
            yield chunk
        elif complete.any():
            yield chunk.subset(complete)


def _groups_as_candidates(source: RowSource, question: Question) -> Candidates:
    """Return the groups as candidates, matched on their --pair labels if there are any."""
    pair_columns, missing_rule = (
        source.steps.named(ColumnRole.PAIR),
        source.steps.missing,
    )
    if pair_columns:
        # A candidate's own sample is its averages over each label, just as for --cluster.
        columns = {
            **source.steps.columns,
            ColumnRole.CLUSTER: pair_columns,
            ColumnRole.PAIR: (),
        }
        source = replace(source, steps=replace(source.steps, columns=columns))
    collected = collect_values(source, ValueTransform(source, question))
    source.history.require_comparable_units()
    sampling = choose_sampling(
        question, source, may_be_averages=collected.may_be_averages
    )
    if not pair_columns:
        return Candidates(build_single_samples(collected, sampling), None)
    (column,) = collected.columns
    all_groups = list(range(column.sizes.size))
    pairs = match_on_labels(
        column,
        all_groups,
        collected.transform.assumptions,
        missing_rule.requested or "error",
    )
    require(pairs.lowest.size > 0, "--pair finds no label in every group")
    sizes = np.full(len(pairs.lowest), pairs.lowest.shape[1])
    kept = GroupedValues(
        sizes,
        pairs.lowest.flatten(),
        pairs.highest.flatten() if missing_rule.fills else None,
    )
    samples = build_single_samples(replace(collected, columns=[kept]), sampling)
    if missing_rule.fills:
        missing = np.maximum(samples.missing, pairs.unmatched)
        return Candidates(replace(samples, missing=missing), pairs)
    notices = missing_rule.notices(
        pairs.unmatched, "label", " with no value in some group"
    )
    return Candidates(_note_dropped_rows(samples, pairs.unmatched, notices), pairs)
