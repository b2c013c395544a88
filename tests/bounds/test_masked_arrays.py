"""Masked cells are refused, since the values hidden under them are not data."""

import numpy as np
import pytest

import catoni_cli as c

VALUES = np.array([0.1, 0.2, 0.9, 0.4])


def squared_errors(theta):
    return (VALUES - theta) ** 2


# Each takes an array of four numbers, and returns a number that depends on it.
CALLS = {
    "rates": lambda cells: c.UnequalRates(cells).mean,
    "values": lambda cells: c.FiniteLaw(cells).mean,
    "weights": lambda cells: c.FiniteLaw(VALUES, cells).mean,
    "lows": lambda cells: c.UnequalRanges.of(cells, np.ones(4)).mean_width,
    "highs": lambda cells: c.UnequalRanges.of(np.zeros(4), cells).mean_width,
    "risks": lambda cells: c.gibbs_posterior(cells, 100).certificate.risk,
    "prior weights": lambda cells: (
        c.gibbs_posterior(VALUES, 100, prior=cells).certificate.risk
    ),
    "losses": lambda cells: (
        c.minimise_catoni(lambda theta: (cells - theta) ** 2, 0).risk
    ),
    "gradients": lambda cells: (
        c.minimise_catoni(squared_errors, 0, lambda theta: 2 * (theta - cells)).risk
    ),
    "starting values": lambda cells: c.minimise_catoni(squared_errors, cells).risk,
}


@pytest.mark.parametrize("name", CALLS)
def test_a_masked_cell_is_refused(name):
    with pytest.raises(c.InputError, match="a masked cell"):
        CALLS[name](np.ma.masked_greater(VALUES, 0.5))


@pytest.mark.parametrize("name", CALLS)
def test_a_filled_array_and_an_empty_mask_are_accepted(name):
    expected = CALLS[name](VALUES)
    assert CALLS[name](np.ma.masked_greater(VALUES, 0.5).filled(0.9)) == expected
    assert CALLS[name](np.ma.array(VALUES, mask=False)) == expected


def test_the_masked_entries_can_be_left_out():
    rates = np.ma.masked_greater(VALUES, 0.5).compressed()
    assert c.UnequalRates(rates).mean == pytest.approx(0.7 / 3)


def test_fits_treat_a_masked_cell_as_missing():
    masked = np.ma.masked_greater(VALUES, 0.5)
    with pytest.raises(c.InputError, match="missing"):
        c.kmeans(masked, 2)
    with pytest.raises(c.InputError, match="missing"):
        c.regress(masked, VALUES)
    with pytest.raises(c.InputError, match="missing"):
        c.regress(VALUES, masked)


def test_a_list_of_masked_rows_is_refused():
    with pytest.raises(c.InputError, match="a masked cell"):
        c.UnequalRates([VALUES, np.ma.masked_greater(VALUES, 0.5)])
