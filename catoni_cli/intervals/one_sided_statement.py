"""Restate a theorem for --explain when only one confidence limit is asked for.

A statement such as |M - m| <= x claims both limits, which would be false with the L of a
one-sided interval. Here M is the sample mean, and m is the true mean.
"""

from typing import NamedTuple

from catoni_cli.model.applied_theorem import Theorem
from catoni_cli.model.choices import Side

# What stands in place of each absolute value, for a lower or an upper limit on m.
_SIGNED_FORMS: dict[str, dict[Side, str]] = {
    "|{M} - m|": {"lower": "{M} - m", "upper": "m - {M}"},
    "|sum phi(alpha (X - m))|": {
        "lower": "sum phi(alpha (X - m))",
        "upper": "sum phi(alpha (m - X))",
    },
}


class _RestatedTheorem(NamedTuple):
    method: str
    idea: str
    statement: str
    source: str


def state_for_side(theorem: Theorem, side: Side) -> Theorem:
    """Return the theorem, without the absolute value in its statement if `side` is one side."""
    for absolute_value, signed in _SIGNED_FORMS.items():
        if side in signed and absolute_value in theorem.statement:
            statement = theorem.statement.replace(absolute_value, signed[side])
            return _RestatedTheorem(
                theorem.method, theorem.idea, statement, theorem.source
            )
    return theorem
