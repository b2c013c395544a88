"""Textbook formulas in mpmath, written without reference to the package's own forms."""

from functools import cache

import mpmath as mp
from mpmath import exp, log, mpf, sqrt


def root(increasing, low=mpf("1e-40"), high=mpf("1e40")):
    """Where an increasing function of a positive number turns non-negative, to 1e-19."""
    for _ in range(72):
        middle = sqrt(low * high)
        low, high = (low, middle) if increasing(middle) >= 0 else (middle, high)
    return high


def least(cost, low=mpf("1e-25"), high=mpf("1e25")):
    """The minimum of a unimodal function of a positive number, by golden section."""
    low, high, share = log(low), log(high), (sqrt(5) - 1) / 2
    left, right = high - share * (high - low), low + share * (high - low)
    at_left, at_right = cost(exp(left)), cost(exp(right))
    for _ in range(80):
        if at_left < mp.inf and at_left <= at_right:
            high, right, at_right = right, left, at_left
            left = high - share * (high - low)
            at_left = cost(exp(left))
        else:
            low, left, at_left = left, right, at_right
            right = low + share * (high - low)
            at_right = cost(exp(right))
    return cost(exp(high))


def kl(q, p):
    if p >= 1 and q < 1:
        return mp.inf
    return (q * log(q / p) if q else 0) + (
        (1 - q) * log((1 - q) / (1 - p)) if q < 1 else 0
    )


def kl_gap(q, level):
    return min(root(lambda gap: kl(q, q + gap) - level), 1 - q)


def bennett_exponent(v, b):
    return lambda n, x: (
        n * v / b**2 * ((1 + b * x / v) * log(1 + b * x / v) - b * x / v)
    )


def kl_exponent(v, b):
    return lambda n, x: (
        n * kl((v + b * x) / (v + b * b), v / (v + b * b)) if x <= b else mp.inf
    )


def inverse(exponent):
    return lambda n, level: root(lambda x: exponent(n, x) - level)


def explicit_radius(v, b):
    def radius(n, level):
        t = sqrt(2 * v * level / n)
        return (
            t / sqrt(1 - b * t / (3 * v)) if n > 2 * b * b * level / (9 * v) else mp.inf
        )

    return radius


def bentkus_radius(v, b):
    def radius(n, level):
        q = v / (v + b * b)
        masses = [
            mp.binomial(n, k) * q**k * (1 - q) ** (n - k) for k in range(int(n) + 1)
        ]

        def threshold(depth):
            h = n - depth
            return h + sqrt(
                exp(level)
                * sum(mass * (k - h) ** 2 for k, mass in enumerate(masses) if k > h)
            )

        # b is the limit h -> n.
        return min(
            (least(threshold, mpf("1e-14"), mpf("1e4")) / n * (v + b * b) - v) / b, b
        )

    return radius


def sharp_radius(v):
    def radius(n, level):
        s = 2 * (1 - exp(-level / n))
        return sqrt(v * s / (1 - s)) if s < 1 else mp.inf

    return radius


def fixed_scale_radius(v, alpha):
    def radius(n, level):
        discriminant = alpha**2 - 2 * alpha**2 * (
            1 + alpha**2 * v / 2 - exp(-level / n)
        )
        return (alpha - sqrt(discriminant)) / alpha**2 if discriminant >= 0 else mp.inf

    return radius


def legendre_radius(psi, mean, limit=mpf("1e25")):
    return lambda n, level: least(
        lambda t: (psi(t) - t * mean + level / n) / t, high=limit * (1 - mpf("1e-40"))
    )


def variance_form_radius(psi, mean, variance, limit=mp.inf, peak=mp.inf):
    def radius(n, level):
        t = min(sqrt(2 * level / (n * variance)), peak)
        return (
            sqrt(2 * level / n * max(variance, 2 * (psi(t) - t * mean) / t**2))
            if t < limit
            else mp.inf
        )

    return radius


@cache
def xi(n):
    if n > 1e6:
        return sqrt(mp.pi * n / 2) + mpf(2) / 3 + sqrt(mp.pi / (2 * n)) / 12
    return 1 + exp(n) * mp.gammainc(n, n) * n ** (1 - n)  # Ramanujan's Q function


def certificate_gap(method, r, divergence):
    def gap(n, level):
        b = (divergence + log(2 * sqrt(n)) + level) / n

        def catoni(t, count):
            return (1 - exp(-t * r - (divergence + level + log(count)) / n)) / (
                1 - exp(-t)
            ) - r

        forms = {
            "kl": lambda: kl_gap(r, (divergence + log(xi(n)) + level) / n),
            "maurer": lambda: kl_gap(r, b),
            "mcallester": lambda: sqrt(b / 2),
            "quadratic": lambda: (sqrt(r + b / 2) + sqrt(b / 2)) ** 2 - r,
            "catoni": lambda: catoni(mpf(1) / 2, 1),
            "grid": lambda: min(catoni(2 ** (mpf(k) / 2), 64) for k in range(-52, 12)),
            "drawn": lambda: (
                (first := kl_gap(r, (level + log(10)) / 500))
                + kl_gap(
                    min(r + first, 1),
                    (divergence + log(xi(n)) + level - log(mpf(9) / 10)) / n,
                )
            ),
        }
        return min(forms[method](), 1 - r)

    return gap


def slow_rate(d, g, b, tuned):
    def excess(n, level):
        level += log(2)
        if tuned:
            return least(
                lambda t: (
                    b * sqrt((d * log(1 + 1 / t) + level) / (2 * n))
                    + b * sqrt(level / (2 * n))
                    + 2 * g * t
                )
            )
        first = sqrt(
            d / (2 * n) * log(1 + 4 * g / b * sqrt(2 * n / d)) + level / (2 * n)
        )
        return b * (first + sqrt(d / (8 * n)) + sqrt(level / (2 * n)))

    return excess


BALL_ENTROPY = mp.quad(lambda u: sqrt(log(1 + 2 / u)), [0, 1])


def fast_rate(d, g, big_h, h, chi):
    return lambda n, level: (
        4 * g * g * ((8 * big_h / h + 1) * d + 2 * level) / (n * h) + chi
    )


def margin_rate(d, g, big_h, c, a):
    def chi(h):
        r = min((h / (c * a)) ** (1 / (a - 2)), 2)
        return h * r * r / 2 - c * r**a

    return lambda n, level: least(lambda h: fast_rate(d, g, big_h, h, chi(h))(n, level))


def heavy_rate(d, g, radius, v):
    return lambda n, level: least(
        lambda r: (
            2 * sharp_radius(v)(n, level + log(1 + (1 + 2 * radius / r) ** d))
            + 2 * g * r
        ),
        high=radius * exp(20),
    )


def simplex_slice(values, mu):
    """P(sum D_i values_i <= mu) for D uniform on the simplex, by Varsi's recursion."""
    below = [mpf(value) - mu for value in values if value < mu]
    above = [mpf(value) - mu for value in values if value >= mu]
    shares = [mpf(1)] + [mpf(0)] * len(above)
    for low in below:
        for k, high in enumerate(above, 1):
            shares[k] = (high * shares[k] - low * shares[k - 1]) / (high - low)
    return shares[-1]


def phi(u, order=2):
    p = mpf(order)
    c = ((p - 1) / p) ** (p / 2) * ((2 - p) / (p - 1)) ** ((2 - p) / 2)
    return mp.sign(u) * log(1 + abs(u) + c * abs(u) ** p)
