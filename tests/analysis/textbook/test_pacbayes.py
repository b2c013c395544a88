"""Certificates from a table of losses."""

import math
from pathlib import Path

import numpy as np
import pytest
from mpmath import log, mpf
from scipy import optimize

from tests.support import reference as ref
from tests.support import reference_intervals as formula
from tests.support.records import table

JSON = "--format json"
N, EPS = 500, 0.02
ONE, TWO = log(1 / mpf(EPS)), log(2 / mpf(EPS))  # L, for one side and for two


def test_a_table_of_losses(catoni):
    record = catoni(
        f"pacbayes --range 0:1 --prior 1,3 --weights w.csv {JSON}",
        "a,b\n" + "0,1\n0,1\n1,0\n0,0\n" * 50,
    ).record
    weights = [
        float(line.split(",")[2]) for line in Path("w.csv").read_text().split()[1:]
    ]
    assert record["risk"] == pytest.approx(0.25 * weights[0] + 0.5 * weights[1])
    assert (
        record["bound"]
        <= catoni(f"pacbayes -n 200 --risk 0.25 --kl {math.log(4)} {JSON}").record[
            "bound"
        ]
        + 1e-12
    )


@pytest.mark.parametrize(
    ("flag", "prior"),
    [("", [1 / 3, 1 / 3, 1 / 3]), ("--prior 0.1,0.2,0.7", [0.1, 0.2, 0.7])],
)
def test_a_table_of_losses_gets_the_best_gibbs_posterior(catoni, flag, prior):
    risks, prior = np.array([0.2, 0.21, 0.3]), np.array(prior)
    losses = {
        name: (np.arange(N) < round(risk * N)).astype(int)
        for name, risk in zip("abc", risks, strict=True)
    }
    budget = float(log(ref.xi(mpf(N))) + ONE)

    def bound(beta):
        weights = prior * np.exp(-beta * risks)
        weights /= weights.sum()
        risk, level = weights @ risks, (weights @ np.log(weights / prior) + budget) / N
        return formula.chernoff_kl(risk, 1, 0, 1, level).upper

    record = catoni(
        f"pacbayes --range 0:1 -e {EPS} {flag} --format json", table(**losses)
    ).record
    assert record["bound"] == pytest.approx(
        optimize.minimize_scalar(bound, bounds=(1, 1000)).fun
    )
