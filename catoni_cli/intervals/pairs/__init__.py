"""Confidence intervals for the difference or ratio of two means, or for a quantile of the
differences or ratios, from matched pairs.

The two values of a pair may depend on each other, but different pairs are independent.
`paired_samples.py` holds the data, and `paired_difference.py`, `paired_ratio.py` and
`paired_quantile.py` the methods.
"""
