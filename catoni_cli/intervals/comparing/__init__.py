"""Confidence intervals for the difference or ratio of two samples' true values.

Such a difference or ratio is called a contrast, and each of its two samples an arm.
Start at `comparer.py`, which chooses a method and applies it. `two_samples.py` holds the
data, and `contrast.py` the interface of the methods. `predicted_limits.py` makes an arm's
limits cheaper to find at many levels. See "Two samples" in docs/theorems/comparisons.md.
"""
