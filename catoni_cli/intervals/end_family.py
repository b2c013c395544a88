"""The ends of Gaffke's test at many levels, for about one p-value each."""

from collections.abc import Callable
from functools import partial

import numpy as np

from catoni_cli.intervals.batches import batches, places_of_each, width_class
from catoni_cli.intervals.inversion import Tests, tests_of
from catoni_cli.intervals.method import ARC_OFFSET, EndFamily
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import ULP, Array, floats
from catoni_cli.numerics.blocks import in_parallel
from catoni_cli.numerics.normal import level_of, normal_quantile

# Chebyshev's nodes, between one solved end and the other.
_SHARES = (1 - np.cos(np.linspace(0, np.pi, 9)))[:, None] / 2
# Relative tolerances: for those two ends, and for one whose guesses missed.
_ROUGH, _COARSE = 0.2, 3e-4
_GUESSES = 4
_SCORE_SLACK = 0.001  # how much deeper than asked an end may be


def family_of(
    samples: Samples,
    sign: int,
    level: Level,
    lower_ends: Callable[..., Array],
    log_p_values: Callable[[Tests, Array], Array],
) -> EndFamily:
    """Ends are guessed from a few p-values. A guess stands only if its p-value bears it out."""
    own = samples.low if sign > 0 else samples.high
    # The far end of an arc is at most a few times as deep as its level.
    atoms = [one.atoms(level.log + 10) for one in own]
    widths = np.array([points.size for points, _ in atoms])
    kinds = 2 * width_class(widths) + [counts is None for _, counts in atoms]
    tables, rows = {}, np.empty(len(own), dtype=int)
    for alike in places_of_each(kinds):
        rows[alike] = np.arange(alike.size)
        tables[kinds[alike[0]]] = tests_of(
            [atoms[at] for at in alike], own.n[alike], own.mean[alike], np.array([sign])
        )

    def apply(
        work: Callable[[Tests, Array], Array], members: Array, given: Array
    ) -> Array:
        found = np.empty(members.size)

        def fill(at: Array) -> None:
            tests = tables[kinds[members[at[0]]]].take(rows[members[at]])
            found[at] = work(tests, given[at])

        jobs = []
        for alike in places_of_each(kinds[members]):
            jobs += [alike[at] for at in batches(widths[members[alike]])]
        in_parallel(fill, jobs)
        return found

    def for_each(work: Callable[[Tests, Array], Array], given: Array) -> Array:
        members = np.tile(np.arange(len(own)), len(given))
        return apply(work, members, given.ravel()).reshape(given.shape)

    # An arc's scores lie between these.
    outer = floats([[-ARC_OFFSET], [max(normal_quantile(level.per_end), 0) + 1.5]])
    outer = outer.repeat(len(own), axis=1)
    highest, lowest = for_each(partial(lower_ends, tolerance=_ROUGH), level_of(outer))
    nodes = highest + _SHARES * (lowest - highest)
    guess = _polynomials(_scores(for_each(log_p_values, nodes)), nodes)

    def ends(members: Array, scores: Array) -> Array:
        levels, deepest = level_of(scores), level_of(scores + _SCORE_SLACK)
        wanted = scores + _SCORE_SLACK / 2
        aims, found, at = wanted.copy(), np.empty(members.size), np.arange(members.size)
        for _ in range(_GUESSES):
            guesses = guess(members[at], aims[at])
            found[at] = np.where(np.isfinite(guesses), guesses, lowest[members[at]])
            reached = -apply(log_p_values, members[at], found[at])
            missed = ~((levels[at] <= reached) & (reached <= deepest[at]))
            at = at[missed]
            if not at.size:
                return found
            aims[at] += wanted[at] - _scores(-reached[missed])
        found[at] = apply(
            partial(lower_ends, tolerance=_COARSE), members[at], levels[at]
        )
        return found

    return ends


def _scores(log_chances: Array) -> Array:
    chances = np.fmax(np.exp(log_chances), 1e-300).clip(max=1 - ULP)
    return floats(np.vectorize(normal_quantile)(chances))


def _polynomials(x: Array, y: Array) -> EndFamily:
    """Through each column's points, in Newton's form. NaN where two x are the same."""
    terms = y.copy()
    for order in range(1, len(x)):
        terms[order:] = np.diff(terms[order - 1 :], axis=0) / (x[order:] - x[:-order])

    def values(columns: Array, at: Array) -> Array:
        total = np.zeros(at.size)
        for node, term in zip(x[::-1], terms[::-1], strict=True):
            total = term[columns] + (at - node[columns]) * total
        return total

    return values
