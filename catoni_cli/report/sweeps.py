"""Assumptions in words that are true at every value of a swept parameter."""

import math
import re
from collections.abc import Callable, Sequence

from catoni_cli.model.choices import Swept
from catoni_cli.numerics.arrays import shown
from catoni_cli.numerics.typed import SPELLING

_NUMBER = re.compile(f"({SPELLING})")
# How a swept parameter appears among the assumptions, and the words that stand for it.
_STAND_INS: dict[Swept, tuple[Callable[[float], float], str]] = {
    "sigma": (lambda sigma: sigma * sigma, "sigma^2"),
    "variance": (float, "the variance shown"),
    "dim": (float, "d, as shown"),
    "kl": (float, "the budget shown"),
    "classes": (math.log, "the log of the number of hypotheses"),
}


def in_general(
    texts: Sequence[str], settings: Sequence[dict[Swept, float]]
) -> str | None:
    """The texts as one, with a parameter's name where their numbers differ, if that can be."""
    if len(set(texts)) == 1:
        return texts[0]
    pieces = [_NUMBER.split(text) for text in texts]
    if len(set(map(len, pieces))) > 1:
        return None
    general = []
    for versions in zip(*pieces, strict=True):
        words = (
            versions[0] if len(set(versions)) == 1 else _stand_in(versions, settings)
        )
        if words is None:
            return None
        general.append(words)
    return "".join(general)


def _stand_in(
    numbers: Sequence[str], settings: Sequence[dict[Swept, float]]
) -> str | None:
    for name, (stated, words) in _STAND_INS.items():
        if name in settings[0] and all(
            number == shown(stated(setting[name]))
            for number, setting in zip(numbers, settings, strict=True)
        ):
            return words
    return None
