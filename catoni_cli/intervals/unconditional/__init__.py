"""Exact unconditional confidence limits for the difference or ratio of two binomial rates.

The method is Buehler's bound, with Berger and Boos's restriction of the rates to a box.
All possible pairs of counts are ranked (`ordering.py`). G(p1, p2) is the probability, at the
rates p1 and p2, of a pair that ranks at least as high as the one observed (`tail.py`). The
lower limit is the smallest difference or ratio of rates in a box (`box.py`) at which G is not
small. `search.py` finds it, and proves it with the bounds of `cell_bounds.py`.

See the proof of `unconditional` in docs/theorems/comparisons.md.
"""

from catoni_cli.intervals.unconditional.ordering import Counts
from catoni_cli.intervals.unconditional.search import lower_limits

__all__ = ["Counts", "lower_limits"]
