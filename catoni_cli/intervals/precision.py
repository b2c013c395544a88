"""How many right rows a threshold must accept, for its errors, to be shown precise."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from catoni_cli.model.working import DERIVED
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.decimals import complement
from catoni_cli.numerics.normal import normal_quantile
from catoni_cli.numerics.solve import smallest_integer
from catoni_cli.numerics.special import kl_shifted

_EVERY_COUNT = 50  # of errors, up to twice this; then each is a 50th above the last
_EVERY_SIZE = 1000  # a larger n is rounded up, so that groups share a boundary
_NEGLIGIBLE = 16.0  # e-folds below eps
_SLACK = 1e-6  # far above the rounding error of a sum of positive terms
_SPARE = 3  # standard deviations above the mean; a walk held there only crosses sooner


class Boundary(NamedTuple):
    """A threshold passes if it accepts at most errors[i] wrong rows, and rights[i] right ones or more.

    The chance that any threshold passes and lacks the precision is at most `chance`.
    """

    errors: Array
    rights: Array
    chance: float


class PrecisionWalk:
    method = "precision-walk"
    idea = (
        "Lowering the threshold adds rows one by one. Wherever the precision falls short, errors "
        "come at least as fast as in a walk of coin flips, so one boundary serves every threshold."
    )
    statement = (
        "a threshold passes if it accepts at most {j} wrong rows and at least {r} right ones, "
        "or meets another such pair on a boundary fixed in advance; the chance that {n} steps, "
        "each right with chance {P}, ever meet one is at most {c} <= {eps}"
    )
    source = DERIVED


def boundary_for(n: int, precision: float, eps: float) -> Boundary:
    """It sees no data. One for more rows holds for fewer."""
    if n > _EVERY_SIZE:
        unit = 10 ** (len(str(n)) - 2)
        n = math.ceil(n / unit) * unit
    return _widest(n, precision, eps)


@lru_cache(maxsize=4096)
def _widest(n: int, precision: float, eps: float) -> Boundary:
    """Every boundary that is kept had its chance worked out, so the search may be loose."""
    error_rate, counts = complement(precision), [0]
    while counts[-1] < n * error_rate:
        counts.append(counts[-1] + max(counts[-1] // _EVERY_COUNT, 1))
    errors = np.array(counts)
    # The fewest errors that are rounded up to each count.
    fewest = np.r_[0, errors[:-1] + 1]
    best = Boundary(errors[:0], errors[:0], 0.0)
    near = 0.995 if n < 1e5 else 0.96
    low = normal_quantile(eps) - 0.5
    high, score = low + 4, low + 1.5
    for attempt in range(14):
        rights = _rights_needed(errors, n, precision, score)
        usable = fewest + rights <= n
        own = errors[usable], rights[usable].astype(int)
        chance = crossing_chance(*own, precision, eps)
        if chance > eps:
            low = score
        else:
            best, high = Boundary(*own, chance), score
            if chance >= near * eps:
                break
        # The log of the chance falls about as fast as that of a normal tail.
        excess = math.log(chance / eps / math.sqrt(near)) if chance else -math.inf
        score += excess / max(score, 1)
        if attempt > 3 or not low < score < high:
            score = (low + high) / 2
    return best


@quiet
def _rights_needed(errors: Array, n: int, precision: float, score: float) -> Array:
    """The fewest that make so few errors about as rare as this normal score; NaN if over n.

    The binomial tail is its saddle-point approximation, which only shapes the boundary.
    """
    error_rate = complement(precision)

    def rare(rights: Array) -> Array:
        total = errors + 1 + rights
        gap = error_rate - (errors + 1) / total
        root = np.sqrt(2 * total * kl_shifted(error_rate, precision, -gap))
        plain = gap * total * np.sqrt(total / ((errors + 1) * rights))
        return np.asarray((gap > 0) & (root + np.log(plain / root) / root >= score))

    guess = np.full(errors.size, np.nan)
    return floats(np.maximum.accumulate(smallest_integer(rare, n, guess)))


@quiet
def crossing_chance(
    errors: Array, rights: Array, precision: float, eps: float
) -> float:
    """That a walk has some rights[i] right steps before more than errors[i] wrong ones, from above.

    `masses` are those of its count of errors, from `first` up, where it has not crossed yet.
    """
    error_rate, depth = complement(precision), _NEGLIGIBLE - math.log(eps)
    masses, first, walked, crossed = np.ones(1), 0, 0, 0.0
    for allowed, steps in zip(errors.tolist(), (errors + rights).tolist(), strict=True):
        least, added = _binomial(steps - walked, error_rate, precision, depth)
        masses, first, walked = np.convolve(masses, added), first + least, steps
        below = max(allowed + 1 - first, 0)
        crossed += masses[:below].sum()
        mean = steps * error_rate
        top = math.ceil(mean + _SPARE * (math.sqrt(mean * precision) + 1)) - first
        if top < masses.size:
            masses[top] = masses[top:].sum()
        masses, first = masses[below : top + 1], first + below
    return float(crossed * (1 + _SLACK) + errors.size * math.exp(-depth))


@lru_cache(maxsize=512)
def _binomial(n: int, p: float, rest: float, depth: float) -> tuple[int, Array]:
    """The least count kept, and the masses from there, which add up to 1.

    By Bernstein's bound, lower counts have a chance under exp(-depth). To leave out higher
    ones only makes a crossing likelier.
    """
    mean, sd = n * p, math.sqrt(n * p * rest)
    first = max(math.floor(mean - sd * math.sqrt(2 * depth) - depth), 0)
    counts = np.arange(first, min(math.ceil(mean + 5 * sd + 10), n))
    logs = np.zeros(counts.size + 1)
    np.cumsum(np.log((n - counts) / (counts + 1) * (p / rest)), out=logs[1:])
    masses = np.exp(logs - logs.max())
    return first, masses / masses.sum()
