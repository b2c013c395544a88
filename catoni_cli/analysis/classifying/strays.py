"""Guard specificity against "stray" predictions, which are none of the true classes.

A stray such as ERROR is not the positive class, so specificity counts it as a correct rejection.
A model that always failed would have a specificity of 1. So strays get a notice, and under a
gate (a pass/fail test) they are an error, unless --literal is passed.
"""

from collections.abc import Container

from catoni_cli.analysis.classifying.class_codes import class_key
from catoni_cli.analysis.classifying.confusion import ClassifiedRows
from catoni_cli.analysis.rows.chunks.row_source import RowSource
from catoni_cli.errors import InputError
from catoni_cli.model.wording import quote_list
from catoni_cli.reading.values.cells import normalize_label


def check_strays_for_specificity(
    rows: ClassifiedRows,
    reported_classes: Container[str],
    positive: str | None,
    source: RowSource,
    *,
    gated: bool,
) -> list[str]:
    """Return a notice about any strays that specificity counts as negative, or refuse them.

    `positive` is the label of the positive class, or None if every true class is reported.
    """
    # The positive class is never a stray, even in a sample that has only negatives.
    strays = [name for name in rows.stray_names if name not in reported_classes]
    if not strays:
        return []
    if not gated or source.steps.literal:
        return [f"for specificity, a prediction of {quote_list(strays, 3)} is negative"]
    message = (
        f"the truth is never {quote_list(strays, 3)}, and such a prediction would count in "
        "favour of specificity; replace it with the true class that it should count as"
    )
    if not _literal_changes_a_match(rows, positive, source):
        message += ", or pass --literal to count it as negative"
    raise InputError(message)


def _literal_changes_a_match(
    rows: ClassifiedRows, positive: str | None, source: RowSource
) -> bool:
    """Whether --literal might change which rows are kept, or which labels are one class.

    If it might, it is not a safe remedy to suggest.
    """
    # "Cat" and "cat" would become two classes, and a skipped NA would become a class.
    if rows.merges_spellings or rows.missing.any():
        return True
    if positive is not None:
        # --equals Cat would miss the class "cat", and a truth of "false" would not be 0.
        spellings = {class_key(label, source): label for label in ("0", positive)}
        if any(
            normalize_label(rows.class_names[rows.class_codes[key]])
            != normalize_label(label)
            for key, label in spellings.items()
            if key in rows.class_codes
        ):
            return True
    # --where split=Test would stop matching the cell "test".
    return any(
        spelling != normalize_label(condition.where.text)
        for condition in source.history.filters
        for spelling in condition.matcher.spellings
    )
