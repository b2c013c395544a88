"""Answer a question about samples. Every fixed-sample confidence interval is made here.

The steps are: check that the question can be answered, divide eps among the claims, compute the
confidence limits with the chosen methods, and refuse a gate that the data cast doubt on.
eps is the probability that a guarantee fails, a gate is a pass/fail test of the true value, and a
record is one row of the output.
"""

from typing import NamedTuple, cast

import numpy as np

from catoni_cli.analysis import gate_checks
from catoni_cli.analysis.method_choice import MethodPicker, method_pickers
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.records import ClaimResults, build_intervals
from catoni_cli.analysis.rows.designs.labelled_samples import LabelledSamples
from catoni_cli.intervals.method import Data, Method
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.checks import require_few_records
from catoni_cli.model.choices import Side
from catoni_cli.model.interval import Intervals
from catoni_cli.model.level import Level, RecordLevels
from catoni_cli.model.quantity import Quantity
from catoni_cli.model.sampling import RowAverages, Sampling
from catoni_cli.numerics.arrays import Array, require


class Claim(NamedTuple):
    """A quantity to bound in every sample, and the level at which each sample bounds it."""

    quantity: Quantity
    level: Level


def answer(
    samples: LabelledSamples[Data], question: Question, sample_count: int | None = None
) -> Intervals:
    """Return a record for each sample, quantity, eps and (in `compare`) method.

    If these are only some of the run's samples, `sample_count` is how many it has in all.
    """
    sample_count = sample_count or samples.present.size
    claims = make_claims(question, samples.sampling, samples.assumptions, sample_count)
    if question.gate:
        gate_checks.refuse_rejected_spread(samples)
    # This matters only to the textbook methods, whose data are always plain samples.
    mean_only = isinstance(samples.sampling, RowAverages) or (
        isinstance(samples.data, Samples) and samples.data.mean_only
    )
    findings = [
        bound_claim(pick_method, samples, claim, question)
        for claim in claims
        for pick_method in method_pickers(
            question,
            claim.quantity,
            samples.sampling,
            samples.assumptions,
            mean_only=mean_only,
        )
    ]
    return build_intervals(samples, findings, question)


def side_for(question: Question, sampling: Sampling, assumptions: Assumptions) -> Side:
    """Return the side that eps is spent on, and refuse a question that no sample could answer."""
    pickers = method_pickers(question, question.quantities[0], sampling, assumptions)
    # What is asked of the method here depends on neither the size nor the level.
    method = pickers[0]((1,), Level())
    require(
        method.guaranteed or not question.gate,
        "a gate needs a guarantee, and so an assumption: use mean with --binary, "
        "--range A:B or (for a plain mean) --sigma S, or bound a quantile, which needs none",
    )
    side_asked, only_side = question.side_asked, method.only_side
    if only_side is None:
        return side_asked
    require(
        side_asked == only_side or (side_asked == "both" and not question.gate),
        f"a half-open --range gives only the {only_side} confidence limit; close the range, or add a variance",
    )
    return only_side


def make_claims(
    question: Question, sampling: Sampling, assumptions: Assumptions, sample_count: int
) -> list[Claim]:
    """Return a claim for each quantity and each eps of the question.

    If they must all hold at once, each eps gets a Bonferroni correction for every quantity of
    every sample.
    """
    side = side_for(question, sampling, assumptions)
    claim_count = sample_count * len(question.quantities)
    require_few_records(claim_count * len(question.eps))
    parts = claim_count if question.divides_eps else 1
    return [
        Claim(quantity, Level(eps, side).split_among(parts))
        for quantity in question.quantities
        for eps in question.eps
    ]


def bound_claim(
    pick_method: MethodPicker[Data],
    samples: LabelledSamples[Data],
    claim: Claim,
    question: Question,
) -> ClaimResults:
    """Compute one claim's confidence limits in every sample, and vet its gate."""
    gate = question.gate
    unequal_levels = _unequal_levels(samples, claim, question)
    finding = ClaimResults(samples, *claim, unequal_levels)
    # The data leave out the records with no values, so data[i] belongs to records[i].
    records = np.flatnonzero(samples.present)
    for method, indices in _batches_by_method(
        pick_method, samples.data.sizes, claim.level
    ):
        batch, batch_records = samples.data.take(indices), records[indices]
        level = claim.level
        if unequal_levels:  # samples ask for these only if their method accepts them
            level = cast(Level, unequal_levels.take(batch_records))
        limits = method.compute_limits(batch, level)
        name = method.name_in(question.choice.family if question.choice else "mean")
        finding.fill(batch_records, method, name, limits)
        finding.applied_theorems += method.applied_theorems_for(batch, level)
        if gate and "undecided" in gate.verdicts(limits.lower, limits.upper):
            finding.approx_n[batch_records] = method.size_to_decide(
                batch, limits, gate, level
            )

    def method_of(sample: Data, level: Level = claim.level) -> Method[Data]:
        """The method for a batch of one sample."""
        return pick_method(sample.sizes.ravel().tolist(), level)

    def verdict_at(record: int, level: Level) -> str:
        """The verdict that one record would get at another level."""
        sample = samples.data.take(records.searchsorted([record]))
        limits = method_of(sample, level).compute_limits(sample, level)
        return gate.verdict(limits.lower.item(), limits.upper.item())

    gate_checks.check_independence(finding, samples, gate, verdict_at)
    if gate:
        gate_checks.refuse_pass_by_cluster_weights(finding, samples, gate)
    if gate.fail_on == "refuted" and not finding.contradictions:
        # Imported here, because few runs need it, and start-up time counts.
        from catoni_cli.analysis.refutation import refuse_irrefutable

        refuse_irrefutable(finding, samples, gate, method_of)
    return finding


def _batches_by_method(
    pick_method: MethodPicker[Data], sizes: Array, level: Level
) -> list[tuple[Method[Data], Array]]:
    """Return each method with the indices of its samples, so that it solves them all at once.

    `sizes` has each sample's size; in a comparison, a row of two.
    """
    if (
        len(sizes) == 1
    ):  # There is nothing to group, and `np.unique` is slow to find that out.
        return [(pick_method(sizes.ravel().tolist(), level), np.arange(1))]
    distinct_sizes, size_indices = np.unique(
        sizes, return_inverse=True, axis=0 if sizes.ndim > 1 else None
    )
    # Each method gets a number, in the order of its first use.
    numbers: dict[Method[Data], int] = {}
    number_by_size = [
        numbers.setdefault(pick_method(arm_sizes, level), len(numbers))
        for arm_sizes in distinct_sizes.reshape(len(distinct_sizes), -1).tolist()
    ]
    number_by_sample = np.array(number_by_size)[size_indices]
    return [
        (method, np.flatnonzero(number_by_sample == number))
        for method, number in numbers.items()
    ]


def _unequal_levels(
    samples: LabelledSamples[Data], claim: Claim, question: Question
) -> RecordLevels | None:
    """Each record's level, if eps is divided and the samples say in what fractions."""
    if samples.eps_fractions is None or not question.divides_eps:
        return None
    whole = Level(claim.level.total, claim.level.side)
    return RecordLevels(
        whole.split_among(len(question.quantities)), samples.eps_fractions
    )
