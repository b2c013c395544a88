"""Run by an interpreter that has MAPIE: the mean share that it accepts, for the samples in a .npy file."""

import sys

import numpy as np
from mapie.risk_control import BinaryClassificationController

shares = []
for scores, labels in np.load(sys.argv[1]):
    controller = BinaryClassificationController(
        lambda rows: np.column_stack([1 - rows, rows]), "precision", 0.9, 0.95
    )
    best = controller.calibrate(scores, labels.astype(int)).best_predict_param
    shares.append(0 if best is None else np.mean(scores >= best))
print(np.mean(shares))
