"""Two samples to compare, as arrays and as a table."""

import numpy as np

from catoni_cli import Assumptions
from tests.support.records import table

UNIT = Assumptions(low=0, high=1)
RANDOM = np.random.default_rng(8)
NEW, OLD = RANDOM.beta(6, 2, 300).round(4), RANDOM.beta(5, 3, 200).round(4)
ROWS = table(arm=["new"] * 300 + ["old"] * 200, x=np.r_[NEW, OLD])


def ends(found):
    return found.lower, found.upper
