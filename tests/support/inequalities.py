"""Each inequality, beside its formula in mpmath."""

from typing import NamedTuple

import mpmath as mp
from mpmath import exp, log, mpf, sqrt

import catoni_cli as c
from tests.support import reference as ref

SIZES = [1, 7, 1e3, 1e6, 1e10, 1e15]
V, B, P = mpf(0.01), mpf(2), mpf(0.1)
BENNETT = {"variance": 0.01, "bound": 2}
BALL = {"dim": 10, "lipschitz": 2}
NOISE = 1 - mpf("1e-15")  # the references' own searches stop short of exact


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


def sub_gaussian_exponent(n, x):
    return n * x * x / (2 * B * B)


def sub_gamma_exponent(n, x):
    """Chernoff's exponent, at the t where the derivative of t x - psi(t) is 0."""
    t = (1 - 1 / sqrt(1 + 2 * B * x / V)) / B
    return n * (t * x - t * t * V / (2 * (1 - B * t)))


def vc_rate(n, level):
    growth = n * log(2) if n < 10 else min(n * log(2), 10 * log(mp.e * n / 10))
    return sqrt(2 * growth / n) + sqrt(2 * level / n)


def heavy_entropy(c_, p):
    def rate(n, level):
        def at_radius(r):
            log_size = (c_ / r) ** p
            if log_size > n:
                return mp.inf
            return 2 * ref.sharp_radius(V)(n, level + log(1 + exp(log_size))) + 2 * r

        return ref.least(at_radius)

    bound = c.HeavyEntropy(entropy=(c_, p), variance=0.01)
    return Case(f"heavy-entropy-{p}", bound, rate, 1e-6, [1, 1e3, 1e15])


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
    Case("sub-gaussian", c.SubGaussian(scale=2), ref.inverse(sub_gaussian_exponent)),
    Case(
        "sub-gamma",
        c.SubGamma(variance=0.01, scale=2),
        ref.inverse(sub_gamma_exponent),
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
    heavy_entropy(3, 1),
    heavy_entropy(0.01, 5),
    Case(
        "finite",
        c.FiniteClass(classes=100, loss_range=3),
        lambda n, level: 3 * sqrt(2 * (level + log(100)) / n),
    ),
    Case("vc", c.VapnikChervonenkis(vc=10), vc_rate),
    Case(
        "kmeans",
        c.KMeansRate(dim=2, clusters=3, ball_radius=5, variance=0.01),
        ref.heavy_rate(6, 1, 5, V),
        1e-6,
    ),
]
