"""Finite populations, against exact sums."""

import numpy as np
import pytest
from scipy import stats

from catoni_cli import Assumptions, Successes, mean_interval


@pytest.mark.parametrize(("population", "n"), [(20, 7), (60, 50), (200, 30), (9, 9)])
def test_a_population_keeps_just_the_plausible_counts(population, n):
    known, marked = (
        Assumptions(binary=True, population=population),
        np.arange(population + 1),
    )
    for ones in range(n + 1):
        law = stats.hypergeom(population, marked, n)
        plausible = marked[np.minimum(law.cdf(ones), law.sf(ones - 1)) > 0.0251]
        found = mean_interval(Successes(n, ones), known, 0.0502)
        assert (found.lower, found.upper) == (
            plausible[0] / population,
            plausible[-1] / population,
        )
