"""A quantile of a random row of a random cluster, alone and compared."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from catoni_cli import (
    Assumptions,
    Gate,
    InputError,
    Observations,
    mean_interval,
    quantile_interval,
    quantile_intervals,
)
from catoni_cli.intervals.quantiles.clustered import ClusteredSamples
from catoni_cli.intervals.registry import method_for
from catoni_cli.model.level import Level
from catoni_cli.model.quantity import Quantile
from tests.conftest import shell
from tests.support.arms import UNIT, ends
from tests.support.ranks import BY_ROW, cluster_miss_rate, clustered

RANGE = Assumptions(low=-9, high=99)


def drawn(n, seed=0, digits=2):
    """Values and labels: clusters of 1 to 6 rows, each around a level of its own."""
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(n).repeat(random.integers(1, 7, n)))
    values = random.normal(20, 3, n)[labels] + random.normal(0, 2, labels.size)
    return values.round(digits), labels


def found_for(values, labels, q=0.5, eps=0.05, gate=Gate(), **steps):  # noqa: B008
    rows = Observations(values, cluster=labels, independent=True, **steps)
    return quantile_interval(rows, q, RANGE, eps, gate=gate)


def chance_at_most(shares, mean):
    """P(sum D_i S_i <= mean), as a fraction, by Varsi's recursion."""
    terms = [share - mean for share in [*shares, 0]]
    above = [x for x in terms if x > 0]
    volumes = [1] + [0] * len(above)
    for low in (x for x in terms if x <= 0):
        for at, high in enumerate(above, 1):
            volumes[at] = (high * volumes[at] - low * volumes[at - 1]) / (high - low)
    return volumes[-1]


def defined_upper(clusters, q, eps):
    for x in sorted({value for cluster in clusters for value in cluster}):
        shares = [Fraction(int((own <= x).sum()), own.size) for own in clusters]
        if chance_at_most(shares, q) <= eps:
            return x
    return np.inf


@pytest.mark.parametrize(
    ("n", "q", "eps", "digits"),
    [
        (14, "1/2", 0.05, 2),
        (14, "1/2", 0.5, 0),
        (12, "4/5", 0.3, 2),
        (9, "1/10", 0.1, 1),
    ],
)
def test_the_ends_are_the_first_values_at_which_the_shares_reject(n, q, eps, digits):
    (values, labels), q = drawn(n, n, digits), Fraction(q)
    clusters = [values[labels == label] for label in range(n)]
    lower = -defined_upper([-own for own in clusters], 1 - q, eps / 2)
    expected = max(lower, -9), min(defined_upper(clusters, q, eps / 2), 99)
    assert ends(found_for(values, labels, float(q), eps)) == expected


def test_exact_coverage_with_ties():
    assert 0.1 < cluster_miss_rate(7, 0.6, 0.2) <= 0.2


@pytest.mark.parametrize(
    ("n", "q", "eps"),
    [(100, 0.07, 0.05), (100, 0.99, 0.05), (5000, 0.5, 1e-200), (5000, 0.999, 0.05)],
)
def test_with_one_row_each_it_is_the_order_statistics(n, q, eps):
    values = np.random.default_rng(1).uniform(0, 90, n)
    found = found_for(values, np.arange(n), q, eps)
    plain = quantile_interval(values, q, RANGE, eps)
    assert (*ends(found), found.estimate) == (*ends(plain), plain.estimate)
    assert str(found.note) == str(plain.note).replace("values", "clusters")


def test_many_clusters_are_tested_as_a_mean_of_their_shares():
    values, labels = drawn(6000, digits=6)
    upper = found_for(values, labels, 0.7).upper

    def least_mean(within):
        shares = np.bincount(labels, within) / np.bincount(labels)
        return mean_interval(shares, UNIT).lower

    assert least_mean(values < upper) < 0.7 <= least_mean(values <= upper)


def test_each_cluster_weighs_the_same_in_the_estimate():
    values, labels = [1, 2, 3, 4, 5, 6, 7, 8], [0, 1, 2, 2, 2, 2, 2, 2]
    assert found_for(values, labels).estimate == 2
    assert found_for(values, labels, 0.75).estimate == 4


def test_a_count_is_so_many_rows_of_its_cluster():
    values, labels = drawn(40)
    counts = np.arange(values.size) % 4 * 3
    counted = found_for(values, labels, count=counts)
    repeated = found_for(values.repeat(counts), labels.repeat(counts))
    assert (*ends(counted), counted.estimate) == (*ends(repeated), repeated.estimate)


def test_missing_values_are_filled_against_each_end():
    values, labels = drawn(40)
    holed, low, high = (
        np.where(np.arange(values.size) % 9, values, fill) for fill in (np.nan, -9, 99)
    )
    found = found_for(holed, labels, missing="worst")
    assert ends(found) == (found_for(low, labels).lower, found_for(high, labels).upper)


def test_ends_are_the_same_in_a_batch_as_alone():
    samples = [
        [values[labels == label] for label in range(labels.max() + 1)]
        for values, labels in map(drawn, (30, 2, 1100, 33, 9))
    ]
    method = method_for(Quantile(0.6), BY_ROW, RANGE)
    together = method.compute_limits(clustered(samples), Level())
    for at, sample in enumerate(samples):
        alone = method.compute_limits(clustered([sample]), Level())
        for name in "lower", "estimate", "upper":
            assert getattr(together, name)[at] == getattr(alone, name).item()


def test_the_size_that_would_decide_counts_clusters():
    values, labels = drawn(100)
    assert found_for(values, labels, 0.99, gate=Gate(at_most=50)).approx_n == 300
    assert found_for(values, labels, 0.01, gate=Gate(at_least=0)).approx_n == 300
    # No sample decides what the missing values leave open.
    values[::3] = np.nan
    found = found_for(values, labels, 0.9, gate=Gate(at_most=50), missing="worst")
    assert np.isnan(found.approx_n)


def test_a_gate_must_be_refutable_to_pass_undecided():
    gate = Gate(at_most=20, fail_on="refuted")
    with pytest.raises(InputError, match="it takes 5 clusters"):
        found_for(*drawn(4), gate=gate)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_family_of_ends_is_just_on_the_safe_side(sign):
    n, scores = 400_000, np.linspace(-3, 4, 12)
    values = np.arange(1.0, n + 1)
    samples = ClusteredSamples(
        values, values, None, np.arange(n), np.r_[0, n], np.r_[n]
    )
    family = method_for(Quantile(0.5), BY_ROW, RANGE).limit_family(
        samples, sign, Level()
    )
    ranks = family(np.zeros(scores.size, int), scores) + (n + 1) * (sign < 0)
    short = stats.binom.ppf(stats.norm.sf(scores), n, 0.5) - ranks
    assert 0 <= short.min() <= short.max() <= 0.005 * n**0.5 / 2


def two_arms(n, *, shared):
    """Their comparison, and each one's values and labels."""
    (new, own), (old, other) = arms = drawn(n, 1), drawn(n, 2)
    rows = Observations(
        np.r_[new, old],
        by=["new"] * new.size + ["old"] * old.size,
        cluster=np.r_[own, other + (0 if shared else n)],
    )
    return *quantile_intervals(rows, 0.5, RANGE, 0.4, versus="old"), *arms


def from_own_ends(arms, eps):
    new, old = (found_for(*arm, eps=eps) for arm in arms)
    return pytest.approx((new.lower - old.upper, new.upper - old.lower))


def test_arms_that_share_clusters_get_half_of_eps_each():
    found, *arms = two_arms(300, shared=True)
    assert found.method == "union" and "may depend on each other" in found.assumes
    assert ends(found) == from_own_ends(arms, 0.2)
    assert ends(found) != from_own_ends(arms, 2 * (1 - 0.8**0.5))


def test_few_independent_clusters_get_the_root_of_eps_and_more_an_arc():
    found, *arms = two_arms(15, shared=False)
    assert ends(found) == from_own_ends(arms, 2 * (1 - 0.8**0.5))
    on_arc, union = (two_arms(300, shared=shared)[0] for shared in (False, True))
    assert on_arc.method == "combined"
    assert union.lower < on_arc.lower < on_arc.upper < union.upper


def test_the_executable_bounds_rows_and_not_averages():
    """Every tenth row is slow, so every block's average is low."""
    rows = "seq 4000 | awk '{print $1 % 10 ? 1 : 3000}'"
    found = shell(
        f"{rows} | catoni quantile -q p99 --block 10 --at-most 500 --format json"
    )
    assert (found.code, found.record["n"], found.record["upper"]) == (1, 400, 3000)
