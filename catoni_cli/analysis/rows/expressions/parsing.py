"""Parse the text of --value into a small tree, and refuse anything but plain arithmetic."""

import ast
import math
import re
from typing import NamedTuple, TypeAlias

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.numerics.arrays import require

MAX_LENGTH = 1000  # in characters
MAX_DEPTH = 100  # operations inside one another; `a + b + c` has two

_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_ONE_ARGUMENT, _SEVERAL_ARGUMENTS = ("abs", "log", "sqrt"), ("min", "max")
_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+(?:_[0-9]+)*\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    | "(?P<quoted>[^"]+)"
    | (?P<function>(?:abs|log|sqrt|min|max)(?=\s*\())
    | (?P<word>[^\W\d]\w*)
    | (?P<symbol>[-+*/(),])
    | (?P<other>\S)""",
    re.VERBOSE,
)
_WHAT_IS_ALLOWED = (
    "--value takes only columns, numbers, + - * /, parentheses, abs(x), log(x), sqrt(x), "
    'min(x, y) and max(x, y); put a name that is not one word in "double quotes"'
)
_NO_COMPARISONS = (
    "--value takes no comparisons; to count the values above a threshold, add --above T, "
    "and to count the cells that hold one word, use -c COL --equals WORD"
)
_TOO_DEEP = (
    f"--value has more than {MAX_DEPTH} operations inside one another; simplify it"
)


class Number(NamedTuple):
    text: str  # as it was typed


class Column(NamedTuple):
    name: str


class Operation(NamedTuple):
    name: str  # an operator such as "+", or a function such as "log"
    operands: tuple["Node", ...]


Node: TypeAlias = Number | Column | Operation


class Expression(NamedTuple):
    """A parsed --value."""

    text: str
    root: Node
    column_names: tuple[str, ...]  # without repeats
    numbers: tuple[str, ...]  # as they were typed


def parse_expression(text: str) -> Expression:
    """Return the expression, or raise `InputError` if it is not one that --value allows."""
    require(
        len(text) <= MAX_LENGTH,
        f"--value is longer than {MAX_LENGTH} characters; shorten it",
    )
    source, leaves = _replace_leaves(text)
    try:
        tree = ast.parse(source, mode="eval")
    except SyntaxError:
        raise InputError(_WHAT_IS_ALLOWED) from None
    except (RecursionError, MemoryError):  # the parser's own limits on nesting
        raise InputError(_TOO_DEEP) from None
    root = _convert(tree.body, leaves, 0)
    names = [leaf.name for leaf in leaves.values() if isinstance(leaf, Column)]
    numbers = [leaf.text for leaf in leaves.values() if isinstance(leaf, Number)]
    for number in numbers:
        require(
            math.isfinite(float(number)),
            f"--value: {quoted(number)} is too large; use a smaller number",
        )
    if not names:
        raise InputError(
            f'--value names no column; if {numbers[0]} is one, write it as "{numbers[0]}"'
        )
    return Expression(text.strip(), root, tuple(dict.fromkeys(names)), tuple(numbers))


def _replace_leaves(text: str) -> tuple[str, dict[str, Number | Column]]:
    """Return the text with a placeholder for each name and number, and what each stands for.

    Python's parser then never sees the user's own words. It would take the column `return`
    for a keyword, and the backslash in `"C:\\temp"` for an escape.
    """
    tokens = []
    leaves: dict[str, Number | Column] = {}
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup or "other"
        require(match[0] not in "<=>", _NO_COMPARISONS)
        require(kind != "other", _WHAT_IS_ALLOWED)
        token = match[kind]
        if kind in ("number", "quoted", "word"):
            placeholder = f"leaf{len(leaves)}"
            leaves[placeholder] = Number(token) if kind == "number" else Column(token)
            token = placeholder
        tokens.append(token)
    return " ".join(tokens), leaves


def _convert(node: ast.expr, leaves: dict[str, Number | Column], depth: int) -> Node:
    """Turn Python's syntax tree into ours, refusing every kind of node that is not listed."""
    require(depth <= MAX_DEPTH, _TOO_DEEP)

    def operation(name: str, *operands: ast.expr) -> Operation:
        converted = (_convert(operand, leaves, depth + 1) for operand in operands)
        return Operation(name, tuple(converted))

    match node:
        case ast.Name(placeholder) if placeholder in leaves:
            return leaves[placeholder]
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            return operation(_OPERATORS[type(operator)], left, right)
        case ast.UnaryOp(ast.USub(), operand):
            return operation("negative", operand)
        case ast.UnaryOp(ast.UAdd(), operand):
            return _convert(operand, leaves, depth + 1)
        case ast.Call(ast.Name(name), [argument], []) if name in _ONE_ARGUMENT:
            return operation(name, argument)
        case ast.Call(ast.Name(name), [_, _, *_] as arguments, []) if (
            name in _SEVERAL_ARGUMENTS
        ):
            return operation(name, *arguments)
    raise InputError(_WHAT_IS_ALLOWED)
