"""A classifier's metrics, for each group and class."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from catoni_cli.analysis.answer import answer
from catoni_cli.analysis.classifying.confusion import Confusion, class_key, confusion_of
from catoni_cli.analysis.doubts import ONE_ROW_EACH
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.stretch import Source
from catoni_cli.analysis.rows.transform import Transform
from catoni_cli.analysis.rows.units import Units
from catoni_cli.intervals.metrics import Hits
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.checks import require_few_records
from catoni_cli.model.choices import MetricName
from catoni_cli.model.claim import Subject
from catoni_cli.model.interval import Intervals
from catoni_cli.model.sampling import Rows
from catoni_cli.model.wording import listed, quoted
from catoni_cli.numerics.arrays import Array, floats, require, texts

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
    classes, groups = _classes(table, positive, source), table.groups.size
    names = [name for name in _NAMES if name in asked or not asked]
    of_a_class = [name for name in names if name != "accuracy"]
    records: list[tuple[str, str | None]] = []
    if "accuracy" in names:
        records.append(("accuracy", None))
    records += [(name, one) for one in classes for name in of_a_class]
    require_few_records(groups * len(records))
    metric, class_ = (np.tile(one, groups) for one in texts(records).T)
    right, sizes = _counts(table, list(classes.values()), names)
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
        caveat=f"{mix}; the true class is given by {steps.label}{table.caveat}{transform.caveat}",
        missing_caveat=steps.missing.caveat,
        notices=(
            *source.closing_notices(),
            *table.notices,
            *transform.notices(table.missing.sum()),
        ),
        variance_factors=factors,
        if_dependent=ONE_ROW_EACH,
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


def _classes(table: Confusion, positive: str | None, source: Source) -> dict[str, int]:
    """Those that get records, with their codes. One that no row has gets a new code."""
    if unasked := positive is None:
        truth = list(table.classes)[: table.true_classes]
        if not {*truth} <= {class_key(one, source) for one in "01"}:
            return {table.names[code]: code for code in range(table.true_classes)}
    positive = "1" if positive is None else positive
    code = table.classes.get(class_key(positive, source))
    if code is not None:
        return {table.names[code]: code}
    require(
        unasked or source.steps.literal or len(table.names) == 1,
        f"no cell equals {quoted(positive)}; choose from {listed(table.names)}, "
        "or pass --literal if it is right",
    )
    return {positive: len(table.names)}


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
    negative = total - either
    if len(table.names) > table.true_classes and not table.strays_are_negative:
        answered = table.given < table.true_classes
        said, held = tally(table.given, answered), tally(table.truth, answered)
        negative = held.sum(axis=1, keepdims=True) - (said + held - hit)
    of_a_class = {
        "precision": (hit, called),
        "recall": (hit, actual),
        "specificity": (negative, total - actual),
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
