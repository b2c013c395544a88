"""What a plan supposes of the data when it has no pilot: a rate, a normal law, or the widest case."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from catoni_cli.analysis.answer import Claim, claims_of
from catoni_cli.analysis.planning.shapes import Shape
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.sampling import sampling_of
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.claim import Subject
from catoni_cli.model.gate import Gate
from catoni_cli.model.quantity import q_of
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
    expect: float = math.nan
    pilot_sizes: tuple[float, ...] = ()  # of each arm
    # In place of shapes, where the truth is to be found.
    at_truth: Callable[[float], "Supposition"] | None = None
    baseline_truth: float | None = None
    q: float | None = None
    gate: Gate | None = None  # on these values, where it is not the one asked for
    column: str | None = None
    group: str | None = None
    baseline: str | None = None
    caveat: str = ""


def share_needed(q: float, gate: Gate) -> Gate:
    """A quantile's end clears one threshold just when enough of the values do."""
    return Gate(at_least=1 - q if gate.at_most is None else q)


def without_pilot(
    question: Question, expected: Sequence[float], baseline: float | None
) -> list[Supposition]:
    known, gate = question.known, question.gate
    if not question.quantities[0].needs_assumptions:
        require(
            not expected and baseline is None,
            "--expect is a rate or a mean; for a quantile, give a pilot FILE",
        )
        return _bare(question, known)
    require(
        not (known.has_spread and known.binary),
        "a rate fixes its own variance, so this plan takes no other bound; drop it",
    )
    if not expected and not gate:
        require(
            baseline is None,
            "--versus is the baseline's rate, and needs --expect for the other arm",
        )
        shape, words = _widest(known)
        return [
            replace(one, shapes=(shape,), words=words) for one in _bare(question, known)
        ]
    every = [*expected, *([] if baseline is None else [baseline])]
    if known.variance is None:
        require(
            not known.has_spread
            and (known.says_nothing or (known.low, known.high) == (0, 1)),
            "a plan for values other than 0 and 1 needs their spread: give --sigma S or a pilot FILE",
        )
        require(
            all(0 <= rate <= 1 for rate in every),
            "an expected rate is between 0 and 1; for a mean, add --sigma S",
        )
        # A run that says only --range 0:1 has other methods for two arms or a population.
        if known.says_nothing or (baseline is None and known.population is None):
            known = replace(known, binary=True)
    require(
        all(one > 0 for one in every)
        or not (question.contrast and question.contrast.ratio),
        "a plan for a ratio needs both true values above 0",
    )
    suppose = partial(_of_rate, gate=gate) if known.variance is None else _of_mean
    claims = _bare(question, known, len(expected) or 1)  # under --joint, each is an arm
    return [suppose(one, baseline, value) for value in expected for one in claims] or [
        replace(one, at_truth=partial(suppose, one, baseline), baseline_truth=baseline)
        for one in claims
    ]


def _bare(
    question: Question, known: Assumptions, samples: int = 1
) -> list[Supposition]:
    question.require_gate_fits(known, of_shares=known.binary)
    values = Subject("rate" if known.binary else "mean")
    return without_shapes(question, sampling_of(question), known, values, samples)


def without_shapes(
    question: Question,
    sampling: Sampling,
    known: Assumptions,
    values: Subject,
    samples: int = 1,
) -> list[Supposition]:
    """One for each claim that the real run would make of each of its samples."""
    return [
        Supposition(
            claim=claim,
            sampling=sampling,
            known=known,
            subject=claim.quantity.describe(values),
            unit=what_n_counts(sampling),
            q=q_of(claim.quantity),
        )
        for claim in claims_of(question, sampling, known, samples)
    ]


def _of_rate(
    bare: Supposition, baseline: float | None, rate: float, gate: Gate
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


def _of_mean(bare: Supposition, baseline: float | None, mean: float) -> Supposition:
    known, means = bare.known, [mean] if baseline is None else [mean, baseline]
    sd = math.sqrt(known.variance or 0)
    require(
        sd > 1e-9 * max(map(abs, means)),
        "sigma is too small beside the mean to plan with",
    )
    room = min(min(means) - known.low, known.high - max(means), known.reach) / sd
    require(
        room >= 3 and not known.moment and (known.kurtosis or 3) >= 3,
        f"a normal law with mean {shown(mean)} and that sigma does not fit the other assumptions; give a pilot FILE",
    )
    words = (
        f"normal values with standard deviation {sd:.6g}, of true mean {shown(mean)}"
    )
    if baseline is not None:
        words += f" and, in the baseline, {shown(baseline)}"
    shapes = tuple(Shape.normal(one, sd, min(0.999 * room, 5)) for one in means)
    return replace(bare, words=words, shapes=shapes, expect=mean)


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
