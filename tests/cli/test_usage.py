"""Bad usage is refused in one line."""

import pytest


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("hoeffding -n 10,000", ["1e4"]),
        ("hoeffding -n 0", ["-n", "whole"]),
        ("hoeffding -n 1e16", ["1e15"]),
        ("hoeffding -n 5 -x 5% --range 0:100", ["%"]),
        ("hoeffding -x 0,05", ["0.05"]),
        ("hoeffding -n 5 -x 0.1 -e 0.1", ["leave out"]),
        ("hoeffding -e 0.95", ["--confidence"]),
        ("hoeffding -e 0.1 --delta 0.1", ["--deviation"]),
        ("hoeffding -n 5 --side upper", ["--tail"]),
        ("hoeffding -n 5 --observed 0.5 --range 0:1 --tail upper", ["--side"]),
        ("hoeffding -n 5 --observed 2 --range 0:1", ["range"]),
        ("hoeffding -n 5 --range 1:0", ["--range"]),
        ("hoeffding -n 5 --by g", ["--by", "table"]),
        ("hoeffding -n 50 --population 10", ["population"]),
        ("hoeffding -n 1..1e9:1e5 -e 1e-9..0.1:1e5", ["10 million"]),
        ("hoeffding -n 5 --at-least 0.1", ["--at-most"]),
        ("hoeffding -n 5 --get nothing", ["deviation"]),
        ("hoeffding --nope", ["--nope"]),
        ("hoeffding absent.csv --range 0:1", ["absent.csv"]),
        ("hoefding", ["hoeffding"]),
        ("bennett -n 5 --sigma 1", ["--bound"]),
        ("bennett -n 5 --sigma 1 --variance 1 --bound 1", ["--sigma"]),
        (
            "bennett -n 5 --variance 0.01 --bound 1 --method explicit --get deviation",
            ["smallest n that works is 82"],
        ),
        ("chernoff -n 5 --dist cauchy", ["catoni-mean"]),
        ("chernoff -n 5 --dist poisson:mean=1", ["poisson:rate="]),
        ("chernoff -n 5 --dist rademacher --dist normal", ["multiple of 2"]),
        ("pacbayes -n 5 --kl 1 --sigma 1 --bound 1 --method bentkus", ["bentkus"]),
        ("pacbayes -n 5 --kl 1 --risk 2", ["risk"]),
        (
            "erm-rate --dim 2 --lipschitz 1 --method fast",
            ["--smoothness", "--curvature"],
        ),
        ("compare -n 5 --range 0:1 --at-most 1", ["before seeing the data"]),
        ("mean -n 5 --successes 6", ["successes"]),
    ],
)
def test_bad_usage(catoni, line, words):
    assert catoni(line).refused(*words)
