"""State assumptions in one sentence that is true at every value of a swept parameter.

A parameter is swept when the user lists several values for it. With `--sigma 1,2`, one row
assumes a variance of at most 1 and the next of at most 4. The two texts are merged by
writing "sigma^2" where their numbers differ.
"""

import math
import re
from collections.abc import Callable, Sequence

from catoni_cli.model.choices import SweptParameter
from catoni_cli.numerics.arrays import format_parameter
from catoni_cli.numerics.spellings import SPELLING_PATTERN

_NUMBER = re.compile(f"({SPELLING_PATTERN})")
# For each parameter: the function that gives the number printed in the assumptions, and the
# words that can replace that number.
_STAND_INS: dict[SweptParameter, tuple[Callable[[float], float], str]] = {
    "sigma": (lambda sigma: sigma * sigma, "sigma^2"),
    "variance": (float, "the variance shown"),
    "dim": (float, "d, as shown"),
    "vc": (float, "the one shown"),
    "kl": (float, "the limit shown"),
    "classes": (math.log, "the log of the number of hypotheses"),
}


def merge_assumptions(
    texts: Sequence[str], settings: Sequence[dict[SweptParameter, float]]
) -> str | None:
    """Merge the texts into one, with a parameter's name where their numbers differ.

    `settings` gives the values of the swept parameters for each text. Return None if the
    texts differ in a way that no swept parameter accounts for.
    """
    if len(set(texts)) == 1:
        return texts[0]
    pieces = [_NUMBER.split(text) for text in texts]
    if len(set(map(len, pieces))) > 1:
        return None
    merged = []
    for versions in zip(*pieces, strict=True):
        words = (
            versions[0]
            if len(set(versions)) == 1
            else _find_stand_in(versions, settings)
        )
        if words is None:
            return None
        merged.append(words)
    return "".join(merged)


def _find_stand_in(
    numbers: Sequence[str], settings: Sequence[dict[SweptParameter, float]]
) -> str | None:
    """Return the words for the swept parameter that accounts for all these numbers, if any does."""
    for name, (printed_value, words) in _STAND_INS.items():
        if name in settings[0] and all(
            number == format_parameter(printed_value(setting[name]))
            for number, setting in zip(numbers, settings, strict=True)
        ):
            return words
    return None
