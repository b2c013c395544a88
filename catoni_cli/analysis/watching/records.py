"""Give looks at a stream their claims and notes."""

from dataclasses import replace

import numpy as np

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.transform import Transform
from catoni_cli.analysis.watching.looks import Looks
from catoni_cli.analysis.watching.roster import Roster
from catoni_cli.analysis.watching.stepping import Scheme
from catoni_cli.intervals.method import above_stated
from catoni_cli.model.interval import Intervals
from catoni_cli.numerics.arrays import Array, texts

DRIFTED = (
    "no single mean fits the values: the stream has drifted, is not in arrival order, "
    "or breaks the stated variance; restart it, or use mean for a finished sample"
)
REPLACED = (
    "the intervals so far do not all hold the running mean, which can be chance, "
    "so this is the current one alone"
)
WIDENED = f"{REPLACED}, widened to hold it"
FRAGILE = (
    "the rows decide the gate in this order, but not taken all together, "
    "so this interval is wider; use mean for a finished sample"
)
UNPAIRED = "the group or its baseline has no value yet"
_OF_TWO_ARMS = (
    ", in each arm; the labels are independent of the values (no bandit), "
    "and each arm's mean is constant"
)
# With no count, which a stream's heading would freeze; a notice at the end has it.
_CLIPPED = "; the claim is about the clipped values"


def records_at(
    looks: Looks,
    scheme: Scheme,
    roster: Roster,
    transform: Transform,
    question: Question,
) -> Intervals:
    size, side, gate = looks.n.size, roster.asked.side, question.gate
    comparing, nothing = question.versus is not None, np.full(size, np.nan)
    assumes = scheme.of_arms.assumes
    if comparing:
        assumes += _OF_TWO_ARMS
    assumes += stream_caveat(transform)
    mean = looks.mean(comparing)
    estimate = np.fmin(np.fmax(mean, looks.lower), looks.upper)
    groups, index = np.unique(looks.group, return_inverse=True)
    found = Intervals(
        side=side,
        quantity=question.quantities[0],
        values_subject=transform.subject,
        gate=gate,
        joint=question.joint,
        workings=scheme.reported.workings(roster.level(int(looks.group[0]))),
        method=np.full(size, scheme.reported.method, dtype=object),
        n=looks.n,
        eps=np.full(size, roster.asked.eps),
        assumes=texts([assumes, assumes + transform.missing.caveat])[
            (looks.missing > 0).astype(int)
        ],
        estimate=np.where(np.isnan(mean), mean, estimate),
        lower=nothing if side == "upper" else _finite(looks.lower),
        upper=nothing if side == "lower" else _finite(looks.upper),
        approx_lower=nothing,
        approx_upper=nothing,
        mean=mean,
        column=texts(transform.names)[looks.column],
        group=texts([roster.names[group] for group in groups])[index],
        missing=looks.missing,
        note=_notes(looks, scheme.of_arms.known.variance, comparing),
        verdict=gate.verdicts(looks.lower, looks.upper)
        if gate
        else np.full(size, None),
    )
    if not comparing:
        return found
    baselines = texts([roster.names[roster.baseline(group)] for group in groups])
    return replace(
        found,
        baseline=np.where(looks.baseline_n > 0, baselines[index], str(question.versus)),
        baseline_n=looks.baseline_n,
        value=looks.value,
        baseline_value=looks.baseline_value,
    )


def stream_caveat(transform: Transform) -> str:
    return transform.kept_caveat + (_CLIPPED if transform.clip_caveat else "")


def _finite(ends: Array) -> Array:
    return np.where(np.isfinite(ends), ends, np.nan)


def _notes(looks: Looks, variance: float | None, comparing: bool) -> Array:
    """Where several apply, the gravest comes first or alone."""
    notes = np.full(looks.n.size, None)
    notes[looks.replaced] = REPLACED
    notes[looks.widened] = WIDENED
    if variance:
        above = looks.variance > variance
        notes[above] = [
            above_stated("variance", own, variance) + (f"; {note}" if note else "")
            for own, note in zip(
                looks.variance[above].tolist(), notes[above], strict=True
            )
        ]
    if comparing:
        notes[(looks.n == 0) | (looks.baseline_n == 0)] = UNPAIRED
    notes[looks.drifted] = DRIFTED
    return notes
