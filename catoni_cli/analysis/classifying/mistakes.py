"""Refuse columns that were given to `catoni metrics` as classes, but look like something else.

Any text can be a class, so a wrong column would give valid-looking but meaningless metrics.
Each function here recognises one common mistake, and raises an `InputError` with a remedy.
They are guesses, so the caller skips them under --literal.

A "fraction" is a number that is not whole, such as 0.73. A "stray" is a predicted label that
never occurs in the column of true classes (--label).
"""

from decimal import Decimal

import numpy as np

from catoni_cli.analysis.rows.chunks.row_source import LabelDecoder
from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.values.matching import is_fraction, match_key

USE_THRESHOLD = "to choose where to cut scores, use catoni threshold"
_OR_PASS_LITERAL = "or pass --literal if they are classes"
_MAX_SAMPLED_ROWS = 1000
# A smaller total could well be a rare class: 0, 1, 1, 2 may be three classes.
_SMALLEST_TOTAL = 4


def label_proportions(label_codes: Array, decode: LabelDecoder) -> dict[str, float]:
    """Estimate each label's proportion of a column, from some evenly spaced rows.

    A column of scores has very many labels, and decoding them all would be slow.
    """
    step = label_codes.size // _MAX_SAMPLED_ROWS + 1
    codes, counts = np.unique(label_codes[::step], return_counts=True)
    return dict(zip(decode(codes), counts / counts.sum(), strict=True))


def refuse_swapped_columns(
    predicted: dict[str, float], truth: dict[str, float]
) -> None:
    """Refuse a truth that looks like scores, beside predictions that do not.

    Each argument has a column's label proportions. An example is predictions of 0, 1, 1 with
    a truth of 0.2, 0.9, 0.7.
    """
    if _look_like_scores(truth, len(predicted)) and not any(
        map(is_fraction, predicted)
    ):
        raise InputError(
            f"--label looks like scores; swap the columns, and {USE_THRESHOLD}, {_OR_PASS_LITERAL}"
        )


def refuse_scores_as_predictions(strays: dict[str, float], true_classes: int) -> None:
    """Refuse predictions that look like scores.

    Args:
        strays: each stray prediction's proportion of the rows.
        true_classes: the number of classes in the truth.
    """
    numbers = [label for label in strays if isinstance(match_key(label), Decimal)]
    # Scores may be whole numbers too: 12, 87, 55 against a truth of 0 and 1.
    mostly_stray_numbers = (
        len(numbers) > max(true_classes, 2)
        and sum(strays[label] for label in numbers) > 0.5
    )
    if mostly_stray_numbers or _look_like_scores(strays, true_classes):
        example = quoted(max(numbers, key=is_fraction))  # a fraction, if there is any
        raise InputError(
            f"the predictions look like scores, such as {example}; {USE_THRESHOLD}, {_OR_PASS_LITERAL}"
        )


def refuse_totals_row(truth: Array, class_codes: dict[Decimal | str, int]) -> None:
    """Refuse a 0/1 truth that includes a spreadsheet's row of totals, or rows of subtotals.

    The sign is that every other label is a number that occurs once, and that these numbers add
    up to the count of ones, as in 1, 0, 1, 1, 1, 4.

    Args:
        truth: each row's true class code.
        class_codes: the code of each true class, in the order of the codes.
    """
    counts = dict(zip(class_codes, np.bincount(truth).tolist(), strict=True))
    counts.pop(Decimal(0), None)
    ones = counts.pop(Decimal(1), 0)
    totals = [
        key for key, count in counts.items() if count == 1 and isinstance(key, Decimal)
    ]
    if len(totals) == len(counts) and sum(totals) == ones >= _SMALLEST_TOTAL:
        raise InputError(
            f"--label is 0 or 1, but for {totals[0]:f}, which looks like a total of the other "
            f"rows; drop it, as with --skip-footer 1, {_OR_PASS_LITERAL}"
        )


def _look_like_scores(proportions: dict[str, float], other_classes: int) -> bool:
    """Whether labels with these proportions of the rows are probably scores.

    `other_classes` is the number of classes in the other column.
    """
    of_fractions = [
        proportion for label, proportion in proportions.items() if is_fraction(label)
    ]
    mostly_fractions = sum(of_fractions) > 0.5
    # A confident binary model's scores are mostly exact: 0, 1, 1, 0, 0.4, 0.9.
    several_against_binary = len(of_fractions) > 1 and other_classes <= 2
    return mostly_fractions or several_against_binary
