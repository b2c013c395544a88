"""Special functions, against mpmath."""

import mpmath as mp
import pytest
from mpmath import mpf

import catoni_cli as c
from tests.support import reference as ref
from tests.support.inequalities import NOISE


@pytest.mark.parametrize("q", [0, 1e-200, 1e-12, 0.01, 0.5, 0.99, 1 - 1e-12, 1])
@pytest.mark.parametrize("level", [1e-16, 1e-8, 1e-3, 0.3, 5, 300])
def test_kl_inverses(q, level):
    with mp.workdps(400):
        upper = q + ref.kl_gap(mpf(q), mpf(level))
        assert upper * NOISE <= float(c.kl_upper(q, level)) <= upper * (1 + 1e-9)
        lower = float(c.kl_lower(q, level))
        assert lower == 0 or ref.kl(mpf(q), mpf(lower)) >= level
        closer = max(lower * (1 + 1e-9), 1e-304)
        assert closer >= q or ref.kl(mpf(q), mpf(closer)) < level
