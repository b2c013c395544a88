"""What a plan supposes of the data when it has no pilot: a rate, or the widest case."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from catoni_cli.analysis.answer import Claim, claims_of
from catoni_cli.analysis.planning.shapes import Shape
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.sampling import sampling_of
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.claim import Subject
from catoni_cli.model.gate import Gate
from catoni_cli.model.sampling import Sampling, what_n_counts
from catoni_cli.numerics.arrays import require, shown

NEEDS_KNOWLEDGE = (
    "plan needs an assumption, as a guarantee does: --binary, --range A:B or --sigma S"
)


@dataclass(frozen=True, kw_only=True)
class Supposition:
    """One claim of the run that is planned, and the data that it is supposed to meet."""

    claim: Claim
    sampling: Sampling
    known: Assumptions
    subject: Subject
    unit: str
    words: str = ""
    shapes: tuple[Shape, ...] = ()  # of each arm; none for a quantile with no pilot
    widest: bool = False  # nothing is known of the truth
    expect: float = math.nan
    pilot: Samples | None = None
    gate: Gate | None = None  # on these values, where it is not the one asked for
    column: str | None = None
    group: str | None = None
    baseline: str | None = None
    caveat: str = ""


def without_pilot(
    question: Question, rates: Sequence[float], baseline: float | None
) -> list[Supposition]:
    known = question.known
    if question.quantities[0].by_ranks:
        require(
            not rates and baseline is None,
            "--expect is a rate; for a quantile, give a pilot FILE",
        )
        return _bare(question, known)
    require(
        not (known.has_spread and (rates or known.binary)),
        "a rate fixes its own variance, so this plan takes no other bound; drop it",
    )
    if not rates:
        require(
            baseline is None,
            "--versus is the baseline's rate, and needs --expect for the other arm",
        )
        shape, words = _widest(known)
        return [
            replace(one, shapes=(shape,), words=words, widest=True)
            for one in _bare(question, known)
        ]
    every = [*rates, *([] if baseline is None else [baseline])]
    require(
        all(0 <= rate <= 1 for rate in every), "an expected rate is between 0 and 1"
    )
    require(
        min(every) > 0 or not (question.contrast and question.contrast.ratio),
        "a plan for a ratio needs both rates above 0",
    )
    claims = _bare(question, replace(known, binary=True))
    return [
        _of_rate(one, rate, baseline, question.gate) for rate in rates for one in claims
    ]


def _bare(question: Question, known: Assumptions) -> list[Supposition]:
    question.require_gate_fits(of_shares=known.binary)
    sampling = sampling_of(question)
    values = Subject("rate" if known.binary else "mean")
    return [
        Supposition(
            claim=claim,
            sampling=sampling,
            known=known,
            subject=claim.quantity.named(values),
            unit=what_n_counts(sampling),
        )
        for claim in claims_of(question, sampling, known, 1)
    ]


def _of_rate(
    bare: Supposition, rate: float, baseline: float | None, gate: Gate
) -> Supposition:
    words = f"a true rate of {shown(rate)}"
    if size := bare.known.population:
        # A population holds a whole number of ones. Take the one that is nearer to failing.
        whole: dict[str, Callable[[float], int]] = {
            "lower": math.floor,
            "upper": math.ceil,
            "both": round,
        }
        ones = whole[gate.side if gate else "both"](round(rate * size, 6))
        rate, words = ones / size, f"that {ones} of the {size:.0f} values are ones"
    shapes = [Shape.of_rate(rate)]
    if baseline is not None:
        words = f"true rates of {shown(rate)} and, in the baseline, {shown(baseline)}"
        shapes.append(Shape.of_rate(baseline))
    return replace(bare, words=words, shapes=tuple(shapes), expect=rate)


def _widest(known: Assumptions) -> tuple[Shape, str]:
    """Half the values at each of two points, as far apart as the assumptions allow."""
    reach = min(
        known.width / 2,
        math.sqrt(known.variance) if known.variance is not None else math.inf,
        known.moment[1] ** (1 / known.moment[0]) if known.moment else math.inf,
    )
    require(
        math.isfinite(reach),
        f"{NEEDS_KNOWLEDGE}; a kurtosis or a half-open range also needs a pilot",
    )
    centre = (
        known.low + known.width / 2
        if known.bounded
        else min(max(0, known.low + 1e3 * reach), known.high - 1e3 * reach)
    )
    points = np.unique(np.clip([centre - reach, centre + reach], known.low, known.high))
    shape = Shape(points, np.full(points.size, 1 / points.size))
    if known.binary:
        return shape, "the rate that gives the widest interval"
    return shape, "values as spread out as is allowed"
