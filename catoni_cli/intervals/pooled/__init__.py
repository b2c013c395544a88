"""A weighted sum of the means of independent samples: strata, totals and proxies."""

from catoni_cli.intervals.pooled.methods import Pooled, Satterthwaite
from catoni_cli.intervals.pooled.weighted_samples import NO_ROWS, WeightedSamples

__all__ = ["NO_ROWS", "Pooled", "Satterthwaite", "WeightedSamples"]
