"""The one exception that means "the input is wrong"."""

import re

# Messages are written with flags. These make them speak of arguments, in this order.
_FOR_PYTHON = {
    r", or (list it with --na( if it means missing)?|set --decimal)": "",
    r"pass --decimal .*": "convert the column to numbers",
    r"write [-\d.e+]+%": "divide it by 100",
    r" with -c\b|several files, or |, or several files| FILE\b": "",
    r" if the command has it": "",
    r"--missing (skip|error|worst)": r'missing="\1"',
    r"--range A:B": "`low` and `high`",
    r"--range(?: (-?[\w.+-]+):(-?[\w.+-]*\w))": r"range [\1, \2]",
    r"--range": "range",
    r"(?<!\S)-x\b": "`deviation`",
    r"(?<!\S)-c\b": "`values`",
    r"--alarm-(above|below)": r"`\1`",
    r"--at-(least|most)": r"`at_\1`",
    r"(?<![\w-])--?([a-z]+)( [A-Z]+\b)?": r"`\1`",
}
_USERS_TEXT = r"""((?<!\w)'[^']*'|(?<![\w=])"[^"]*")"""


class InputError(ValueError):
    """Bad input, or data that contradict an assumption.

    Args:
        message: the cause and the remedy, in the command line's words. `str` gives them
            with arguments in place of flags.

    >>> print(InputError("--ratio needs --versus"))
    `ratio` needs `versus`
    """

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message

    def __str__(self) -> str:
        parts = re.split(_USERS_TEXT, self.message)
        for flags, arguments in _FOR_PYTHON.items():
            parts[::2] = [re.sub(flags, arguments, ours) for ours in parts[::2]]
        return "".join(parts)
