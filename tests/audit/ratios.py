"""How often a ratio of totals misses, alone and compared, beside the delta method."""

import numpy as np

from catoni_cli import Assumptions
from catoni_cli.intervals.comparing.combined import Combined
from catoni_cli.intervals.comparing.two_samples import TwoSamples
from catoni_cli.intervals.delta import DeltaRatio, Welch
from catoni_cli.intervals.pairs.paired_ratio import PairedRatio
from catoni_cli.intervals.pairs.paired_samples import PairedSamples
from catoni_cli.model.level import Level
from tests.audit.means import EPS, RUNS, too_many

OURS, DELTA = PairedRatio(Assumptions(low=0, high=100)), DeltaRatio(Assumptions())
LEVEL = Level(EPS, "lower")
COMPARED_RUNS = 400
VIEWS = np.arange(1, 101)
# For each law: the chance of each number of views, and the rate of clicks at it.
LAWS = {
    "heavy users who click less": (VIEWS**-2.0, 0.6 / np.sqrt(VIEWS)),
    "heavy users who click more": (VIEWS**-2.0, 0.05 + VIEWS / 125),
    "rare bots that never click": (
        0.97 * (VIEWS == 2) + 0.03 * (VIEWS == 100),
        0.5 * (VIEWS == 2),
    ),
}


def drawn(law, n, runs, random):
    """Samples of clicks and views, and their true ratio."""
    weights, rates = LAWS[law]
    at = random.choice(VIEWS.size, n * runs, p=weights / weights.sum())
    pairs = np.array([random.binomial(VIEWS[at], rates[at]), VIEWS[at]], dtype=float)
    truth = np.average(rates, weights=weights * VIEWS)
    return PairedSamples(pairs, pairs, n * np.arange(runs + 1)), truth


def alone(law, n, random):
    """The miss rate of the worse end, for each method."""
    data, truth = drawn(law, n, RUNS, random)
    both = (method.compute_limits(data, LEVEL) for method in (OURS, DELTA))
    return [max(np.mean(it.lower > truth), np.mean(it.upper < truth)) for it in both]


def compared(ratio, random):
    """The first arm tends to look too high, and the second too low."""
    first, top = drawn("rare bots that never click", 60, COMPARED_RUNS, random)
    second, bottom = drawn("heavy users who click more", 100, COMPARED_RUNS, random)
    data, truth = (
        TwoSamples.from_batches(first, second),
        top / bottom if ratio else top - bottom,
    )
    return [
        np.mean(contrast.lower_limits(data, LEVEL) > truth)
        for contrast in (Combined(OURS, ratio), Welch(DELTA, ratio))
    ]


def main():
    random = np.random.default_rng(6)
    rows = [
        (f"{n} pairs, with {law}", *alone(law, n, random), RUNS)
        for law in LAWS
        for n in (30, 500)
    ]
    for name, ratio in ("A difference", False), ("A ratio", True):
        title = f"{name} of two ratios, 60 and 100 pairs"
        rows.append((title, *compared(ratio, random), COMPARED_RUNS))
    print("\n| Clicks per view | Ours | The delta method |\n|---|--:|--:|")
    for name, ours, usual, _ in rows:
        print(f"| {name} | {ours / EPS:.2f} | {usual / EPS:.2f} |")
    return [name for name, ours, _, runs in rows if too_many(ours, runs)]
