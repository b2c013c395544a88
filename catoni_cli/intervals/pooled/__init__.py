"""Confidence intervals for a weighted sum of the means of independent samples.

Stratified means, totals and estimates that use a proxy are all such sums. The files, from
the outside in:

- `weighted_samples.py` holds the data, and `methods.py` the methods that the registry returns.
- `sum_limits.py` finds the confidence limits of each sum, by whichever argument suits it.
- `problems.py` sets up the general case as a minimisation over the samples' true means.
- `region.py` confines those means, and `least_sum.py` solves the minimisation.

See the proof of `pooled` in docs/theorems/populations.md.
"""

from catoni_cli.intervals.pooled.methods import Pooled, Satterthwaite
from catoni_cli.intervals.pooled.weighted_samples import NO_ROWS, WeightedSamples

__all__ = ["NO_ROWS", "Pooled", "Satterthwaite", "WeightedSamples"]
