"""Plan for a two-sided confidence interval to clear one threshold (`plan --side both`).

A gate with one threshold is a one-sided test, which spends all of eps on the limit that it
needs. Many studies report a two-sided interval instead, whose limits get eps/2 each.
"""

from dataclasses import fields, replace

from catoni_cli.analysis.question import Question
from catoni_cli.model.choices import Side


class _TwoSidedQuestion(Question):
    """A question that computes both confidence limits, even if its gate needs only one."""

    @property
    def side_asked(self) -> Side:
        return "both"


def with_planned_side(question: Question, side: Side | None) -> Question:
    """Give a side to a question that has none. Unlike a run, a plan takes "both" with any gate."""
    if side != "both":
        return replace(question, side=side)
    return _TwoSidedQuestion(
        **{field.name: getattr(question, field.name) for field in fields(question)}
    )
