"""Cells that were given as classes, but look like scores or totals."""

from decimal import Decimal

import numpy as np

from catoni_cli.analysis.rows.stretch import Labelling
from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.matching import is_fraction, key_of

USE_THRESHOLD = "to choose where to cut scores, use catoni threshold"
_UNLESS = "or pass --literal if they are classes"
_SAMPLED = 1000


def sampled(rows: Array, labelling: Labelling) -> dict[str, float]:
    """Each label's share of some evenly spaced rows, since scores have very many."""
    codes, counts = np.unique(rows[:: rows.size // _SAMPLED + 1], return_counts=True)
    return dict(zip(labelling(codes), counts / counts.sum(), strict=True))


def _are_scores(shares: dict[str, float], other_classes: int) -> bool:
    """Fractions fill most rows, or are of several kinds where the other column has two."""
    own = [share for label, share in shares.items() if is_fraction(label)]
    return sum(own) > 0.5 or (len(own) > 1 and other_classes <= 2)


def refuse_swapped(given: dict[str, float], truth: dict[str, float]) -> None:
    if _are_scores(truth, len(given)) and not any(map(is_fraction, given)):
        raise InputError(
            f"--label looks like scores; swap the columns, and {USE_THRESHOLD}, {_UNLESS}"
        )


def refuse_scores(strays: dict[str, float], true_classes: int) -> None:
    """`strays` are the predictions that are no true class."""
    numbers = [one for one in strays if isinstance(key_of(one), Decimal)]
    many = (
        len(numbers) > max(true_classes, 2)
        and sum(strays[one] for one in numbers) > 0.5
    )
    if many or _are_scores(strays, true_classes):
        example = quoted(max(numbers, key=is_fraction))
        raise InputError(
            f"the predictions look like scores, such as {example}; {USE_THRESHOLD}, {_UNLESS}"
        )


def refuse_totals(truth: Array, classes: dict[Decimal | str, int]) -> None:
    """Beside 0 and 1 there are only lone numbers, which add up to the count of 1."""
    counts = dict(zip(classes, np.bincount(truth).tolist(), strict=True))
    counts.pop(Decimal(0), None)
    ones = counts.pop(Decimal(1), 0)
    lone = [
        key for key, count in counts.items() if count == 1 and isinstance(key, Decimal)
    ]
    if len(lone) == len(counts) and sum(lone) == ones > 3:
        raise InputError(
            f"--label is 0 or 1, but for {lone[0]:f}, which looks like a total of the other "
            f"rows; drop it, as with --skip-footer 1, {_UNLESS}"
        )
