"""The ends of Gaffke's test at many levels, for about one p-value each."""

from collections.abc import Callable

import numpy as np

from catoni_cli.intervals.batches import batches, places_of_each, width_class
from catoni_cli.intervals.inversion import Tests, level_of, normal_quantile, tests_of
from catoni_cli.intervals.method import ARC_OFFSET, EndFamily
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, floats
from catoni_cli.numerics.blocks import in_parallel

_NODES = np.cos(np.pi * (np.arange(7) + 0.5) / 7)  # Chebyshev's
_SCORE_SLACK = 0.001  # how much deeper than asked an end may be


def family_of(
    samples: Samples,
    sign: int,
    level: Level,
    lower_ends: Callable[[Tests, Array], Array],
    log_p_values: Callable[[Tests, Array], Array],
) -> EndFamily:
    """Ends are guessed from a few solved ones. A guess stands only if its p-value bears it out."""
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

        each_kind = places_of_each(kinds[members])
        in_parallel(
            fill,
            [
                alike[at]
                for alike in each_kind
                for at in batches(widths[members[alike]])
            ],
        )
        return found

    # An arc's scores lie between these.
    least, most = -ARC_OFFSET, max(normal_quantile(level.per_end), 0) + 1.5
    middle, reach = (most + least) / 2, (most - least) / 2
    node_levels = np.repeat(level_of(middle + reach * _NODES), len(own))
    solved = apply(lower_ends, np.tile(np.arange(len(own)), _NODES.size), node_levels)
    curves = np.linalg.inv(np.vander(_NODES)) @ solved.reshape(_NODES.size, -1)

    def ends(members: Array, scores: Array) -> Array:
        aims = (scores + _SCORE_SLACK / 2 - middle) / reach
        found = floats(np.polyval(curves[:, members], aims))
        levels, reached = level_of(scores), -apply(log_p_values, members, found)
        missed = ~((levels <= reached) & (reached <= level_of(scores + _SCORE_SLACK)))
        found[missed] = apply(lower_ends, members[missed], levels[missed])
        return found

    return ends
