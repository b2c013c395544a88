"""How often any rank or excess of `fit select --ranks` is wrong, at eps = 0.05."""

import numpy as np

import catoni_cli as c

UNIT = c.Assumptions(low=0, high=1)
RUNS = 400


def is_wrong(found, means):
    """A range must hold every place that a tie allows."""
    first = 1 + (means > means[:, None]).sum(axis=1)
    last = (means >= means[:, None]).sum(axis=1)
    missed = (found.rank_lower > first) | (found.rank_upper < last)
    return (missed | (found.excess < means.max() - means - 1e-12)).any()


def miss_rate(draw, means, n, matched=True, runs=RUNS):
    random, means, wrong = np.random.default_rng(41), np.array(means), 0
    for _ in range(runs):
        rows = draw(random, np.tile(means, (n, 1)))
        if not matched:
            rows = c.Observations(rows.ravel(), by=np.tile(range(means.size), n))
        wrong += is_wrong(c.select(rows, UNIT, maximize=True, ranks=True), means)
    return wrong / runs


def answers(random, means):
    """Half of the time, a model meets the question's own difficulty."""
    own, shared = random.random(means.shape), random.random((len(means), 1))
    return 1.0 * (np.where(random.random(means.shape) < 0.5, own, shared) < means)


def skewed_scores(random, means):
    """Some candidates are steady, and the others all or nothing."""
    size = np.resize([0.2, 40], means.shape[1])
    return random.beta(size * means, size * (1 - means))


def rank_misses(runs=RUNS):
    designs = {
        "two tied models": (answers, [0.6] * 2, 500),
        "ten tied models": (answers, [0.6] * 10, 300),
        "three tiers of two": (answers, [0.2, 0.2, 0.5, 0.5, 0.8, 0.8], 500),
        "four tied, skewed scores": (skewed_scores, [0.1] * 4, 60),
        "two tiers of three, unmatched": (answers, [0.3] * 3 + [0.7] * 3, 200, False),
    }
    return {
        f"fit select --ranks, {name}": miss_rate(*design, runs=runs)
        for name, design in designs.items()
    }
