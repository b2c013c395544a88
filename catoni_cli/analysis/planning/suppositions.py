"""What a plan supposes of the data: a rate, a pilot, or the widest case."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from catoni_cli.analysis.answering import checked_and_gathered
from catoni_cli.analysis.comparisons import (
    NO_BASELINE,
    Comparisons,
    comparisons_of,
    refuse_shared_clusters,
)
from catoni_cli.analysis.gathering import Gathered, SampleSet, sample_set
from catoni_cli.analysis.one_sample import check_before_reading, refuse_rejected
from catoni_cli.analysis.pairs import differences_of, pairs_of
from catoni_cli.analysis.planning.shapes import Shape
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.shaping import Shaping
from catoni_cli.analysis.source import Source
from catoni_cli.analysis.two_samples import check_contrast, contrast_subject
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Missing
from catoni_cli.model.claim import Subject
from catoni_cli.model.gate import Gate
from catoni_cli.numerics.arrays import floats, require, shown

_LIKE_THE_PILOT = "that the data are like the pilot's, whose own luck it ignores"
_NEEDS_KNOWLEDGE = (
    "plan needs an assumption, as a guarantee does: --binary, --range A:B or --sigma S"
)


@dataclass(frozen=True, kw_only=True)
class Supposition:
    known: Assumptions
    subject: Subject
    words: str
    shape: Shape | None  # None for a quantile with no pilot
    baseline: Shape | None = None
    ratio: bool = False
    q: float | None = None
    widest: bool = False  # nothing is known of the truth
    expect: float = math.nan
    pilot: Samples | None = None
    gate: Gate | None = None  # on these values, where it is not the one asked for
    column: str | None = None
    group: str | None = None
    baseline_name: str | None = None
    unit: str = "values"
    caveat: str = ""


def without_pilot(
    question: Question, rates: Sequence[float], baseline: float | None
) -> list[Supposition]:
    known = question.known
    if question.quantiles:
        require(
            not rates and baseline is None,
            "--expect is a rate; for a quantile, give a pilot FILE",
        )
        check_before_reading(question, known)
        return [
            Supposition(
                known=known, subject=Subject().of_quantile(q), words="", shape=None, q=q
            )
            for q in question.quantiles
        ]
    require(
        not (known.has_spread and (rates or known.binary)),
        "a rate fixes its own variance, so this plan takes no other bound; drop it",
    )
    if not rates:
        require(
            baseline is None,
            "--versus is the baseline's rate, and needs --expect for the other arm",
        )
        return [_widest(known)]
    every = [*rates, *([] if baseline is None else [baseline])]
    require(
        all(0 <= rate <= 1 for rate in every), "an expected rate is between 0 and 1"
    )
    known = replace(known, binary=True)
    check_before_reading(question, known)
    found = [_of_rate(rate, known, question.gate) for rate in rates]
    if baseline is None:
        return found
    check_contrast(question, known)
    require(
        not question.ratio or min(every) > 0,
        "a plan for a ratio needs both rates above 0",
    )
    return [
        replace(
            one,
            subject=contrast_subject(one.subject, question.ratio),
            words=f"true rates of {shown(one.expect)} and, in the baseline, {shown(baseline)}",
            baseline=Shape.of_rate(baseline),
            ratio=question.ratio,
            unit="values in each arm",
        )
        for one in found
    ]


def _of_rate(rate: float, known: Assumptions, gate: Gate) -> Supposition:
    words = f"a true rate of {shown(rate)}"
    if size := known.population:
        # A population holds a whole number of ones. Take the one that is nearer to failing.
        whole: dict[str, Callable[[float], int]] = {
            "lower": math.floor,
            "upper": math.ceil,
            "both": round,
        }
        ones = whole[gate.side if gate else "both"](round(rate * size, 6))
        rate, words = ones / size, f"that {ones} of the {size:.0f} values are ones"
    return Supposition(
        known=known,
        subject=Subject("rate"),
        words=words,
        shape=Shape.of_rate(rate),
        expect=rate,
    )


def _widest(known: Assumptions) -> Supposition:
    """Half the values at each of two points, as far apart as the assumptions allow."""
    reaches = [
        known.width / 2,
        math.sqrt(known.variance) if known.variance is not None else math.inf,
    ]
    reach = min(
        *reaches, known.moment[1] ** (1 / known.moment[0]) if known.moment else math.inf
    )
    require(
        math.isfinite(reach),
        f"{_NEEDS_KNOWLEDGE}; a kurtosis or a half-open range also needs a pilot",
    )
    require(
        known.binary or known.population is None,
        "--population takes 0/1 data (--binary)",
    )
    centre = (
        known.low + known.width / 2
        if known.bounded
        else min(max(0, known.low + 1e3 * reach), known.high - 1e3 * reach)
    )
    points = np.unique(np.clip([centre - reach, centre + reach], known.low, known.high))
    return Supposition(
        known=known,
        subject=Subject("rate" if known.binary else "mean"),
        words="the rate that gives the widest interval"
        if known.binary
        else "values as spread out as is allowed",
        shape=Shape(points, np.full(points.size, 1 / points.size)),
        widest=True,
    )


def from_pilot(
    source: Source, shaping: Shaping, question: Question
) -> tuple[list[Supposition], tuple[str, ...]]:
    """One for each sample or comparison that the real run would have, and the notices."""
    found = checked_and_gathered(source, shaping, question)
    known = found.shaper.known
    require(
        bool(question.quantiles) or known.has_range or known.has_spread,
        _NEEDS_KNOWLEDGE,
    )
    comparisons = (
        None
        if question.versus is None
        else comparisons_of(found.labels, question.versus)
    )
    if comparisons is not None and source.pair is not None:
        return _paired(found, comparisons, shaping.missing, question)
    samples = sample_set(found)
    unit = "values" if source.cluster is None else "clusters"
    alone = list(_each_alone(samples, question, unit))
    if comparisons is None:
        return [one for own in alone for one in own], samples.notices
    refuse_shared_clusters(found, comparisons)
    every = comparisons.in_each_column(len(found.columns), len(found.labels[0]))
    require(
        not samples.samples.filled,
        "a plan for two arms does not fill in missing values; use --missing skip",
    )
    compared = [
        replace(
            own,
            subject=contrast_subject(own.subject, question.ratio),
            baseline=other.shape,
            baseline_name=other.group,
            ratio=question.ratio,
            unit=f"{unit} in each arm",
        )
        for group, baseline in zip(every.groups, every.baselines, strict=True)
        if baseline != NO_BASELINE
        for own, other in zip(alone[group], alone[baseline], strict=False)
    ]
    require(
        bool(compared), "no group has both values and a baseline to be compared with"
    )
    require(
        not question.ratio or samples.samples.smallest.min() >= 0,
        "--ratio needs values that are not negative",
    )
    return compared, samples.notices + every.notices


def _each_alone(
    found: SampleSet, question: Question, unit: str
) -> Iterator[list[Supposition]]:
    refuse_rejected(found)
    side = question.side_under(found.known)
    require(
        side != "both" or not found.samples.filled,
        "with --missing worst, plan one side at a time",
    )
    for head, present in enumerate(found.present.tolist()):
        if not present:
            yield []
            continue
        sample = found.sample(head)
        pilot = sample.low if side == "lower" else sample.high
        yield [
            Supposition(
                known=found.known,
                subject=found.subject if q is None else found.subject.of_quantile(q),
                words=_LIKE_THE_PILOT,
                shape=Shape.of_pilot(pilot[0], for_quantiles=q is not None),
                q=q,
                pilot=pilot,
                column=found.column[head],
                group=found.group[head],
                unit=unit,
                caveat=found.caveat
                + (found.missing_caveat if found.missing[head] else ""),
            )
            for q in question.quantiles or [None]
        ]


def _paired(
    found: Gathered, comparisons: Comparisons, missing: Missing, question: Question
) -> tuple[list[Supposition], tuple[str, ...]]:
    pairs, every = pairs_of(found, comparisons, missing)
    gate = None
    if question.ratio:
        # The ratio clears r just when the mean of X - r Y clears 0.
        thresholds = question.gate.thresholds
        require(
            len(thresholds) == 1 and thresholds[0] > 0,
            "a plan for a paired ratio needs one gate, above 0",
        )
        weights = floats([[1], thresholds])
        pairs = [
            one._replace(least=one.least * weights, most=one.most * weights)
            for one in pairs
        ]
        gate = Gate(at_least=0) if question.gate.at_most is None else Gate(at_most=0)
    differences = differences_of(found, pairs, every, question.ratio)
    if question.ratio:
        known, r = found.shaper.known, question.gate.thresholds[0]
        differences = replace(
            differences,
            known=known.within(known.low - r * known.high, known.high - r * known.low),
            caveat=f"; a value is the group's less {shown(r)} times the baseline's, as gaffke-ratio tests it",
        )
    names = np.tile(found.group_names, len(found.columns))[every.baselines]
    alone = _each_alone(differences, question, "pairs")
    paired = [
        replace(one, baseline_name=name, gate=gate)
        for own, name in zip(alone, names, strict=True)
        for one in own
    ]
    return paired, differences.notices
