"""Work out the unit of --value, and refuse arithmetic that mixes units by mistake.

Units multiply and divide along with their columns. So with `price` and `fee` in dollars and
a bare `quantity`, `price * quantity + fee` is allowed, and `price + quantity` is not.

The result has no unit, with one exception. A cell `45%` is read as 45, so a result that is
still on that scale is a percentage, and a threshold of 0.9 is as ambiguous as it is for the
column itself. Dividing by 100 leaves that scale.
"""

from collections.abc import Mapping
from itertools import combinations
from typing import TypeAlias

from catoni_cli.analysis.rows.expressions.parsing import Column, Node, Number, Operation
from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.numerics.arrays import require
from catoni_cli.reading.values.cells import differ_in_scale

# The power of each unit, such as {"MB": 1, "s": -1}. None fits any unit, as a number does.
_Powers: TypeAlias = dict[str, float] | None

_PERCENT = {"%": 1.0}
_FROM_PERCENT = {("/", 100), ("*", 0.01)}  # the steps that turn 45% into 0.45


def result_unit(root: Node, column_units: Mapping[str, str | None]) -> str | None:
    """Return "%" if an expression gives percentages, and "" if it gives plain numbers.

    A column's unit is "" if its cells are bare numbers, and None if no cell has shown it yet.
    If none has, the result is None too. Raises `InputError` if the terms' units do not agree.
    """
    powers = _powers_of(root, column_units)
    if powers is None:
        return None
    # With the cells $40 and 15%, `price * discount` would be 600 and not 6.
    require(
        powers == _PERCENT or "%" not in powers,
        "--value multiplies or divides by a cell such as 15%, which is read as 15; "
        "divide that column by 100, as in price * (discount / 100)",
    )
    return "%" if powers == _PERCENT else ""


def _powers_of(node: Node, column_units: Mapping[str, str | None]) -> _Powers:
    """Return the unit of one node of an expression."""
    if isinstance(node, Number):
        return None
    if isinstance(node, Column):
        unit = column_units[node.name]
        return None if unit is None else {unit: 1} if unit else {}
    operands = [_powers_of(operand, column_units) for operand in node.operands]
    known = [powers for powers in operands if powers is not None]
    if not known:
        return None
    if node.name in ("*", "/"):
        return _unit_of_product(node, *(powers or {} for powers in operands))
    if node.name == "sqrt":
        return {unit: power / 2 for unit, power in known[0].items()}
    if node.name == "log":  # log(900ms) - log(1s) is as wrong as 900ms - 1s.
        return {f"log({_spell(known[0])})": 1} if known[0] else {}
    _require_one_unit(known)
    if known[0] == _PERCENT:
        _refuse_fractions(node)
    return known[0]


def _unit_of_product(
    node: Operation, left: dict[str, float], right: dict[str, float]
) -> dict[str, float]:
    """Return the unit of a product or a quotient, and refuse one such as `4 ms / 2 s`."""
    sign = 1 if node.name == "*" else -1
    product = {
        unit: left.get(unit, 0) + sign * right.get(unit, 0) for unit in left | right
    }
    factors = node.operands if node.name == "*" else node.operands[1:]
    if product.get("%", 0) > 0 and any(
        isinstance(factor, Number) and (node.name, float(factor.text)) in _FROM_PERCENT
        for factor in factors
    ):
        product["%"] -= 1
    product = {unit: power for unit, power in product.items() if power}
    for unit, other in combinations(product, 2):
        require(
            product[unit] * product[other] > 0 or not differ_in_scale(unit, other),
            f"--value takes a ratio of {quoted(unit)} and {quoted(other)}; "
            "write those columns in one unit",
        )
    return product


def _require_one_unit(terms: list[dict[str, float]]) -> None:
    """Refuse to add, subtract or compare terms in different units."""
    for other in terms[1:]:
        if other != terms[0]:
            first, second = (
                f"in {quoted(_spell(powers))}" if powers else "with no unit"
                for powers in (terms[0], other)
            )
            raise InputError(
                f"--value adds, subtracts or compares values {first} and values {second}; "
                "write those columns in one unit"
            )


def _refuse_fractions(node: Operation) -> None:
    """Refuse `1 - rate` for a cell `45%`, which gives -44 where 0.55 was probably meant."""
    for operand in node.operands:
        if isinstance(operand, Number) and 0 < (number := float(operand.text)) <= 1:
            raise InputError(
                f"--value: the cells are percentages, so {number:g} may mean {number:g}% or "
                f"{100 * number:g}%; divide the column by 100 to work in fractions"
            )


def _spell(powers: dict[str, float]) -> str:
    """Write a unit for a message, such as `MB s^-1`."""
    return " ".join(
        unit if power == 1 else f"{unit}^{power:g}"
        for unit, power in sorted(powers.items())
    )
