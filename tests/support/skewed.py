"""A skewed sample, and its radii under Bennett's assumptions."""

import numpy as np
from mpmath import mpf

from tests.support import reference as ref
from tests.support import reference_intervals as formula
from tests.support.reference_intervals import around

# Skewed, so that no two estimates agree, and in a range that is not 0:1. No interval reaches its ends.
N = 80
X = (2 + 10 * np.random.default_rng(1).beta(2, 3.5, N)).round(3)
MEAN = X.mean()
V, B = mpf(6), mpf(8)


def bennett_family(level):
    radii = {
        "bennett": ref.inverse(ref.bennett_exponent(V, B))(N, level),
        "bernstein": formula.bernstein_radius(N, 6, 8, level),
        "explicit": ref.explicit_radius(V, B)(N, level),
        "kl": ref.inverse(ref.kl_exponent(V, B))(N, level),
        "bentkus": ref.bentkus_radius(V, B)(N, level),
    }
    return {method: around(MEAN, radius) for method, radius in radii.items()}
