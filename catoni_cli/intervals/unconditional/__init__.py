"""The exact unconditional bound for the difference or ratio of two rates.

It is Buehler's bound, with Berger and Boos's restriction of the rates to a box.
"""

from catoni_cli.intervals.unconditional.ordering import Counts
from catoni_cli.intervals.unconditional.search import lower_ends

__all__ = ["Counts", "lower_ends"]
