"""A classifier's metrics, for each group and class."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from catoni_cli.analysis.answer import answer
from catoni_cli.analysis.classifying.confusion import Confusion, class_key, confusion_of
from catoni_cli.analysis.classifying.joint import eps_fractions
from catoni_cli.analysis.dependence import KEEP_ONE_ROW_EACH
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.roles import ColumnRole
from catoni_cli.analysis.rows.stretch import Source
from catoni_cli.analysis.rows.transform import Transform
from catoni_cli.analysis.rows.units import Units
from catoni_cli.errors import InputError
from catoni_cli.intervals.metrics import Hits
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.checks import require_few_records
from catoni_cli.model.choices import MetricName
from catoni_cli.model.claim import Subject
from catoni_cli.model.interval import Intervals
from catoni_cli.model.sampling import Rows
from catoni_cli.model.wording import listed, quoted
from catoni_cli.numerics.arrays import Array, floats, require, texts
from catoni_cli.reading.cells import tidy_label

_NAMES: tuple[str, ...] = get_args(MetricName)
_WITHIN_A_CLASS = {"recall", "specificity"}  # these hold whatever the classes' sizes


def metrics(
    source: Source, question: Question, asked: Sequence[str], positive: str | None
) -> Intervals:
    require(set(asked) <= set(_NAMES), f"--metric is one of {listed(_NAMES)}")
    require(
        bool(asked) or not question.gate,
        f"a gate needs --metric, to say which it is for; choose from {listed(_NAMES)}",
    )
    steps, transform = source.steps, Transform(source, question)
    table = confusion_of(source)
    source.history.refuse_misses()
    groups = table.groups.size
    assumes_zero_one = positive is None and _truth_is_zero_one(table, source)
    if assumes_zero_one:
        positive = "1"
    classes = _classes(table, positive, source, may_be_absent=assumes_zero_one)
    names = [name for name in _NAMES if name in asked or not asked]
    of_a_class = [name for name in names if name != "accuracy"]
    strays = _stray_predictions(table, classes) if "specificity" in names else []
    if strays and question.gate and not steps.literal:
        raise InputError(_stray_message(strays, table, positive, source))
    stray_notice = f"for specificity, a prediction of {listed(strays, 3)} is negative"
    records: list[tuple[str, str | None]] = []
    if "accuracy" in names:
        records.append(("accuracy", None))
    records += [(name, one) for one in classes for name in of_a_class]
    require_few_records(groups * len(records))
    metric, class_ = (np.tile(one, groups) for one in texts(records).T)
    right, sizes = _counts(table, list(classes.values()), names)
    fractions = None
    if positive is None:
        fractions = eps_fractions(
            metric[: len(records)],
            sizes.reshape(groups, -1),
            np.bincount(table.group, minlength=groups),
            table.true_classes,
        )
    truth = f"the true class is given by {source.columns.name(ColumnRole.LABEL)}"
    if assumes_zero_one and of_a_class:
        # With a third class in the sample, other records would have been reported.
        truth += " and is always 0 or 1"
    mix = ""
    if not set(names) <= _WITHIN_A_CLASS:
        mix = ", with the classes in their true shares"
    factors: dict[float | None, Array] = {}
    if not steps.independent:
        factors[None] = table.variance_factors(gated=bool(question.gate)).repeat(
            len(records)
        )
    described = [name if one is None else f"{name} of {one}" for name, one in records]
    units = Units(
        data=Hits(right, sizes, metric == "f1"),
        present=np.ones(sizes.size, dtype=bool),
        sampling=Rows(),
        known=Assumptions(binary=True),
        subject=Subject(among=transform.subject.among),
        caveat=f"{mix}; {truth}{table.caveat}{transform.caveat}",
        missing_caveat=steps.missing.caveat,
        notices=(
            *source.closing_notices(),
            *table.notices,
            *([stray_notice] if strays else []),
            *transform.notices(table.missing.sum()),
        ),
        variance_factors=factors,
        if_dependent=KEEP_ONE_ROW_EACH,
        eps_fractions=fractions,
        column=np.tile(texts(described), groups),  # for the place of an error
        group=table.groups.repeat(len(records)),
        n=sizes,
        mean=sizes,  # replaced below
        missing=table.missing.repeat(len(records)),
    )
    found, each = answer(units, question), len(question.eps)
    return replace(
        found,
        column=np.full(
            len(found), transform.names[0] or "the predictions", dtype=object
        ),
        mean=found.estimate,
        metric=metric.repeat(each),
        class_=class_.repeat(each),
    )


def _truth_is_zero_one(table: Confusion, source: Source) -> bool:
    truth = list(table.classes)[: table.true_classes]
    return {*truth} <= {class_key(label, source) for label in "01"}


def _classes(
    table: Confusion, positive: str | None, source: Source, *, may_be_absent: bool
) -> dict[str, int]:
    """The classes that get records, with their codes: `positive`, or else every true class.

    A class that no row has gets a new code.
    """
    if positive is None:
        return {table.names[code]: code for code in range(table.true_classes)}
    code = table.classes.get(class_key(positive, source))
    if code is not None:
        return {table.names[code]: code}
    require(
        may_be_absent or source.steps.literal or len(table.names) == 1,
        f"no cell equals {quoted(positive)}; choose from {listed(table.names)}, "
        "or pass --literal if it is right",
    )
    return {positive: len(table.names)}


def _stray_predictions(table: Confusion, classes: dict[str, int]) -> list[str]:
    """The predictions that are no true class, and that specificity counts as negative.

    The positive class is never one, even in a sample that has only negatives.
    """
    return [name for name in table.names[table.true_classes :] if name not in classes]


def _stray_message(
    strays: list[str], table: Confusion, positive: str | None, source: Source
) -> str:
    """Explain why a gate on specificity is refused: a model that only says ERROR would pass."""
    message = (
        f"the truth is never {listed(strays, 3)}, and such a prediction would count in "
        "favour of specificity; replace it with the true class that it should count as"
    )
    if _literal_changes_a_match(table, positive, source):
        return message
    return f"{message}, or pass --literal to count it as negative"


def _literal_changes_a_match(
    table: Confusion, positive: str | None, source: Source
) -> bool:
    """Whether --literal might change which rows are kept, or which labels are one class."""
    # A skipped NA would become a class.
    if table.merges_spellings or table.missing.any():
        return True
    if positive is not None:
        # --equals Cat would miss the class "cat", and a truth of "false" would not be 0.
        spellings = {class_key(label, source): label for label in ("0", positive)}
        if any(
            tidy_label(table.names[table.classes[key]]) != tidy_label(label)
            for key, label in spellings.items()
            if key in table.classes
        ):
            return True
    return any(
        spelling != tidy_label(condition.where.text)
        for condition in source.history.filters
        for spelling in condition.sought.spellings
    )


def _counts(
    table: Confusion, classes: list[int], names: list[str]
) -> tuple[Array, Array]:
    """Each record's right rows, and its denominator."""
    groups, agree = table.groups.size, table.given == table.truth
    classes = [] if names == ["accuracy"] else classes
    width = len(classes) + 1  # the last place is for all other classes
    places = np.full(len(table.names) + 1, len(classes))
    places[classes] = np.arange(len(classes))

    def tally(codes: Array, rows: Array | slice = slice(None)) -> Array:
        cells = table.group[rows].astype(int) * width + places[codes[rows]]
        return np.bincount(cells, minlength=groups * width).reshape(groups, width)

    hit = tally(table.truth, agree)
    called, actual = tally(table.given), tally(table.truth)
    total = actual.sum(axis=1, keepdims=True)
    either = called + actual - hit
    of_a_class = {
        "precision": (hit, called),
        "recall": (hit, actual),
        "specificity": (total - either, total - actual),
        "f1": (hit, either),
    }
    columns = []
    if "accuracy" in names:
        columns.append(np.array([hit.sum(axis=1, keepdims=True), total]))
    if classes:
        own = np.stack(
            [of_a_class[name] for name in names if name != "accuracy"], axis=-1
        )
        columns.append(own[:, :, :-1].reshape(2, groups, -1))
    right, sizes = floats(np.concatenate(columns, axis=2)).reshape(2, -1)
    return right, sizes
