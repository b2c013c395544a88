"""Evaluate --value on whole columns as they are read, and check its result against --range."""

from collections.abc import Callable, Mapping
from functools import reduce

import numpy as np

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.expressions.parsing import Column, Node, Number
from catoni_cli.analysis.rows.expressions.units import result_unit
from catoni_cli.analysis.rows.steps import RowSteps
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.supported_ranges import MAX_VALUE
from catoni_cli.numerics import decimals
from catoni_cli.numerics.arrays import ULP, Array, format_parameter, quiet, require
from catoni_cli.reading.raw_rows import RowError
from catoni_cli.reading.request import WHOLE_ROW, ReadRequest
from catoni_cli.reading.table import Table

_Operations = Mapping[str, Callable[..., Array]]

# A product this short is a decimal that the user expects, and is rarely so by chance.
_SHORT_DECIMAL_DIGITS = 12
_MAX_EXACT_POWER = 22  # a float holds 10 to this power exactly


def _nearby_decimals(values: Array) -> Array:
    """Replace each value that is within rounding error of a short decimal by that decimal."""
    magnitudes = np.abs(values)
    power = _SHORT_DECIMAL_DIGITS - 1 - np.floor(np.log10(magnitudes))
    scale = 10.0 ** np.clip(power, 0, _MAX_EXACT_POWER)
    nearest = np.round(values * scale) / scale
    return np.where(np.abs(nearest - values) <= 2 * ULP * magnitudes, nearest, values)


_IN_FLOATS: _Operations = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "negative": np.negative,
    "abs": np.abs,
    "log": np.log,
    "sqrt": np.sqrt,
    "min": lambda *operands: reduce(np.minimum, operands),
    "max": lambda *operands: reduce(np.maximum, operands),
}
# In floats, 0.4 - 0.1 and 0.1 * 3 are both above 0.3. These are slower, and give 0.3.
_IN_DECIMALS: _Operations = {
    **_IN_FLOATS,
    "+": lambda first, second: decimals.difference(first, -second),
    "-": decimals.difference,
    "*": lambda first, second: _nearby_decimals(first * second),
    "/": lambda first, second: _nearby_decimals(first / second),
}
_WHY_NOT_FINITE = {
    "/": "divides by 0, or by a number too near it",
    "log": "takes the log of a number that is not above 0",
    "sqrt": "takes the square root of a negative number",
}


class ComputedColumn:
    """Computes --value for one table. The request's first columns of numbers are its inputs."""

    def __init__(
        self,
        table: Table,
        request: ReadRequest,
        steps: RowSteps,
        question: Question,
        assumptions: Assumptions,
    ) -> None:
        assert steps.expression is not None
        self._root, self._assumptions, self._clips = (
            steps.expression.root,
            assumptions,
            steps.clip,
        )
        header = {name.strip() for name in table.names} if table.has_header else set()
        for number in steps.expression.numbers:
            require(
                number not in header,
                f'in --value, {number} is both a number and a column; write "{number}" for '
                f"the column, or {_respell(number)} for the number",
            )
        self._input_indices = {
            name: request.number_columns.index(table.find_column(name))
            for name in steps.expression.column_names
        }
        self._rules = request.numbers
        self.unit: str | None = None  # of the values so far, as `result_unit` gives it
        is_compared = question.needs_exact_values or steps.above is not None
        has_stratum_ranges = steps.sizes is not None and steps.sizes.has_ranges
        self._operations = (
            _IN_DECIMALS if is_compared or has_stratum_ranges else _IN_FLOATS
        )

    @quiet
    def replace_inputs(self, columns: list[Array]) -> list[Array]:
        """Return the columns with the computed one in place of its inputs. NaN is missing."""
        units = {
            name: self._rules[index].unit for name, index in self._input_indices.items()
        }
        self.unit = result_unit(
            self._root,
            {name: unit.name if unit else None for name, unit in units.items()},
        )
        inputs = {name: columns[index] for name, index in self._input_indices.items()}
        values = _evaluate(self._root, inputs, self._operations)
        is_outside = self._is_outside(values)
        if is_outside.any():  # A rounding error alone must not break the assumptions.
            exact_values = _evaluate(self._root, inputs, _IN_DECIMALS)
            values = np.where(is_outside, exact_values, values)
            low, high = self._assumptions.low, self._assumptions.high
            self._require_inside(np.clip(values, low, high) if self._clips else values)
        return [values, *columns[max(self._input_indices.values()) + 1 :]]

    def _is_outside(self, values: Array) -> Array:
        """Mark the values that contradict the assumptions, or are too large to work with."""
        is_outside: Array = values < max(self._assumptions.low, -MAX_VALUE)
        is_outside |= values > min(self._assumptions.high, MAX_VALUE)
        if self._assumptions.binary:
            is_outside |= np.floor(values) < values
        return is_outside

    def _require_inside(self, values: Array) -> None:
        """Refuse the first value that `_is_outside` marks."""
        rows = np.flatnonzero(self._is_outside(values))
        if not rows.size:
            return
        value, assumptions = values.item(rows[0]), self._assumptions
        if assumptions.binary:
            cause = "is neither 0 nor 1; give a --range in place of --binary"
        elif abs(value) > MAX_VALUE:
            cause = f"is larger than {MAX_VALUE:g}; scale it down"
        else:
            endpoints = map(format_parameter, (assumptions.low, assumptions.high))
            cause = f"is outside --range {':'.join(endpoints)}; fix the row, widen the range, or pass --clip"
        raise RowError(
            int(rows[0]), WHOLE_ROW, f"--value gives {value!r}, which {cause}"
        )


def _evaluate(
    node: Node, inputs: Mapping[str, Array], operations: _Operations
) -> Array:
    """Return a node's value in every row, and refuse a step that is not finite.

    Each step is checked, since a later one can hide it: min(1 / 0, 5) is 5.
    """
    if isinstance(node, Number):
        return np.array(float(node.text))
    if isinstance(node, Column):
        return inputs[node.name]
    operands = [_evaluate(operand, inputs, operations) for operand in node.operands]
    if node.name == "-":
        first, second = operands
        decimals.require_digits_to_subtract(first, second, *inputs.values())
    result = operations[node.name](*operands)
    is_finite = np.isfinite(result)
    if is_finite.all():
        return result
    lacks_input = reduce(np.logical_or, map(np.isnan, inputs.values()))
    bad_rows = np.flatnonzero(~(is_finite | lacks_input))
    if bad_rows.size:
        cause = _WHY_NOT_FINITE.get(node.name, "gives a number that is too large")
        remedy = "fix the row, or leave it out with --where"
        raise RowError(int(bad_rows[0]), WHOLE_ROW, f"--value {cause}; {remedy}")
    return result


def _respell(number: str) -> str:
    """Return another spelling of a number, such as 2018.0 for 2018."""
    return f"{number}.0" if number.isdecimal() else f"0{number}"
