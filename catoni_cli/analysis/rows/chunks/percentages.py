"""Read a question's numbers in the unit of a column whose cells are percentages.

A cell `44.7%` is read as 44.7. So for such a column, `90%` in a threshold, in --range or in
--above means 90, and a bare 0.9 is ambiguous.
"""

from dataclasses import replace

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.steps import RowSteps
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.percentage import for_percent_cells


def range_in_points(assumptions: Assumptions) -> Assumptions:
    """Return the assumptions with --range as it is meant if the cells are percentages."""
    if assumptions.binary:  # that range was not typed
        return assumptions
    return assumptions.with_range(
        for_percent_cells("--range", assumptions.low),
        for_percent_cells("--range", assumptions.high),
    )


def in_percentage_points(
    question: Question, steps: RowSteps
) -> tuple[Question, RowSteps]:
    """Return the question and the steps as they are meant if the cells are percentages."""
    assumptions, gate = range_in_points(question.assumptions), question.gate
    if steps.above is not None:
        steps = replace(steps, above=for_percent_cells("--above", steps.above))
    is_ratio = question.contrast is not None and question.contrast.ratio
    if steps.keeps_unit and not is_ratio and not assumptions.binary:
        at_least, at_most = (
            None if threshold is None else for_percent_cells("the threshold", threshold)
            for threshold in (gate.at_least, gate.at_most)
        )
        gate = replace(gate, at_least=at_least, at_most=at_most)
    return replace(question, assumptions=assumptions, gate=gate), steps
