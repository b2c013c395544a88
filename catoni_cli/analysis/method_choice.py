"""Choose the methods that answer a question, without looking at any value.

`mean` and `quantile` take the registry's best method for each sample size. A command that is
named after an inequality takes that inequality, and `compare` takes them all. The rest of the
analysis sees no difference between the two: both are `MethodPicker`s.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

from catoni_cli.analysis.question import Question
from catoni_cli.intervals.method import Data, Method
from catoni_cli.intervals.registry import method_for
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.model.quantity import Quantity
from catoni_cli.model.sampling import Sampling

# From the size of each arm of a sample, and its level, to the method for it.
MethodPicker: TypeAlias = Callable[[Sequence[float], Level], Method[Data]]


def method_pickers(
    question: Question,
    quantity: Quantity,
    sampling: Sampling,
    assumptions: Assumptions,
    *,
    mean_only: bool = False,
) -> list[MethodPicker[Any]]:
    """One picker for each record that a sample gets for this quantity.

    `mean_only` says that nothing is known of a sample but its size and its mean.
    The kind of batch that the methods take follows from `sampling`, so it is typed as `Any`.
    """
    if question.choice is None:
        return [partial(method_for, quantity, sampling, assumptions)]
    # Imported here, because it loads every inequality, and start-up time counts.
    from catoni_cli.analysis.textbook.methods import named_methods

    methods = named_methods(assumptions, question.choice, mean_only)
    return [fixed_picker(method) for method in methods]


def fixed_picker(method: Method[Data]) -> MethodPicker[Data]:
    """A picker that gives the same method at every size and level."""
    return lambda sizes, level: method
