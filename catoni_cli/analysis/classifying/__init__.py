"""Confidence intervals for a classifier's metrics, and thresholds for its scores.

`metrics.py` answers `catoni metrics`, and `thresholds.py` answers `catoni threshold`. The other
modules serve those two. See docs/classifiers.md, and "Classifiers" in docs/theorems/classifiers.md.
"""
