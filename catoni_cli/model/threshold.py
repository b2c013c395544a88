"""What a threshold must reach, and the one that was chosen."""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from catoni_cli.model.choices import Verdict
from catoni_cli.model.claim import confidence, percentage
from catoni_cli.model.rounding import rounded
from catoni_cli.model.wording import joined
from catoni_cli.numerics.arrays import require

_PROMISES = {
    "precision": "at least {} of them are right",
    "recall": "at least {} of the positives are accepted",
    "specificity": "at least {} of the negatives are rejected",
}


def typed_percentage(share: float) -> str:
    return percentage(Decimal(repr(share)))


class Targets(NamedTuple):
    precision: float | None = None
    recall: float | None = None
    specificity: float | None = None

    @property
    def given(self) -> dict[str, float]:
        return {name: one for name, one in self._asdict().items() if one is not None}

    def checked(self) -> "Targets":
        require(
            bool(self.given), "give a target: --precision, --recall or --specificity"
        )
        for name, share in self.given.items():
            require(
                1e-15 <= share <= 1 - 1e-15,
                f"--{name} must be above 0, and below 1, which no sample can show",
            )
        return Targets(**{name: float(one) for name, one in self.given.items()})

    def promise(self) -> str:
        """What holds of the rows that are accepted."""
        return joined(
            [
                _PROMISES[name].format(typed_percentage(share))
                for name, share in self.given.items()
            ]
        )

    def __str__(self) -> str:
        return joined(
            [f"a {name} of {typed_percentage(one)}" for name, one in self.given.items()]
        )


@dataclass(frozen=True, kw_only=True)
class Threshold:
    """Accept a row if its score is at least `threshold`, which is NaN if none was found.

    The chance of getting a threshold that misses one of the `targets` is at most `eps`, if
    `assumes` is true. `str` gives the claim as a sentence.

    Args:
        targets, method, n, eps, assumes: what was asked, how it was found, and on what terms.
        column, group, missing: which rows it is for, and how many were skipped.
        threshold, verdict: one of the scores, and "shown"; or NaN, and "undecided".
        accepted, precision, recall, specificity: the sample's own, at the threshold.
        note: what could be shown instead, or what casts doubt on an assumption.

    >>> scores = range(1000)
    >>> found = choose_threshold(scores, [score >= 500 for score in scores], precision=0.9)
    >>> found.threshold, found.accepted, found.verdict
    (464.0, 0.536, 'shown')
    """

    targets: Targets
    method: str
    n: int
    eps: float
    assumes: str
    column: str | None
    group: str | None
    missing: int
    threshold: float
    accepted: float
    precision: float
    recall: float
    specificity: float
    verdict: Verdict
    note: str | None

    def sentence(self) -> str:
        where = "" if self.group is None else f" in {self.group or 'the blank group'}"
        if math.isnan(self.threshold):
            return f"With {confidence(self.eps)}, no threshold{where} is shown to reach {self.targets}."
        share = percentage(Decimal(f"{self.accepted:.3g}"))
        return (
            f"Accept scores of {rounded(self.threshold, 'exact')} or more{where}. That is {share} "
            f"of rows, and with {confidence(self.eps)} {self.targets.promise()}."
        )

    def __str__(self) -> str:
        return f"{self.sentence()} Assumes {self.assumes}."
