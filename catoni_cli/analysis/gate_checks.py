"""Refuse a gate (a pass/fail test) when the data cast doubt on what its verdict would rest on.

There are three checks: that a stated variance is plausible, that the rows look independent, and
that a quantile does not pass only because of how clusters are weighted. They only ever withhold
an answer, so no guarantee rests on them. See "Checks on the rows" in docs/theorems/checks.md.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from catoni_cli.analysis.dependence import KEEP_ONE_ROW_EACH, Dependence
from catoni_cli.analysis.records import ClaimResults
from catoni_cli.analysis.rows.designs.labelled_samples import LabelledSamples
from catoni_cli.errors import InputError
from catoni_cli.intervals.method import Data
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.quantity import (
    Contrast,
    Mean,
    Quantile,
    Quantity,
    in_each_sample,
    q_of,
)
from catoni_cli.model.sampling import (
    ClusterSampling,
    IndependentRows,
    PairedSampling,
    ProxySampling,
    RowsOfTrials,
    TwoArms,
    innermost_sampling,
)
from catoni_cli.numerics.arrays import Array

# The --block to suggest, as a multiple of the variance factor.
_BLOCK_ROWS_PER_FACTOR = 10
# With fewer blocks than this, an interval is too wide to decide all but the loosest gate.
_MIN_BLOCKS = 30


def refuse_rejected_spread(samples: LabelledSamples[Any]) -> None:
    """Refuse an assumed variance, moment or kurtosis that a sample shows to be false."""
    # In a comparison, the assumptions describe the samples behind it, and not the comparison.
    described = samples.variance_samples or samples
    if not described.assumptions.has_spread:
        return
    # Imported here, because few runs need it, and start-up time counts.
    from catoni_cli.intervals.means.assumption_checks import first_rejection

    if rejection := first_rejection(described.data, described.assumptions):
        index, cause = rejection
        record = np.flatnonzero(described.present)[index]
        cause += (
            "; state a larger bound, or run catoni-mean with no bound for an estimate"
        )
        raise InputError(described.locate_message(record, cause))


def check_independence(
    finding: ClaimResults,
    samples: LabelledSamples[Data],
    gate: Gate,
    verdict_at: Callable[[int, Level], str],
) -> None:
    """Add a note to each record whose rows are dependent, and refuse a gate that rests on them.

    `verdict_at` gives a record's verdict at another level.
    """
    factors = samples.variance_factors.get(q_of(finding.quantity), np.ones(0))
    of_trials = isinstance(innermost_sampling(samples.sampling), RowsOfTrials)
    compares_two_arms = isinstance(samples.sampling, TwoArms)

    def survives(record: int, dependence: Dependence) -> bool:
        """Whether a record's verdict would stand if its interval allowed for the dependence."""
        verdict = gate.verdict(finding.lower[record], finding.upper[record])
        if verdict == "undecided":
            return True
        level = dependence.stricter(finding.level_of(record))
        return level is not None and verdict_at(record, level) == verdict

    for record in np.flatnonzero(factors > 1).tolist():
        dependence = Dependence(factors.item(record), compares_two_arms, of_trials)
        finding.add_note(record, dependence.note)
        if gate and dependence.voids(partial(survives, record, dependence)):
            remedy = samples.dependence_remedy or _dependence_remedy(
                finding, samples, gate, record, dependence.factor
            )
            raise InputError(samples.locate_message(record, dependence.refusal(remedy)))


def _dependence_remedy(
    finding: ClaimResults,
    samples: LabelledSamples[Data],
    gate: Gate,
    record: int,
    factor: float,
) -> str:
    """Suggest the flags that would turn a record's rows into independent observations.

    `factor` is how many times as much the mean varies as it would for independent rows.
    """
    if isinstance(samples.sampling, TwoArms):
        return _remedy_for_two_arms(samples.sampling, finding.quantity)
    sampling = innermost_sampling(samples.sampling)
    if isinstance(sampling, ProxySampling):
        return KEEP_ONE_ROW_EACH
    if isinstance(sampling, PairedSampling):
        return "pass --pair COL with a coarser label"
    current_block = sampling.block if isinstance(sampling, ClusterSampling) else 1
    if not current_block:
        return "pass --cluster COL with a coarser label"
    block_rows = float(f"{_BLOCK_ROWS_PER_FACTOR * factor * current_block:.1g}")
    block_count = samples.n[record] * current_block // block_rows
    needed = _fewest_observations_to_decide(finding, samples, gate, record)
    use_runs = "pass --cluster COL if a column labels separate runs"
    if block_count < max(_MIN_BLOCKS, needed):
        return f"collect more rows (these are too few for --block), or {use_runs}"
    # The verdict did not survive the larger variance, so blocks of these rows seldom give one.
    return (
        f"pass --block {block_rows:.0f} for a wider interval from {block_count:.0f} blocks "
        f"(deciding the gate will probably take more rows as well), or {use_runs}"
    )


def _remedy_for_two_arms(sampling: TwoArms, quantity: Quantity) -> str:
    """Suggest what to do when the rows of two compared groups are autocorrelated.

    A common cause is that both groups list the same items, from the easiest to the hardest.
    """
    flag = "--cluster" if quantity.can_average_rows else "--average"
    use_runs = f"measure several runs of each and pass {flag} COL with the run's label"
    can_pair = isinstance(in_each_sample(quantity), Mean | Quantile)
    if not (can_pair and sampling.inner == IndependentRows()):
        return use_runs
    return (
        "if both groups were measured on the same items, pass --pair COL with the item's "
        f"label; otherwise {use_runs}"
    )


def _fewest_observations_to_decide(
    finding: ClaimResults, samples: LabelledSamples[Data], gate: Gate, record: int
) -> float:
    """Return a sample size below which no valid method could reach this record's verdict.

    The verdict is wrong if some proportion p of the distribution is more extreme than all the
    data. A sample of n misses that part with probability (1 - p)^n, which must be below eps.
    For example, a 0.99 quantile needs 299 observations for an upper limit at eps = 0.05.
    """
    estimate, q = finding.estimate.item(record), q_of(finding.quantity)
    assumptions = samples.assumptions
    threshold = min(gate.thresholds, key=lambda value: abs(value - estimate))
    needs_upper_limit = estimate < threshold
    if q is not None:
        unseen = 1 - q if needs_upper_limit else q
    elif isinstance(finding.quantity, Mean) and not assumptions.has_spread:
        endpoint = assumptions.high if needs_upper_limit else assumptions.low
        unseen = (threshold - estimate) / ((endpoint - estimate) or math.inf)
    else:
        return 0
    if not 0 < unseen < 1:
        return 0
    return finding.level_of(record).log / -math.log1p(-unseen)


def refuse_pass_by_cluster_weights(
    finding: ClaimResults, samples: LabelledSamples[Any], gate: Gate
) -> None:
    """Refuse a gate on a quantile that passes by cluster, but fails over all the rows.

    Each cluster weighs the same in the quantile, so many small clusters can outvote a few large
    ones that hold most of the rows: a hundred users with one fast request each would hide one
    user with a thousand slow ones.
    """
    two_arms = isinstance(samples.sampling, TwoArms)
    unit_sampling = innermost_sampling(samples.sampling)
    q = q_of(finding.quantity)
    is_quantile = isinstance(in_each_sample(finding.quantity), Quantile)
    if (
        not (is_quantile and isinstance(unit_sampling, ClusterSampling))
        or unit_sampling.averaged
    ):
        return
    # Imported here, because few runs need it, and start-up time counts.
    from catoni_cli.intervals.comparing.two_samples import decimal_contrast

    data = samples.data
    row_quantiles: Array = (data.arms if two_arms else data).quantiles_of_rows(q)
    if isinstance(finding.quantity, Contrast):
        row_quantiles = decimal_contrast(
            row_quantiles[data.first_indices],
            row_quantiles[data.second_indices],
            finding.quantity.ratio,
        )
    records = np.flatnonzero(samples.present)
    is_shown = gate.verdicts(finding.lower, finding.upper)[records] == "shown"
    fails_over_rows = gate.verdicts(row_quantiles, row_quantiles) == "refuted"
    for index in np.flatnonzero(is_shown & fails_over_rows):
        cause = (
            f"the gate passes only because each {unit_sampling.label} weighs the same: over all the "
            f"rows the figure is {row_quantiles[index]:.6g}; test the large clusters separately, with --where"
        )
        raise InputError(samples.locate_message(records[index], cause))
