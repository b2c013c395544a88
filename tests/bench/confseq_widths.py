"""Run by an interpreter that has confseq: the mean width of its intervals for the samples in a .npy file."""

import sys

import numpy as np
from confseq.betting import betting_ci, hedged_cs

widths = []
for values in np.load(sys.argv[2]):
    if sys.argv[1] == "fixed":
        lower, upper = betting_ci(values, alpha=0.05, breaks=2000)
    else:
        lower, upper = (
            ends[-1]
            for ends in hedged_cs(
                values, alpha=0.05, breaks=2000, running_intersection=True
            )
        )
    widths.append(upper - lower)
print(np.mean(widths))
