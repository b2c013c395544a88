"""Confidence intervals for the difference or ratio of two means, from matched pairs.

The two values of a pair may depend on each other, but different pairs are independent.
`paired_samples.py` holds the data, and `paired_difference.py` and `paired_ratio.py` the methods.
"""
