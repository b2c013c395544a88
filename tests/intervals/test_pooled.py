"""Weighted sums of means. Coverage has slack here, so each part of the bound is pinned."""

import math
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, optimize, stats

from catoni_cli.errors import InputError
from catoni_cli.intervals.pooled import NO_ROWS, Pooled, Satterthwaite, WeightedSamples
from catoni_cli.intervals.pooled.least_sum import prefactor
from catoni_cli.intervals.pooled.problems import build_problems, region_budget
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import quiet
from catoni_cli.numerics.exponential_sums import log_probability_negative

LEVEL = Level(0.05)
GAMMA = 0.025 / 20
POOLED, NORMAL = Pooled("words"), Satterthwaite("words")


def samples_of(*groups):
    edges = np.cumsum([0, *map(len, groups)])
    return Samples(np.concatenate(groups).astype(float), edges)


def rates(ones, n, weights, missing=0):
    """0/1 strata, each with this many of its n values missing."""
    ones, n = np.array(ones), np.array(n)
    counts = np.column_stack([n - ones - missing, ones, missing + 0 * n]).astype(float)
    held, edges = counts > 0, np.r_[0, np.cumsum((counts > 0).sum(axis=1))]
    least, most = (
        np.tile(one, (n.size, 1))[held] for one in ([0.0, 1, 0], [0.0, 1, 1])
    )
    samples = Samples.from_bounds(least, most, edges, counts[held])
    return WeightedSamples.from_table(samples, weights, 0, 1)


def ends(data, method=POOLED, level=LEVEL):
    found = method.compute_limits(data, level)
    return found.lower.item(), found.upper.item()


@quiet
def lower_programme(data):
    return build_problems(data, LEVEL)[0].take([0])


def cost(mean, ones, n, missing=0):
    """-log q. On 0/1 values Gaffke's p-values are binomial tails."""
    tails = stats.binom.sf(ones - 1, n, mean), stats.binom.cdf(ones + missing, n, mean)
    return -np.log(np.clip(2 * np.minimum(*tails), 1e-300, 1))


def least_on_a_grid(ones, n, weights):
    """The definition itself, for two 0/1 strata. The exact end is no higher."""
    ones, n, weights = map(np.array, (ones, n, weights))
    total = stats.gamma.isf(GAMMA, 2)
    wide = np.linspace(1e-9, 1 - 1e-9, 4000)
    kept = [wide[cost(wide, k, size) <= total] for k, size in zip(ones, n, strict=True)]
    axes = [np.linspace(one[0], one[-1], 110) for one in kept]
    means = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    estimate = weights @ (ones / n)
    inside = cost(means, ones, n).sum(axis=1) <= total
    means = means[inside & (means @ weights < estimate)]
    at_zero, at_one = -means * weights / n, (1 - means) * weights / n
    step = np.minimum(at_zero, at_one).min(axis=1)
    counts = np.tile(np.r_[n - ones, ones, 1.0], (len(means), 1))
    log_p = log_probability_negative(np.column_stack([at_zero, at_one, step]), counts)
    return min([estimate, *(means[log_p > math.log(0.025 - GAMMA)] @ weights)])


@pytest.mark.parametrize(
    ("ones", "n", "weights", "slack"),
    [
        ((49, 30), (50, 50), (0.9, 0.1), 1.25),
        ((200, 90), (400, 300), (0.5, 0.5), 1.1),
        ((40, 20), (40, 20), (0.5, 0.5), 1.2),
        ((1, 2), (60, 25), (300, 700), 1.2),
        ((5, 3), (8, 6), (0.4, 0.6), 1.5),
        ((70, 20), (100, 80), (1, -1), 1.15),
    ],
)
def test_the_end_is_never_inside_the_exact_one(ones, n, weights, slack):
    data = rates(ones, n, weights)
    exact, estimate = least_on_a_grid(ones, n, weights), data.estimates.item()
    assert 1 <= (estimate - ends(data)[0]) / (estimate - exact) <= slack


@pytest.mark.parametrize("level", [LEVEL, Level(0.1, "lower"), Level(1e-200)])
def test_the_shares_of_eps(level):
    gamma = level.per_limit / 20
    few = build_problems(rates((30, 20, 9), (50, 40, 30), 1), level)[0]
    assert math.exp(-few.log_level) / level.per_limit == approx(0.95, rel=1e-9)
    assert 1 <= few.budget / stats.gamma.isf(gamma, 3) <= 1 + 1e-8
    assert region_budget(3, level).per_sample == few.budget
    many = region_budget(2000, level)
    assert 1 <= many.total / stats.gamma.isf(gamma / 2, 2000) <= 1 + 1e-8
    assert 2000 * math.exp(-many.per_sample) / gamma == approx(0.5)


@pytest.mark.parametrize("missing", [0, 4])
@pytest.mark.parametrize("copies", [2, 15])
def test_the_cells_their_costs_and_the_residual_bound(missing, copies):
    ones, n, weights = (
        np.tile(one, copies)[:, None] for one in ([30, 12, 60], [50, 40, 90], [3, 4, 3])
    )
    found = lower_programme(rates(ones[:, 0], n[:, 0], weights[:, 0], missing))
    assert found.budget == region_budget(3 * copies, LEVEL).total
    tail = math.exp(-region_budget(3 * copies, LEVEL).per_sample) / 2
    least = stats.beta.ppf(tail, ones, n - ones + 1)
    most = stats.beta.isf(tail, ones + missing + 1, n - ones - missing)
    most = np.minimum(most, least + (weights * (ones / n - least)).sum() / weights)
    edges = found.cells.edges / weights
    assert (least - edges[:, :1] >= 0).all() and (least - edges[:, :1] < 0.01).all()
    assert (edges[:, -1:] - most >= 0).all() and (edges[:, -1:] - most < 0.02).all()
    assert 1 <= found.residual_bounds.item() / (weights * most / n).max() <= 1.02
    at_edges = cost(edges, ones, n, missing)
    cheapest = np.minimum(at_edges[:, :-1], at_edges[:, 1:])
    assert found.cells.costs == approx(cheapest, abs=1e-6)
    assert found.bins.mean == approx((weights * ones / n)[:, 0])


def test_cells_that_the_estimate_cuts_short():
    ones, n, weights = np.array([[[2], [45]], [[20], [50]], [[9], [1]]])
    found = lower_programme(rates(ones[:, 0], n[:, 0], weights[:, 0]))
    edges = found.cells.edges / weights
    others = 45 / 50 - edges[1, 0]
    assert edges[0, -1] == approx(2 / 20 + others / 9)
    assert found.residual_bounds.item() == approx(9 * edges[0, -1] / 20)
    at_edges = cost(edges, ones, n)
    assert (
        found.cells.costs <= np.minimum(at_edges[:, :-1], at_edges[:, 1:]) + 1e-9
    ).all()


def prefactor_at(problem, s, sb):
    decay = problem.decay(s, np.arange(problem.sample_count))
    return prefactor(decay.sum(axis=0, keepdims=True), np.array([sb])).item()


def parts_from_every_value(found, groups, s):
    """f at the edges, and A, with no bins and no shortcuts."""
    exponents, slopes = [], []
    for values, edges in zip(groups, found.cells.edges[:, :, None], strict=True):
        exponents.append(-np.log1p(s * (values - edges) / values.size).sum(axis=1))
        r = (values - np.clip(values, edges[:-1], edges[1:])) / values.size
        slopes.append(r / (1 + s * r))

    def integrand(u):
        logs = sum(np.log1p((u * s * rho) ** 2).sum(axis=1).min() for rho in slopes)
        z = s * (1 + 1j * u)
        return s * math.exp(-logs / 2) / abs(z * (1 - z * found.residual_bounds.item()))

    area = integrate.quad(integrand, 0, np.inf, epsrel=1e-5)[0]
    return np.array(exponents), min(area / math.pi, 1)


@pytest.mark.parametrize(("size", "slack"), [(12, 1.03), (40, 1.02), (900, 1.05)])
@pytest.mark.parametrize("sb", [0.2, 0.7])
@quiet
def test_the_exponents_the_prefactor_and_the_programme(size, slack, sb):
    random = np.random.default_rng(size)
    groups = [random.beta(a, 1, size) for a in (0.5, 1, 2)]
    found = lower_programme(WeightedSamples.from_table(samples_of(*groups), 1, 0, 1))
    s, rows = sb / found.residual_bounds.item(), np.arange(3)
    exponents, area = parts_from_every_value(found, groups, s)
    ours, our_area = found.exponents(s, rows), prefactor_at(found, s, sb)
    assert (ours >= exponents - 1e-9).all()
    assert ours == approx(exponents, abs=1e-3 * size * sb**2)
    assert 1 <= our_area / area <= slack

    def at_both_ends(table):
        return np.hstack([table[:, :-1], table[:, 1:]]).ravel()

    costs = np.tile(found.cells.costs, 2)
    best = optimize.linprog(
        at_both_ends(found.cells.edges),
        A_ub=[-at_both_ends(ours), costs.ravel()],
        b_ub=[-math.log((0.025 - GAMMA) / our_area), stats.gamma.isf(GAMMA, 3)],
        A_eq=np.eye(3).repeat(costs.shape[1], axis=1),
        b_eq=np.ones(3),
    )
    assert -1e-7 <= s * (best.fun - found.bounds_at(np.array([s])).item()) <= 1e-3


@quiet
def test_coarse_bins_err_on_the_safe_side(monkeypatch):
    monkeypatch.setattr("catoni_cli.intervals.pooled.problems._BINS", 4)
    groups = np.random.default_rng(0).random((3, 400))
    found = lower_programme(WeightedSamples.from_table(samples_of(*groups), 1, 0, 1))
    s, rows = 0.2 / found.residual_bounds.item(), np.arange(3)
    exponents, area = parts_from_every_value(found, groups, s)
    assert (found.exponents(s, rows) > exponents).all()
    # Each value may be anywhere in its bin, even at the point nearest the cell.
    nearest = [
        np.clip(
            0.5, *(np.repeat(side[k], counts.astype(int)) for side in found.bins[:2])
        )
        for k, counts in enumerate(found.bins.counts)
    ]
    worst = parts_from_every_value(found, nearest, s)[1]
    assert prefactor_at(found, s, 0.2) >= worst > area


def test_binned_values_get_no_higher_costs():
    values = np.random.default_rng(0).beta(0.4, 2, 600)
    found = lower_programme(
        WeightedSamples.from_table(samples_of(*[values] * 4), 1, 0, 1)
    )
    edges = found.cells.edges[0, :, None]
    below, above = (
        log_probability_negative(sign * (np.r_[values, end] - edges), None)
        for sign, end in ((1, 0), (-1, 1))
    )
    exact = np.maximum(-np.minimum(below, above) - math.log(2), 0)
    assert (found.cells.costs[0] <= np.minimum(exact[:-1], exact[1:])).all()
    assert min(exact[0], exact[-1]) >= found.budget


def test_many_strata_are_near_the_normal_width():
    random = np.random.default_rng(0)
    n = random.integers(100, 1500, 57)
    data = rates(random.binomial(n, random.uniform(0.3, 0.95, 57)), n, 1 / 57)
    assert 1 < np.ptp(ends(data)) / (2 * 1.96 * data.standard_errors.item()) < 1.1


@pytest.mark.parametrize(("wrong", "goal"), [(0.03, 0.056), (0.1, 0.082)])
def test_a_proxy(wrong, goal):
    errors = [round(300 * wrong * share) for share in (0.7, 0.3)]
    counts = [210 - errors[0], *errors, 90 - errors[1]]
    values, proxies = np.repeat([[1.0, 1, 0, 0], [1, 0, 1, 0]], counts, axis=1)
    others = (np.arange(10_000) < 6900) * 1.0
    data = WeightedSamples.with_proxy(values, proxies, others, 0, 1)
    k = 0.75 * 10_000 / 10_300
    assert data.estimates.item() == approx(0.7 + k * (0.69 - proxies.mean()))
    assert (*data.low, *data.high) == approx((-k, 0, 1, 1))
    assert 0.9 * goal < np.ptp(ends(data)) <= goal


def test_a_proxy_stays_in_the_range_and_may_have_no_other_rows():
    ones, nothing = np.ones(30), np.zeros(0)
    assert ends(WeightedSamples.with_proxy(ones, 0 * ones, ones, 0, 1))[1] == 1
    alone = WeightedSamples.with_proxy(ones, ones, nothing, 0, 1)
    assert ends(alone) == approx((0.025 ** (1 / 30), 1))


def test_one_random_term_is_clopper_and_pearsons():
    samples = Samples.joined([rates([12], [40], 1, 3).samples, samples_of([5], [0, 1])])
    data = WeightedSamples.from_table(
        samples,
        [-2, 1, 3, 0],
        [0, 5, 1, -np.inf],
        [1, 5, 2, np.inf],
        [0, 1, NO_ROWS, 2],
    )
    least, most = stats.beta.ppf(0.025, 12, 29), stats.beta.isf(0.025, 16, 25)
    assert ends(data) == approx((8 - 2 * most, 11 - 2 * least))
    assert data.estimates.item() == approx(9.5 - 2 * 13.5 / 40)
    assert "1 of the strata" in POOLED.compute_limits(data, LEVEL).notes[0]


def test_an_empty_term_adds_its_range_and_is_not_counted():
    two = rates((30, 12), (50, 40), 1)
    three = WeightedSamples.from_table(two.samples, [1, -2, 1], 0, 1, [0, NO_ROWS, 1])
    assert ends(three) == approx(np.add(ends(two), (-2, 0)))


def test_tiny_strata_get_hoeffdings_radius():
    weights = np.tile([1, -2], 30)
    radius = math.sqrt(math.log(40) * 150 / 8)
    expected = 30 * (0.25 - 2 * 0.5) - radius, 30 * (0.5 - 2 * 0.25) + radius
    assert ends(rates([1] * 60, [4] * 60, weights, missing=1)) == approx(expected)
    assert ends(rates((1, 1), (2, 2), 1)) == approx((0, 2))


def test_half_open_ranges_give_one_end():
    groups = np.random.default_rng(1).exponential(1, (2, 80))
    lower, upper = ends(WeightedSamples.from_table(samples_of(*groups), 0.5, 0))
    assert 0.6 < lower < groups.mean() - 1.96 * groups.std() / math.sqrt(160)
    assert math.isnan(upper)
    far = ends(WeightedSamples.from_table(samples_of(*groups), 0.5, 0, 1e100))
    assert far[0] == approx(lower, rel=1e-4)
    assert np.isnan(
        ends(WeightedSamples.from_table(samples_of(*groups), [1, -1], 0))
    ).all()
    mirrored = WeightedSamples.from_table(samples_of(*-groups), 0.5, high=0)
    assert ends(mirrored) == approx((math.nan, -lower), nan_ok=True)


@pytest.mark.parametrize(
    ("shift", "scale"), [(0, 1e-140), (0, 1e140), (1e6, 3), (2, -1)]
)
def test_the_ends_follow_a_shift_and_a_scale(shift, scale):
    groups = np.random.default_rng(2).beta(1, 4, (3, 100))
    moved = samples_of(*shift + scale * groups)
    data = WeightedSamples.from_table(moved, 1 / 3, *sorted([shift, shift + scale]))
    plain = ends(WeightedSamples.from_table(samples_of(*groups), 1 / 3, 0, 1))
    assert sorted(np.subtract(ends(data), shift) / scale) == approx(plain, rel=1e-4)


@pytest.mark.parametrize("eps", [0.5, 1e-300])
@pytest.mark.parametrize("n", [1e4, 1e15])
def test_extreme_sizes_and_levels(eps, n):
    data, level = rates((n / 2, n / 4), (n, n), 0.5), Level(eps, "lower")
    normal = max(stats.norm.isf(eps), 1) * data.standard_errors.item()
    assert 0 <= (0.375 - ends(data, level=level)[0]) / normal < 1.15


@pytest.mark.parametrize("ones", [(160, 530), (60, 500), (300, 100)])
@quiet
def test_the_search_for_s_does_not_stop_where_the_bound_is_flat(ones):
    data = rates(ones, (1000, 1000), (0.9, 0.3))
    problem = build_problems(data, Level(1e-100))[0].take([0])
    trials = np.geomspace(0.05, 0.999, 60) / problem.residual_bounds
    best = problem.take([0] * trials.size).bounds_at(trials).max()
    assert problem.estimates - problem.solve() < 1.01 * (problem.estimates - best)


def test_constant_strata():
    lower, upper = ends(rates((0, 0), (100, 100), 0.5))
    assert lower == 0 and 1 <= upper / (1 - 0.025 ** (1 / 200)) < 1.1
    tiny = WeightedSamples.from_table(samples_of(*np.full((2, 100), 1e-320)), 0.5, 0, 1)
    assert ends(tiny) == approx((0, upper))


def test_a_batch_answers_as_its_records_do():
    alone = rates((30, 12), (50, 40), 0.5)
    empty = WeightedSamples.from_table(alone.samples, 1, 0, 1, [1, NO_ROWS, 0])
    parts = [alone, empty, rates([3], [9], 2)]
    batch = WeightedSamples.joined(parts).take(np.array([2, 1, 0]))
    found = POOLED.compute_limits(batch, LEVEL)
    assert batch.sizes.tolist() == [9, 90, 90]
    assert list(zip(found.lower, found.upper, strict=True)) == [
        ends(one) for one in parts[::-1]
    ]


@pytest.mark.parametrize("terms_at_once", [5, 1000])
def test_sums_that_are_solved_together_do_not_affect_each_other(
    monkeypatch, terms_at_once
):
    monkeypatch.setattr(
        "catoni_cli.intervals.pooled.sum_limits._TERMS_AT_ONCE", terms_at_once
    )
    random = np.random.default_rng(4)

    def real_values(sizes, weights, high=1):
        groups = [random.beta(1, 3, size) for size in sizes]
        return WeightedSamples.from_table(samples_of(*groups), weights, 0, high)

    parts = [
        real_values([20, 900], [3, -1]),
        real_values([3, 2], 1),  # Hoeffding's inequality
        rates((0, 0), (40, 60), 0.5),  # a lower limit that needs no test
        real_values([30], 2, high=5),
        real_values([40, 9], 1e6, high=np.inf),
        real_values([10, 70, 25], 1 / 3),
        rates((30, 12), (50, 40), 1e-6, missing=3),
        real_values([30], -1),
        real_values([25, 25], 0.5),
    ]
    together = POOLED.compute_limits(WeightedSamples.joined(parts), LEVEL)
    for part, lower, upper in zip(parts, together.lower, together.upper, strict=True):
        assert (lower, upper) == approx(ends(part), rel=1e-5, abs=0, nan_ok=True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"high": [9, 2]}, r"3 contradicts the range \(each in \[0, 2\]\)"),
        ({"sample_indices": [0, 0]}, "a separate sample"),
        ({"weights": [1, np.nan]}, "finite"),
    ],
)
def test_refusals(changes, message):
    given = {"weights": 1, "low": 0, "high": 9} | changes
    with pytest.raises(InputError, match=message):
        ends(WeightedSamples.from_table(samples_of([1, 5], [1, 3]), **given))


@pytest.mark.parametrize(
    ("method", "n", "name", "words"),
    [
        (POOLED, [5, 5], "pooled", f"<= {stats.gamma.isf(GAMMA, 2):.4g} and"),
        (POOLED, [4, 4], "hoeffding", f"= {math.sqrt(math.log(40) / 4):.4g},"),
        (POOLED, [4], "gaffke", "4 + 1 random"),
        (NORMAL, [4, 4], "approximate", "with 6 degrees"),
    ],
)
def test_the_workings_are_those_of_the_case(method, n, name, words):
    ((theorem, numbers),) = method.applied_theorems_for(
        rates([2] * len(n), n, 1), LEVEL
    )
    shown = {key: f"{value:.4g}" for key, value in numbers.items()}
    assert theorem.method == name and words in theorem.statement.format_map(shown)


def test_the_size_that_would_decide():
    gate, n = Gate(at_least=0.57), np.array([100, 100])

    def size(data):
        found = POOLED.compute_limits(data, LEVEL)
        return POOLED.size_to_decide(data, found, gate, LEVEL).item()

    normal = (1.96 + 0.84) ** 2 * 0.23 / 0.03**2
    assert 1 < size(rates((70, 50), n, 0.5)) / normal < 1.2
    assert math.isnan(size(rates((60, 50), n, 0.5, missing=10)))


def test_the_approximation_of_a_difference_is_welchs():
    random = np.random.default_rng(3)
    groups = random.normal(0, 1, 12), random.normal(1, 3, 7)
    welch = stats.ttest_ind(*groups, equal_var=False).confidence_interval()
    assert ends(
        WeightedSamples.from_table(samples_of(*groups), [1, -1]), NORMAL
    ) == approx(welch)


@pytest.mark.parametrize(
    ("second", "words"), [([2], "n >= 2"), ([2, 2], "all equal")], ids=str
)
def test_the_approximation_needs_a_spread(second, words):
    found = NORMAL.compute_limits(
        WeightedSamples.from_table(samples_of([1, 1], second), 1), LEVEL
    )
    assert np.isnan([found.lower, found.upper]).all() and words in found.notes[0]


def test_scipy_is_not_loaded():
    script = """
import sys, numpy as np
from catoni_cli.intervals.pooled import Pooled, WeightedSamples
from catoni_cli.model.level import Level
x = np.linspace(0, 1, 20)
Pooled("").compute_limits(WeightedSamples.with_proxy(x, x, x, 0, 1), Level())
sys.exit("scipy" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
