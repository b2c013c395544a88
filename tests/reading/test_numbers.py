"""Numbers keep their digits."""

import numpy as np
import pytest

from tests.conftest import lines

CATONI_MEAN = "catoni-mean --format json"


def test_moments_are_stable(catoni):
    record = catoni(
        CATONI_MEAN, lines(["10000000.2", *["10000000.1", "10000000.3"] * 500])
    ).record
    level = np.log(40)
    sd = (
        (record["approx_upper"] - record["approx_lower"])
        / 2
        / np.sqrt(2 * level / (1001 - 2 * level))
    )
    assert (record["mean"], sd) == (
        pytest.approx(10000000.2, abs=1e-8),
        pytest.approx(0.1, rel=1e-6),
    )
