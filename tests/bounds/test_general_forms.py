"""Certificates from any cumulant, and the excess risk from any entropy."""

import pytest
from mpmath import exp, expm1, log, mpf, quad, sqrt

import catoni_cli as c


@pytest.mark.parametrize(
    ("n", "eps", "kl", "v", "b"),
    [
        (1e5, 0.05, 300, 4, 3),
        (1, 1e-300, 0, 1e-6, 2),
        (1e15, 0.5, 0, 1e200, 1e100),
        (50, 0.01, 1e9, 0, 1e-100),
    ],
)
def test_bennetts_certificate(catoni, n, eps, kl, v, b):
    line = f"pacbayes -n {n} -e {eps} --risk -2 --kl {kl} --variance {v} --bound {b}"
    record = catoni(f"{line} --format json").record
    steps = [2 ** (mpf(k) / 2) for k in range(-52, 12)]
    gap = min(
        (v * (expm1(s) - s) / mpf(b) ** 2 + (kl + log(64 / mpf(eps))) / n) * b / s
        for s in steps
    )
    assert gap <= record["deviation"] <= gap * (1 + 1e-9)
    assert record["bound"] == pytest.approx(float(gap - 2))
    assert "true variance" in record["assumes"]


def test_a_range_gives_the_bound_and_the_other_certificates(catoni):
    line = "pacbayes -n 1e3 --risk 1 --kl 5 --sigma 0.1 --format json"
    both = catoni(f"{line} --range 0:4 --method kl,bennett").records
    assert [one["method"] for one in both] == ["kl", "bennett"]
    assert both[1]["bound"] == catoni(f"{line} --bound 4").record["bound"]
    capped = catoni(
        f"{line} --range 0:4 -e 1e-300 --bound 4".replace("1e3", "1")
    ).record
    assert (capped["bound"], capped["vacuous"]) == (4, True)


def test_any_cumulant():
    def gamma(t):
        return exp(1000) if t >= 1 else -log(1 - t) - t

    found = c.CumulantCertificate(risk=1, kl=5, cumulant=gamma, tilts=[0.1, 0.5, 2])
    truth = 1 + (gamma(0.1) + (5 + log(3 / 0.05)) / 1000) / 0.1
    assert found.bound(1000) == pytest.approx(float(truth), rel=1e-9)
    with pytest.raises(c.InputError, match="at least 0"):
        c.CumulantCertificate(risk=1, kl=5, cumulant=lambda t: -t, tilts=[1]).bound(9)


@pytest.mark.parametrize(
    ("scale", "p", "b"), [(3, 1, 1), (1e100, 0.25, 1e-100), (2, 1.5, 7)]
)
def test_an_entropy_goes_through_dudleys_integral(catoni, scale, p, b):
    line = f"erm-rate --entropy {scale}:{p} --loss-range {b} -n 1e6 -e 0.01 --get deviation"
    integral = b * quad(lambda s: sqrt((scale / (s * b)) ** p), [0, 0.5])
    truth = (4 * sqrt(2) * integral + 2 * b * sqrt(2 * log(100))) / 1000
    assert truth <= float(catoni(line).out) <= truth * (1 + 1e-9)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("erm-rate --entropy 3:2 --loss-range 1", "below 2"),
        ("erm-rate --entropy 3:1", "--loss-range"),
        ("erm-rate --entropy 3:1 --loss-range 1 --method entropy,slow", "--dim"),
        ("pacbayes --risk 0.1 --kl 1 --variance 1", "--bound"),
        ("pacbayes --risk 0.1 --kl 1 --bound 1", "variance"),
        ("pacbayes --risk 0.1 --kl 1 --sigma 1 --bound 1 --mc-draws 9", "--mc-draws"),
        ("pacbayes --risk 0.1 --kl 1 --sigma 1 --bound 1 --lambda 1", "--lambda"),
        ("pacbayes --risk 0.1 --kl 1 --sigma 1 --range 0:1 --method kl", "bennett"),
        ("pacbayes --risk -1 --kl 1 --sigma 1 --range 0:1", "range"),
    ],
)
def test_refusals(catoni, line, words):
    assert catoni(line).refused(words)
