"""Refuse a --value that adds, subtracts or compares quantities in different units.

Units multiply and divide along with their columns. So with `price` and `fee` in dollars and
a bare `quantity`, `price * quantity + fee` is allowed, and `price + quantity` is not.
"""

from collections.abc import Mapping
from typing import TypeAlias

from catoni_cli.analysis.rows.expressions.parsing import Column, Node, Number
from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted

# The power of each unit, such as {"MB": 1, "s": -1}. None fits any unit, as a number does.
Powers: TypeAlias = dict[str, float] | None


def check_units(node: Node, column_units: Mapping[str, str | None]) -> Powers:
    """Return the unit of an expression, or raise `InputError` if its terms differ in theirs.

    A column's unit is "" if its cells are bare numbers, and None if no cell has shown it yet.
    """
    if isinstance(node, Number):
        return None
    if isinstance(node, Column):
        unit = column_units[node.name]
        return None if unit is None else {unit: 1} if unit else {}
    operands = [check_units(operand, column_units) for operand in node.operands]
    known = [powers for powers in operands if powers is not None]
    if not known:
        return None
    if node.name in ("*", "/"):
        left, right = (powers or {} for powers in operands)
        sign = 1 if node.name == "*" else -1
        product = {
            unit: left.get(unit, 0) + sign * right.get(unit, 0) for unit in left | right
        }
        return {unit: power for unit, power in product.items() if power}
    if node.name == "sqrt":
        return {unit: power / 2 for unit, power in known[0].items()}
    if node.name == "log":  # log(900ms) - log(1s) is as wrong as 900ms - 1s.
        return {f"log({_spell(known[0])})": 1} if known[0] else {}
    for other in known[1:]:
        if other != known[0]:
            first, second = (
                f"in {quoted(_spell(powers))}" if powers else "with no unit"
                for powers in (known[0], other)
            )
            raise InputError(
                f"--value adds, subtracts or compares values {first} and values {second}; "
                "write those columns in one unit"
            )
    return known[0]


def _spell(powers: dict[str, float]) -> str:
    """Write a unit for a message, such as `MB s^-1`."""
    return " ".join(
        unit if power == 1 else f"{unit}^{power:g}"
        for unit, power in sorted(powers.items())
    )
