"""`catoni metrics` and `catoni threshold`, for Python."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from typing import Any, SupportsFloat

from catoni_cli.analysis.classifying.metrics import metrics
from catoni_cli.analysis.classifying.thresholds import calibrated, question_for
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.source import opened
from catoni_cli.library.observations import Observations, as_input, table_of
from catoni_cli.model.choices import Side
from catoni_cli.model.gate import NO_GATE, Gate
from catoni_cli.model.interval import Intervals
from catoni_cli.model.limits import DEFAULT_EPS
from catoni_cli.model.quantity import Metrics
from catoni_cli.model.threshold import Targets, Threshold
from catoni_cli.numerics.arrays import require

_STEPS = ("values", "where", "by", "equals", "literal", "independent", "missing")


def metric_intervals(
    predicted: Any,
    label: Any,
    metric: str | Sequence[str] = (),
    eps: float = DEFAULT_EPS,
    side: Side | None = None,
    *,
    gate: Gate = NO_GATE,
    joint: bool = False,
) -> Intervals:
    """An interval for a classifier's true accuracy, precision, recall, specificity and F1.

    Each holds with probability at least 1 - eps, if the rows are independent draws from one
    distribution. If every label is 0 or 1, the positive class is 1, and the claim assumes that
    no other label can occur. With other labels, each true class gets its intervals.

    Args:
        predicted: the classes that the model gave; or `Observations` of them, with `where`,
            `by`, `literal`, `independent`, `missing`, and `equals` for the positive class.
        label: the true classes.
        metric: one or several of the names above, in lower case. A gate needs it.
        eps, side: as for `mean_intervals`.
        gate: as for `mean_intervals`. Under a gate on specificity, a prediction that is no
            true class is an error, unless `literal` is set.
        joint: divide eps, so that all the intervals hold at once. Except for recall, a
            common class gets more of it than a rare one.

    >>> found = metric_intervals([1, 1, 0, 0, 0] * 20, [1, 0, 0, 0, 0] * 20)
    >>> found["precision"].n, round(found["precision"].lower, 3)
    (40, 0.338)
    """
    question = Question(
        quantities=(Metrics(),), eps=(eps,), side=side, gate=gate, joint=joint
    )
    table, steps = table_of(_checked(predicted, label), question, label)
    own = replace(steps, equals=None, classes=True)
    with opened([as_input(table)], own, question) as source:
        several = isinstance(metric, Iterable) and not isinstance(metric, str)
        asked = [*metric] if several else [str(metric)]
        return metrics(source, question, asked, steps.equals)


def choose_thresholds(
    scores: Any,
    label: Any,
    *,
    precision: float | None = None,
    recall: float | None = None,
    specificity: float | None = None,
    eps: float = DEFAULT_EPS,
    joint: bool = False,
) -> list[Threshold]:
    """For each group, a `Threshold` that is shown to reach the targets, if there is one.

    It is the lowest, or for a recall alone the highest. It misses a target with probability
    at most eps, if the rows are independent draws from the law that it will meet in use.

    Args:
        scores: the model's; or `Observations` of them, with `where`, `by`, `literal`,
            `independent`, `missing`, and `equals` or `matches` to make the label 0 or 1.
        label: 1 where a row should be accepted, and else 0.
        precision, recall, specificity: the targets, which share eps.
        eps: the chance of being wrong.
        joint: share eps, so that all the groups' thresholds hold at once.

    >>> rows = Observations(range(400), by=["a", "b"] * 200)
    >>> [one.threshold for one in choose_thresholds(rows, [True] * 400, recall=0.9)]
    [24.0, 25.0]
    """
    targets = Targets(precision, recall, specificity)
    for name, share in targets.given.items():
        require(isinstance(share, SupportsFloat), f"--{name} is a number, such as 0.9")
    targets = targets.checked()
    question = question_for(targets, eps, joint)
    table, steps = table_of(_checked(scores, label, "matches"), question, label)
    with opened([as_input(table)], steps, question) as source:
        return calibrated(source, question, targets).thresholds


def choose_threshold(
    scores: Any,
    label: Any,
    *,
    precision: float | None = None,
    recall: float | None = None,
    specificity: float | None = None,
    eps: float = DEFAULT_EPS,
) -> Threshold:
    """A `Threshold` for "accept if the score is at least this", chosen on rows that vouch for it.

    Args:
        scores, label, precision, recall, specificity, eps: as for `choose_thresholds`.

    >>> print(choose_threshold(range(100), [True] * 100, precision=0.99).note)
    a precision of 99% takes at least 299 positives, not 100; these rows would have shown a precision of 97%
    """
    found = choose_thresholds(
        scores,
        label,
        precision=precision,
        recall=recall,
        specificity=specificity,
        eps=eps,
    )
    require(
        len(found) == 1, f"that makes {len(found)} thresholds; use choose_thresholds"
    )
    return found[0]


def _checked(data: Any, label: Any, *more: str) -> Observations:
    rows = data if isinstance(data, Observations) else Observations(data)
    require(label is not None, "--label needs the truth for each row")
    require(rows.missing != "worst", 'for a classifier, missing is "error" or "skip"')
    for step in fields(rows):
        require(
            step.name in (*_STEPS, *more) or getattr(rows, step.name) is step.default,
            f"--{step.name} does not go with a classifier, whose rows are taken as they are",
        )
    return rows
