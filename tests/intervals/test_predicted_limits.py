"""Predicted confidence limits are valid and tight, however good the prediction is."""

import numpy as np
import pytest
from scipy import stats

from catoni_cli.intervals.comparing.predicted_limits import PredictedLimits
from catoni_cli.model.level import Level

# Each curve gives log limits at these scores. A polynomial fits the first one only.
SCORES = np.linspace(-8, 8, 3201)
CURVES = {
    "straight": -SCORES / 10,
    "wavy": -SCORES / 10 - np.sin(3 * SCORES) / 100,
    "kinked": -SCORES / 100 - np.maximum(SCORES - 1, 0),
}


def limits_and_solves(curve, scales, sample_indices, scores):
    """Return the limits of samples that scale this curve, and how many were solved for."""
    solved = []

    def solve(indices, log_levels):
        solved.extend(indices)
        exact_scores = stats.norm.isf(np.exp(-log_levels))
        return scales[indices] * np.exp(np.interp(exact_scores, SCORES, curve))

    def log_p_values(indices, limits):
        logs = np.log(limits / scales[indices])
        return stats.norm.logsf(np.interp(-logs, -curve, SCORES))

    predicted = PredictedLimits(solve, log_p_values, scales.size, Level())
    return predicted.at_scores(sample_indices, scores), len(solved)


@pytest.mark.parametrize("name", CURVES)
def test_each_limit_is_just_on_the_safe_side(name):
    random, scales = np.random.default_rng(0), np.array([1, 50, 1e-4])
    indices, scores = random.integers(3, size=2000), random.uniform(-3, 5, 2000)
    limits, _ = limits_and_solves(CURVES[name], scales, indices, scores)
    attained = np.interp(-np.log(limits / scales[indices]), -CURVES[name], SCORES)
    assert (attained >= scores).all()
    assert (attained <= scores + 0.0015).all()


def test_a_smooth_curve_needs_few_solves():
    scores = np.linspace(-2, 3, 500)
    _, solves = limits_and_solves(
        CURVES["straight"], np.ones(1), np.zeros(500, int), scores
    )
    assert solves < 10


def test_a_limit_of_zero_does_not_spoil_the_other_samples():
    scales, indices = np.array([0.0, 2.0]), np.array([0, 1])
    limits, _ = limits_and_solves(CURVES["straight"], scales, indices, np.zeros(2))
    assert limits[0] == 0
    assert 1.999 < limits[1] <= 2
