"""--fail-on refuted."""

import pytest
from scipy import stats

from tests.support.records import table

LINE = "mean -c x --binary --at-least 0.5 --fail-on refuted"


def ones(k, n):
    return [1] * k + [0] * (n - k)


@pytest.mark.parametrize(
    ("k", "code", "opening"), [(90, 0, "Shown"), (50, 0, "Not refuted"), (10, 1, "")]
)
def test_only_a_refutation_fails(catoni, k, code, opening):
    found = catoni(LINE, table(x=ones(k, 100)))
    assert (found.code, found.out.startswith(opening)) == (code, True)


def test_the_records_share_eps(catoni):
    most = max(k for k in range(100) if stats.binom.cdf(k, 100, 0.5) < 0.05 / 4)
    for k, code in (most, 1), (most + 1, 0):
        rows = table(g=sorted([*"abcd"] * 100), x=ones(k, 100) + ones(50, 100) * 3)
        assert catoni(f"{LINE} --by g --independent", rows).code == code


def test_a_gate_that_could_never_fail_is_an_error(catoni):
    assert catoni(LINE, table(x=ones(1, 4))).refused("it takes 5 values")
    assert catoni(LINE, table(x=ones(1, 5))).code == 0
    absent = table(g=["a"] * 20 + ["b"], x=[*ones(9, 20), "NA"])
    assert catoni(f"{LINE} --by g --missing skip", absent).refused("'b'", "no values")
    assert catoni("mean -c x --binary --fail-on refuted", absent).refused(
        "needs a gate"
    )
