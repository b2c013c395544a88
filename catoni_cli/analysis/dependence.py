"""What becomes of a result when its rows fail the check for independence.

The check (see "Checks on the rows" in docs/theorems/checks.md) gives a variance factor: how many times
as much the sample's mean varies as it would if the rows were independent. Fixed samples, streams
and classifiers' thresholds all turn that factor into a note or a refusal by the one rule here.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from catoni_cli.model.interval import MAY_NOT_HOLD
from catoni_cli.model.level import Level
from catoni_cli.model.supported_ranges import MIN_EPS
from catoni_cli.numerics.normal import normal_quantile

KEEP_ONE_ROW_EACH = "keep one row of each cluster"
# Past this factor, two runs can differ by far more than the spread within either one shows.
_LARGEST_FACTOR_FOR_TWO_ARMS = 2


class Dependence(NamedTuple):
    """Evidence that the rows behind one result are not independent."""

    factor: float  # above 1
    compares_two_arms: bool = False
    # Whether the rows are counts of successes, whose rates differ too much.
    of_trials: bool = False

    @property
    def note(self) -> str:
        """The warning beside a result that is still given."""
        return f"{self._evidence}, {MAY_NOT_HOLD}"

    def voids(self, survives: Callable[[], bool]) -> bool:
        """Whether a pass/fail decision on these rows must be refused.

        `survives` says whether the decision stays the same with `factor` times the variance.
        """
        return self._voids_any_comparison or not survives()

    def stricter(self, level: Level) -> Level | None:
        """The level at which a normal interval is as wide as `factor` would make it.

        It is None if that eps is too small to compute with.
        """
        score = math.sqrt(self.factor) * normal_quantile(level.per_limit)
        eps = level.sides * math.erfc(score / math.sqrt(2)) / 2
        return Level(eps, level.side) if eps >= MIN_EPS else None

    def refusal(self, remedy: str, decision: str = "verdict") -> str:
        """The error message for a decision that this `voids`."""
        consequence = f"and that could change the {decision}"
        if self._voids_any_comparison:
            consequence = "so two runs can differ by far more than either shows"
        if self.of_trials:
            remedy = (
                "if each row is one independent observation, such as a user, pass -c SUCCESSES --per "
                "TRIALS with a --range; or pass --independent if the trials are independent"
            )
        else:
            remedy += ", or pass --independent if the order of the rows means nothing"
        return f"{self._evidence}, {consequence}; {remedy}"

    @property
    def _voids_any_comparison(self) -> bool:
        return self.compares_two_arms and self.factor > _LARGEST_FACTOR_FOR_TWO_ARMS

    @property
    def _evidence(self) -> str:
        """What the check found, as the opening of a note or of a refusal."""
        excess = f"vary {self.factor:.1f} times as much as they should"
        if self.of_trials:
            return f"the rows' rates differ too much for independent trials with one rate (they {excess})"
        return f"the rows are autocorrelated, and so not independent (batch means {excess})"
