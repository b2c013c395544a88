"""The unconditional bound for two rates, against its definition and by enumeration."""

import itertools
import math

import mpmath
import numpy as np
import pytest
from scipy.stats import beta, binom

from catoni_cli.errors import InputError
from catoni_cli.intervals.unconditional import Counts, lower_limits
from catoni_cli.intervals.unconditional.box import DIFFERENCE, RATIO, RateBox
from catoni_cli.intervals.unconditional.cell_bounds import bound_tail_on_cells
from catoni_cli.intervals.unconditional.ordering import OutcomeOrdering
from catoni_cli.intervals.unconditional.quantiles import (
    QUANTILE_ERROR,
    clopper_pearson_lower,
    clopper_pearson_upper,
    jeffreys_quantiles,
)
from catoni_cli.intervals.unconditional.tail import TailProbability
from tests.support.two_rates import plain_masses, worst_failure

LARGEST = 10**7
PROMISE = 0.005  # of the interval's width
both_contrasts = pytest.mark.parametrize("ratio", [False, True])


def lower_end(first, second, eps, *, ratio):
    return lower_limits([(first, second)], eps, ratio=ratio).item()


def interval(first, second, eps=0.025, ratio=False):
    lower = lower_end(first, second, eps, ratio=ratio)
    swapped = lower_end(second, first, eps, ratio=ratio)
    if ratio:
        return lower, 1 / swapped if swapped else math.inf
    return lower, -swapped


def scaled(value, ratio):
    with np.errstate(divide="ignore"):
        return np.log(value) if ratio else value


def reference_tail(first, second, eps, ratio):
    """G by the full double sum."""

    def quantiles(n, inverse, level):
        k = np.arange(n + 1)
        return scaled(inverse(level, k + 0.5, n - k + 0.5), ratio)

    c1 = quantiles(first.n, beta.ppf, 0.5)[:, None]
    l1 = quantiles(first.n, beta.ppf, eps)[:, None]
    c2 = quantiles(second.n, beta.ppf, 0.5)
    u2 = quantiles(second.n, beta.isf, eps)  # 1 - eps would round, and break ties
    t = c1 - c2 - np.sqrt((c1 - l1) ** 2 + (u2 - c2) ** 2)
    extreme = t >= t[first.ones, second.ones + second.unknown] - 1e-13

    def tail(rates1, rates2):
        sums = (plain_masses(first.n, rates1) @ extreme) * plain_masses(
            second.n, rates2
        )
        return sums.sum(axis=1)

    return tail


def reference_end(first, second, eps, ratio):
    """The least contrast on a fine grid, on its scale: just above the infimum."""

    def limits(n, ones, unknown):
        most, side = ones + unknown, eps / 400
        low = beta.ppf(side, ones, n - ones + 1) if ones else 0.0
        return low, beta.isf(side, most + 1, n - most) if most < n else 1.0

    if ratio and first.ones == 0:
        return -math.inf
    tail, level = reference_tail(first, second, eps, ratio), 0.99 * eps
    (low1, high1), (low2, high2) = limits(*first), limits(*second)

    def least_first_rates(rates2):
        below, above = np.full_like(rates2, low1), np.full_like(rates2, high1)
        possible = tail(above, rates2) > level
        for _ in range(30):
            middle = np.sqrt(below * above) if ratio else (below + above) / 2
            passes = tail(middle, rates2) > level
            below = np.where(passes, below, middle)
            above = np.where(passes, middle, above)
        return np.where(possible, above, math.inf)

    # The second pass looks closely around the best point, which may be on a steep edge.
    for _ in range(2):
        rates2 = np.linspace(low2, high2, 151)
        contrasts = scaled(least_first_rates(rates2), ratio) - scaled(rates2, ratio)
        best = contrasts.argmin()
        low2, high2 = rates2[max(best - 1, 0)], rates2[min(best + 1, 150)]
    return contrasts[best]


def random_counts(rng):
    n = int(rng.choice([1, 2, 5, 12, 30, 90]))
    ones = int(rng.choice([0, n, *rng.integers(n + 1, size=4)]))
    unknown = int(rng.integers(n - ones + 1)) if rng.random() < 0.3 else 0
    return Counts(n, ones, unknown)


def assert_matches_reference(first, second, eps, ratio):
    exact = reference_end(first, second, eps, ratio)
    ours = scaled(lower_end(first, second, eps, ratio=ratio), ratio)
    width = -reference_end(second, first, eps, ratio) - exact
    # Where the other end is unbounded, ask for what a typical width would.
    allowed = PROMISE * (width if math.isfinite(width) else -math.log(eps / 4))
    assert exact - allowed <= ours <= exact, (first, second, eps)


@both_contrasts
def test_it_is_just_below_the_definition(ratio):
    rng = np.random.default_rng(1 + ratio)
    for eps in [0.5, 0.2, 0.025, 1e-3, 1e-12] * 5:
        assert_matches_reference(random_counts(rng), random_counts(rng), eps, ratio)


@both_contrasts
def test_cut_sums_and_interpolated_quantiles_match_the_definition(ratio):
    assert_matches_reference(Counts(700, 420), Counts(450, 200, 9), 0.025, ratio)


@pytest.mark.parametrize("eps", [0.5, 0.025, 1e-6])
def test_mirror_images_are_tied(eps):
    """With equal sizes, (k1, k2) and (n - k2, n - k1) have the same T for a difference."""
    n = 14
    for k1, k2 in itertools.product(range(n + 1), repeat=2):
        ordering = OutcomeOrdering(Counts(n, k1), Counts(n, k2), eps, DIFFERENCE)
        thresholds = ordering.thresholds(range(n + 1), range(n + 1))
        assert thresholds[k2] == k1
        assert thresholds[n - k1] == n - k2


@both_contrasts
def test_a_ceiling_holds_between_the_ends_of_its_cell(ratio):
    rng = np.random.default_rng(3)
    scale = RATIO if ratio else DIFFERENCE
    least = 1e-4 if ratio else 0.0
    box = RateBox(scale, *np.c_[[least, 1.0, least, 1.0]])
    for _ in range(60):
        first, second = random_counts(rng), random_counts(rng)
        tail = TailProbability([OutcomeOrdering(first, second, 0.025, scale)], box)
        exact = reference_tail(first, second, 0.025, ratio)
        contrast = rng.uniform(-0.9, 0.9)
        cells = np.sort(rng.choice(np.linspace(0, 1, 21), size=(2, 12)), axis=0)
        places = np.linspace(cells[0], cells[1], 40)
        inside = exact(*box.curve(contrast, places.ravel())).reshape(places.shape)
        assert (
            inside
            <= bound_tail_on_cells(tail, np.zeros(12, dtype=int), contrast, cells)
        ).all()


@both_contrasts
@pytest.mark.parametrize(
    ("n1", "n2", "eps"), [(10, 10, 0.025), (13, 5, 0.1), (3, 8, 0.5)]
)
def test_coverage_by_enumeration(n1, n2, eps, ratio):
    pairs = [(Counts(n1, k1), Counts(n2, k2)) for k1, k2 in np.ndindex(n1 + 1, n2 + 1)]
    ends = lower_limits(pairs, eps, ratio=ratio).reshape(n1 + 1, n2 + 1)
    assert 0.9 * eps < worst_failure(ends, ratio) <= eps


@both_contrasts
def test_coverage_when_an_adversary_hides_values(ratio):
    """The adversary sees both samples, and hides whichever values raise the end most."""
    n1, n2, eps = 4, 3, 0.1

    def views(n):
        pairs = itertools.product(range(n + 1), repeat=2)
        return [Counts(n, ones, lost) for ones, lost in pairs if ones + lost <= n]

    ends = np.full((n1 + 1, n2 + 1), -1.0)
    for first, second in itertools.product(views(n1), views(n2)):
        fillings = ends[
            first.ones : first.most_ones + 1, second.ones : second.most_ones + 1
        ]
        np.maximum(fillings, lower_end(first, second, eps, ratio=ratio), out=fillings)
    assert worst_failure(ends, ratio) <= eps


@pytest.mark.parametrize(
    ("first", "second", "lower", "upper"),
    [
        (Counts(20, 7), Counts(20, 2), -0.0194, 0.5051),
        (Counts(70, 56), Counts(80, 48), 0.0518, 0.3446),
        (Counts(1000, 120), Counts(1000, 100), -0.0075, 0.0477),
    ],
)
def test_published_intervals(first, second, lower, upper):
    allowed, rounding = PROMISE * (upper - lower), 5e-5
    ours = interval(first, second)
    assert lower - allowed <= ours[0] <= lower + rounding
    assert upper - rounding <= ours[1] <= upper + allowed


@pytest.mark.parametrize(
    ("n", "k1", "k2"),
    [
        (1000, 120, 100),
        (1000, 500, 500),
        (25_000, 999, 1000),
        (LARGEST, 10**6, 999_000),
    ],
)
def test_it_is_barely_wider_than_wald(n, k1, k2):
    lower, upper = interval(Counts(n, k1), Counts(n, k2))
    wald = 2 * 1.959964 * math.sqrt((k1 * (n - k1) + k2 * (n - k2)) / n**3)
    assert wald < upper - lower < 1.02 * wald
    assert (lower + upper) / 2 == pytest.approx((k1 - k2) / n, abs=0.01 * wald)


@both_contrasts
@pytest.mark.parametrize("eps", [0.5, 0.025, 1e-12])
def test_extreme_counts(eps, ratio):
    samples = [Counts(1, 0), Counts(1, 1)]
    samples += [Counts(LARGEST, k) for k in (0, 1, LARGEST - 1, LARGEST)]
    for first, second in itertools.combinations_with_replacement(samples, 2):
        lower, upper = interval(first, second, eps, ratio)
        assert lower < upper
        if ratio:
            assert (lower > 0) == (first.ones > 0)
            assert math.isfinite(upper) == (second.ones > 0)
        else:
            assert -1 <= lower <= first.ones / first.n - second.ones / second.n
            assert upper <= 1


@pytest.mark.parametrize("n", [1, 50, LARGEST])
@pytest.mark.parametrize("eps", [0.5, 0.025, 1e-12])
def test_all_ones_against_all_zeros_has_a_closed_form(n, eps):
    """Here G = (p1 (1 - p2))^n, so the least difference has p1 = 1 - p2."""
    exact = 2 * (0.99 * eps) ** (1 / (2 * n)) - 1
    lower, upper = interval(Counts(n, n), Counts(n, 0), eps)
    assert exact - PROMISE * (1 - exact) <= lower <= exact
    assert upper == 1


@both_contrasts
def test_an_end_is_the_same_in_a_batch_as_alone(ratio):
    rng = np.random.default_rng(5)
    pairs = [(random_counts(rng), random_counts(rng)) for _ in range(40)]
    pairs += [(Counts(9000, 40), Counts(700, 300, 5)), *pairs[:3]]
    alone = [lower_end(*pair, 0.025, ratio=ratio) for pair in pairs]
    assert lower_limits(pairs, 0.025, ratio=ratio) == pytest.approx(alone, rel=1e-9)


def test_nothing_known_rules_nothing_out():
    nothing = Counts(40, 0, 40)
    assert interval(nothing, nothing) == (-1, 1)
    assert interval(nothing, nothing, ratio=True) == (0, math.inf)


@pytest.mark.parametrize(
    ("sample", "eps"),
    [
        (Counts(0, 0), 0.1),
        (Counts(5, -1), 0.1),
        (Counts(5, 3, 3), 0.1),
        (Counts(5, 3, -1), 0.1),
        (Counts(5, 3), 0.6),
        (Counts(5, 3), math.nan),
    ],
)
def test_impossible_arguments_are_refused(sample, eps):
    with pytest.raises(InputError):
        lower_end(Counts(5, 2), sample, eps, ratio=False)


def beta_below(a, b, x):
    """The beta distribution function, by a continued fraction that suits large shapes."""
    a, b, x = mpmath.mpf(a), mpmath.mpf(b), mpmath.mpf(min(x, 1))
    if x > (a + 1) / (a + b + 2):
        return 1 - beta_below(b, a, 1 - x)
    c, d = 1, 1 / (1 - (a + b) * x / (a + 1))
    value = x**a * (1 - x) ** b / mpmath.beta(a, b) / a * d
    for m in itertools.count(1):
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        for term in (even, odd):
            c, d = 1 + term / c, 1 / (1 + term * d)
            value *= c * d
        if abs(c * d - 1) < 1e-25:
            return value
    raise AssertionError


@pytest.mark.parametrize("n", [1, 10_090, LARGEST])
@pytest.mark.parametrize("tail", [0.5, 0.025, 1e-12, 2.5e-15])
@mpmath.workdps(50)
def test_quantiles_against_mpmath(n, tail):
    for k in {min(k, n) for k in (0, 1, 5, 999, 1000, n // 3, n - 1, n)}:
        counts = range(max(k - 700, 0), min(k + 700, n) + 1)
        for upper in (False, True):
            x = jeffreys_quantiles(n, counts, tail, upper=upper)[counts.index(k)]
            below, above = (
                beta_below(k + 0.5, n - k + 0.5, x * (1 + sign * QUANTILE_ERROR / 10))
                for sign in (-1, 1)
            )
            assert below < (1 - mpmath.mpf(tail) if upper else tail) < above
        if k > 0:
            low = clopper_pearson_lower(n, k, tail).item()
            assert 0.999 * tail < beta_below(k, n - k + 1, low) <= tail
        if k < n:
            high = clopper_pearson_upper(n, k, tail).item()
            assert 1 - beta_below(k + 1, n - k, high) <= tail
            assert 1 - beta_below(k + 1, n - k, high * (1 - 1e-6)) > tail


@pytest.mark.parametrize("eps", [0.025, 1e-12])
def test_the_largest_sums_keep_their_digits(eps):
    first, second = Counts(LARGEST, 5_000_000), Counts(LARGEST, 3_000_000)
    ordering = OutcomeOrdering(first, second, eps, DIFFERENCE)
    tail = TailProbability(
        [ordering], RateBox(DIFFERENCE, *np.c_[[0.498, 0.502, 0.298, 0.302]])
    )
    counts2 = range(2_975_000, 3_025_000)
    thresholds = ordering.thresholds(range(4_960_000, 5_040_000), counts2)
    rate1 = 0.4996 if eps > 1e-3 else 0.4985
    masses1 = binom.pmf(np.arange(4_960_000, 5_040_001), LARGEST, rate1)
    tails1 = np.cumsum(masses1[::-1])[::-1]
    exact = binom.pmf(counts2, LARGEST, 0.3) @ tails1[thresholds - 4_960_000]
    (ours,) = tail(np.array([0]), np.array([rate1]), np.array([0.3]))
    assert exact <= ours <= exact + 1e-6 * eps
