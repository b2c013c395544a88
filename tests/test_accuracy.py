"""Every bound, in every direction, against mpmath: never on the unsafe side, and never far on the safe one."""

from typing import NamedTuple

import mpmath as mp
import numpy as np
import pytest
from mpmath import exp, log, mpf, sqrt

import catoni_cli as c
from tests import reference as ref

SIZES = [1, 7, 1e3, 1e6, 1e10, 1e15]
EPS = [0.5, 0.05, 1e-12, 1e-300]
V, B, P = mpf(0.01), mpf(2), mpf(0.1)


class Case(NamedTuple):
    name: str
    bound: c.Inequality
    radius: object  # (n, L) -> the exact deviation, or infinity
    tolerance: float = 1e-9
    sizes: list = SIZES
    invertible: bool = True


def law(name, psi, centre, limit=mpf("1e25"), tail="upper", **parameters):
    sign = 1 if tail == "upper" else -1
    radius = ref.legendre_radius(lambda t: psi(sign * t), sign * centre, limit)
    return Case(
        f"{name}-{tail}",
        c.Legendre(law=c.named_law(name, **parameters), tail=tail),
        radius,
    )


def bernoulli(t):
    return log(1 - P + P * exp(t))


def certificate(name, kind, r, **settings):
    return Case(
        f"{name}-{r}",
        kind(risk=r, kl=20, **settings),
        ref.certificate_gap(name, mpf(r), 20),
    )


def uniform(name, base, radius):
    return Case(
        f"uniform-{name}",
        c.UniformDeviation(base, 12.0),
        lambda n, level: radius(n, level + 12),
    )


BENNETT = {"variance": 0.01, "bound": 2}
BALL = {"dim": 10, "lipschitz": 2}
CASES = [
    Case(
        "hoeffding",
        c.Hoeffding(low=-1, high=2),
        lambda n, level: 3 * sqrt(level / (2 * n)),
    ),
    Case(
        "serfling",
        c.WithoutReplacement(population=1_000_100),
        lambda n, level: sqrt(
            min(1 - (n - 1) / 1_000_100, (1 - n / 1_000_100) * (1 + 1 / n))
            * level
            / (2 * n)
        ),
        sizes=SIZES[:4],
    ),
    Case("bennett", c.Bennett(**BENNETT), ref.inverse(ref.bennett_exponent(V, B))),
    Case(
        "bernstein",
        c.Bernstein(**BENNETT),
        ref.inverse(lambda n, x: n * x * x / (2 * V + 2 * B * x / 3)),
    ),
    Case("explicit", c.Explicit(**BENNETT), ref.explicit_radius(V, B)),
    Case("kl", c.HoeffdingKl(**BENNETT), ref.inverse(ref.kl_exponent(V, B))),
    Case(
        "kl-wide",
        c.HoeffdingKl(variance=1e6, bound=2),
        ref.inverse(ref.kl_exponent(mpf(1e6), B)),
    ),
    Case(
        "bentkus",
        c.Bentkus(variance=1, bound=2),
        ref.bentkus_radius(mpf(1), B),
        1e-6,
        [1, 7, 60],
    ),
    Case(
        "chebyshev",
        c.Chebyshev(variance=0.01),
        lambda n, level: sqrt(V * exp(level) / (2 * n)),
        invertible=False,
    ),
    Case(
        "cantelli",
        c.Chebyshev(variance=0.01, tail="upper"),
        lambda n, level: sqrt(V * (exp(level) - 1) / n),
    ),
    Case(
        "catoni",
        c.Catoni(variance=0.01),
        lambda n, level: (
            sqrt(2 * V * level / (n - 2 * level)) if n > 2 * level else mp.inf
        ),
    ),
    Case("sharp", c.Sharp(variance=0.01), ref.sharp_radius(V)),
    Case(
        "alpha",
        c.FixedScale(variance=0.01, scale=0.5),
        ref.fixed_scale_radius(V, mpf(0.5)),
        sizes=SIZES[:4],
    ),
    *(
        case
        for tail in ("upper", "lower")
        for case in (
            law("bernoulli", bernoulli, P, tail=tail, p=0.1),
            law(
                "poisson",
                lambda t: 3 * (exp(t) - 1),
                3,
                mpf(1e3 if tail == "upper" else 1e25),
                tail,
                rate=3,
            ),
            law(
                "geometric",
                lambda t: log(P * exp(t) / (1 - (1 - P) * exp(t))),
                1 / P,
                -log(1 - P) if tail == "upper" else mpf(1e25),
                tail,
                p=0.1,
            ),
            law(
                "gamma",
                lambda t: -3 * log(1 - 2 * t),
                6,
                mpf(0.5 if tail == "upper" else 1e25),
                tail,
                shape=3,
                scale=2,
            ),
        )
    ),
    law("binomial", lambda t: 5 * bernoulli(t), 5 * P, trials=5, p=0.1),
    law("rademacher", lambda t: log(mp.cosh(t)), 0),
    law("uniform", lambda t: log((exp(3 * t) - exp(t)) / (2 * t)), 2, low=1, high=3),
    law("normal", lambda t: 5 * t + 2 * t * t, 5, mean=5, sigma=2),
    law("exponential", lambda t: -log(1 - t / 4), mpf(0.25), mpf(4), rate=4),
    law("chi2", lambda t: -1.5 * log(1 - 2 * t), 3, mpf(0.5), df=3),
    law("laplace", lambda t: t - log(1 - 4 * t * t), 1, mpf(0.5), mean=1, scale=2),
    Case(
        "finite",
        c.Legendre(law=c.FiniteLaw([1e9, 1e9 + 1, 1e9 + 1, 1e9 + 10]), tail="upper"),
        ref.legendre_radius(lambda t: log((1 + 2 * exp(t) + exp(10 * t)) / 4), 3),
    ),
    Case(
        "unlike",
        c.Legendre(
            law=c.Mixture([c.named_law("bernoulli", p=0.1), c.named_law("normal")]),
            tail="upper",
        ),
        ref.legendre_radius(lambda t: (bernoulli(t) + t * t / 2) / 2, P / 2),
        sizes=[2, 1e3, 1e15],
    ),
    Case(
        "variance-peaked",
        c.VarianceForm(law=c.named_law("bernoulli", p=0.1), tail="upper"),
        ref.variance_form_radius(bernoulli, P, P * (1 - P), peak=2 * log((1 - P) / P)),
        invertible=False,
    ),
    Case(
        "variance-limited",
        c.VarianceForm(law=c.named_law("exponential")),
        ref.variance_form_radius(lambda t: -log(1 - t), 1, 1, limit=1),
        invertible=False,
    ),
    uniform("hoeffding", c.Hoeffding(), lambda n, level: sqrt(level / (2 * n))),
    uniform("bennett", c.Bennett(**BENNETT), ref.inverse(ref.bennett_exponent(V, B))),
    uniform(
        "legendre",
        c.Legendre(law=c.named_law("bernoulli", p=0.1)),
        lambda n, level: max(
            ref.legendre_radius(bernoulli, P)(n, level),
            ref.legendre_radius(lambda t: bernoulli(-t), -P)(n, level),
        ),
    ),
    *(certificate("kl", c.KlCertificate, r) for r in (0, 1e-9, 0.1, 0.999)),
    certificate("drawn", c.KlCertificate, 0.1, draws=500)._replace(sizes=SIZES[:5]),
    certificate("maurer", c.Maurer, 0.1),
    certificate("mcallester", c.McAllester, 0.1),
    certificate("quadratic", c.Quadratic, 0.1),
    certificate("catoni", c.CatoniCertificate, 0.1, tilt=0.5)._replace(sizes=SIZES[:3]),
    certificate("grid", c.CatoniCertificate, 0.1),
    Case(
        "slow",
        c.Slow(**BALL, loss_range=3, ball_radius=4),
        ref.slow_rate(10, 8, 3, tuned=False),
    ),
    Case(
        "slow-tuned",
        c.SlowTuned(**BALL, loss_range=3),
        ref.slow_rate(10, 2, 3, tuned=True),
        1e-6,
    ),
    Case(
        "chaining",
        c.Chaining(**BALL),
        lambda n, level: (
            2 / sqrt(n) * (4 * sqrt(20) * ref.BALL_ENTROPY + 4 * sqrt(2 * level))
        ),
    ),
    Case(
        "fast",
        c.Fast(**BALL, smoothness=3, curvature=0.5),
        ref.fast_rate(10, 2, 3, mpf(0.5), 0),
    ),
    Case(
        "margin",
        c.Margin(**BALL, smoothness=3, margin=(1, 3)),
        ref.margin_rate(10, 2, 3, 1, mpf(3)),
        1e-6,
    ),
    Case(
        "heavy-finite",
        c.HeavyFinite(classes=100, variance=0.01),
        lambda n, level: 2 * ref.sharp_radius(V)(n, level + log(101)),
    ),
    Case(
        "heavy", c.HeavyBall(**BALL, variance=0.01), ref.heavy_rate(10, 2, 1, V), 1e-6
    ),
    Case(
        "kmeans",
        c.KMeansRate(dim=2, clusters=3, ball_radius=5, variance=0.01),
        ref.heavy_rate(6, 1, 5, V),
        1e-6,
    ),
]
NOISE = 1 - mpf("1e-15")  # the references' own searches stop short of exact


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_direction(case):
    bound, loose = case.bound, 1 + mpf(case.tolerance)

    def exact(n, log_eps):
        return case.radius(mpf(n), log(bound.sides) - log_eps)

    deviations = bound.deviation(np.array(case.sizes)[:, None], EPS)
    for n, row in zip(case.sizes, deviations, strict=True):
        for eps, x in zip(EPS, row, strict=True):
            truth = exact(n, log(eps))
            if truth == mp.inf:
                assert np.isnan(x)
                continue
            assert truth * NOISE <= x <= truth * loose, (n, eps)
            if not case.invertible or x >= bound.reach * (1 - 1e-6) or x > 1e100:
                continue
            asked = float(x) * 1.0001
            log_eps = mpf(float(bound.log_eps(n, asked)))
            slack = case.tolerance * max(1, -log_eps)
            if asked < bound.reach and log_eps > -1e20:
                assert (
                    exact(n, log_eps) * NOISE <= asked <= exact(n, log_eps - slack)
                ), (n, eps)
            size = float(bound.sample_size(asked, eps))
            assert exact(size, log(eps)) * NOISE <= asked, (n, eps)
            assert (
                size == bound.size_step
                or exact(size - bound.size_step, log(eps)) * loose > asked
            ), (n, eps)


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


def test_two_sided_chernoff_adds_the_tails():
    bound = c.Legendre(law=c.named_law("poisson", rate=3))
    for n in (1, 50, 1e9):

        def tails(x, n=n):
            ends = [y for y in (3 + x, 3 - x) if y > 0]
            return sum(exp(-n * (y * log(y / 3) - y + 3)) for y in ends)

        truth = ref.root(lambda x: 1e-3 - tails(x))
        assert truth <= bound.deviation(n, 1e-3) <= truth * (1 + 1e-9)
        assert (
            tails(mpf(float(truth))) <= bound.eps(n, float(truth)) <= 1e-3 * (1 + 1e-9)
        )


def test_variance_tail_form_takes_the_supremum():
    sub_gaussian = (1 - 2 * P) / (2 * log((1 - P) / P))  # Kearns and Saul's constant
    truth = exp(-10 * mpf(0.8) ** 2 / (2 * sub_gaussian))
    assert (
        truth
        <= c.VarianceForm(law=c.named_law("bernoulli", p=0.1), tail="upper").eps(
            10, 0.8
        )
        <= truth * (1 + 1e-9)
    )


@pytest.mark.parametrize("p", [0.1, 0.3, 0.7, 0.9, 0.999])
def test_the_end_of_the_support_as_typed(p):
    bound = c.Legendre(law=c.named_law("bernoulli", p=p), tail="upper")
    assert bound.eps(10, round(1 - p, 3)) == pytest.approx(p**10, rel=1e-9)
    assert bound.eps(10, 1.001 - p) == 0


@pytest.mark.parametrize(
    ("name", "parameters", "psi"),
    [
        ("bernoulli", {"p": 0.1}, bernoulli),
        ("geometric", {"p": 0.1}, lambda t: log(P * exp(t) / (1 - (1 - P) * exp(t)))),
        (
            "uniform",
            {"low": 0, "high": 40},
            lambda t: log((exp(40 * t) - 1) / (40 * t)),
        ),
        ("gamma", {"shape": 3, "scale": 2}, lambda t: -3 * log(1 - 2 * t)),
        ("laplace", {"mean": 1, "scale": 2}, lambda t: t - log(1 - 4 * t * t)),
    ],
)
def test_cumulant_table(name, parameters, psi):
    tilts = [-0.3, 1e-9, 0.01, 0.1]
    table = c.cumulant_table(c.named_law(name, **parameters), tilts)
    for order, field in enumerate(["psi", "dpsi", "d2psi"]):
        assert table[field] == pytest.approx(
            [float(mp.diff(psi, t, order)) for t in tilts], rel=1e-11
        )


def test_exact_tails_match_scipy():
    from scipy import stats

    laws = {
        "binomial": ({"trials": 3, "p": 0.3}, stats.binom(60, 0.3), 0),
        "poisson": ({"rate": 3}, stats.poisson(60), 0),
        "geometric": ({"p": 0.25}, stats.nbinom(20, 0.25, loc=20), 0),
        "gamma": ({"shape": 2, "scale": 3}, stats.gamma(40, scale=3), 1),
        "normal": ({"mean": 1, "sigma": 2}, stats.norm(20, 2 * 20**0.5), 1),
    }
    for name, (parameters, total, continuous) in laws.items():
        exact = c.Legendre(law=c.named_law(name, **parameters)).details(
            np.array(20.0), None, np.array(0.35)
        )["exact"]
        middle = round(total.mean())
        assert exact == pytest.approx(
            total.sf(middle + 6 + continuous) + total.cdf(middle - 7), rel=1e-10
        )


def test_dudley_matches_the_ball_and_a_finite_set():
    ball = c.dudley_bound(lambda u: 3 * np.log1p(2 / u), radius=2, eps=0.05)
    truth = 4 * sqrt(6) * ref.BALL_ENTROPY + 4 * sqrt(2 * log(20))
    assert truth <= ball <= truth * (1 + 1e-9)
    assert c.dudley_bound(lambda u: np.log(50), radius=1) == pytest.approx(
        2 * np.sqrt(2 * np.log(50))
    )


@pytest.mark.parametrize("n", [5, 3000])
@pytest.mark.parametrize("alpha", [1e-6, 0.003, 1, 1e6])
def test_catoni_estimate_is_the_root(n, alpha):
    values = np.r_[np.random.default_rng(n).standard_t(2, n), 1e200]
    estimate = c.catoni_estimate(values, alpha)
    margin = 1e-12 / alpha + 1e-14 * abs(estimate)
    left, right = (
        sum(ref.phi(alpha * (mpf(x) - estimate - shift)) for x in values)
        for shift in (-margin, margin)
    )
    assert left > 0 > right


@pytest.mark.parametrize("order", [1.1, 1.5, 2])
def test_moment_interval_solves_its_equation(order):
    values, level = np.random.default_rng(0).pareto(1.7, 200), log(40)
    found = c.mean_interval(values, c.Assumptions(moment=(order, 9)))
    constant = exp(ref.phi(1, order)) - 2
    alpha = (level / ((order - 1) * 200 * constant * 9)) ** (1 / mpf(order))
    budget = 200 * log(1 + constant * alpha**order * 9) + level
    for end in (found.lower, found.upper):
        assert (
            budget
            <= abs(sum(ref.phi(alpha * (mpf(x) - end), order) for x in values))
            <= budget * (1 + 1e-9)
        )


def test_gibbs_posterior_beats_every_other_on_a_grid():
    risks, prior = np.array([0.2, 0.21, 0.3]), np.array([0.2, 0.5, 0.3])
    weights, found = c.gibbs_posterior(risks, 300, prior=prior)
    assert (found.risk, found.kl) == pytest.approx(
        (weights @ risks, weights @ np.log(weights / prior))
    )
    rivals = np.random.default_rng(0).dirichlet([1, 1, 0.2], 5000) + 1e-300
    divergences = (rivals * np.log(rivals / prior)).sum(axis=1)
    assert (
        found.bound(300)
        <= c.KlCertificate(risk=rivals @ risks, kl=divergences).bound(300).min()
    )
