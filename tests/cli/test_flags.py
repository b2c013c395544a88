"""Whatever the flags, the end is a result or exit 2."""

import json
import random

import pytest

from catoni_cli.analysis.textbook.names import method_names
from tests.conftest import COMMANDS, lines
from tests.support.fuzzing import assert_sane

ORDINARY = ["0.3", "1", "2", "3", "10", "100", "0.01"]
NOT_FUZZED = ("file", "files", "output", "plot_file", "get", "format")


EXTREME = [
    "0",
    "1e-300",
    "1e-150",
    "1e-40",
    "1e15",
    "1e40",
    "1e150",
    "1e300",
    "-1",
    "0.5",
    "0.999999999999",
]


JUNK = [
    "nan",
    "inf",
    "",
    " ",
    "1..",
    "5%",
    "1/3",
    "2^-40",
    "1,2",
    "1..1e3",
    "1:2:3",
    "é",
    "1e9999",
    "\x1b[1m",
    "1..2:0",
    "-",
]


SPECIAL = {
    "ends": ["0:1", "-5:5", "0:inf", "-inf:9", "0:1e150", "-1e-150:1e-150"],
    "moment": ["1.5:2", "2:1", "1.0001:1e-100", "1.9:0", "1.01:1e100"],
    "margin": ["1:3", "1e-100:2.001", "1e100:100"],
    "dist": [
        "poisson:rate={}",
        "bernoulli:p={}",
        "gamma:shape={}",
        "uniform:high={}",
        "normal:sigma={}",
        "geometric:p={}",
        "laplace:scale={}",
        "binomial:trials={},p=0.5",
    ],
    "column": ["a", "b", "g", "1"],
    "minus": ["b"],
    "label": ["h", "b"],
    "metric": ["accuracy", "f1,recall"],
    "by": ["g"],
    "target": ["a"],
    "eps": ["0.05", "0.5", "1e-300", "0.1,0.01"],
    "q": ["0.5", "p99", "1e-15,0.999999999999999"],
    "where": ["g=p", "g!=p"],
    "count": ["b"],
    "cluster": ["g", "b"],
    "pair": ["b"],
    "versus": ["p", "3/9", "0/1e15"],
    "successes": ["0/1", "1e15/1e15", "3/1e15", "4"],
    "law": ["input"],
    "rates": ["input"],
    "entropy": ["3:1", "1e150:1.999999", "1e-150:1e-150", "1:2"],
    "ranges": ["input"],
    "prior": ["1,2", "0,1"],
}


STARTS = {
    "mean": [
        "-c a --range -5:5",
        "-c a --sigma 2",
        "-c a --kurtosis 2",
        "-n 9 --successes 2",
        "--successes 2/9 --versus 3/7",
        "-c a --by g --versus p --range -5:5",
        "-c a --by g --versus p --sigma 2",
        "-c a --by g --versus p --pair b --range 0:5",
    ],
    "plan": [
        "--expect 0.9 --at-least 0.8",
        "--sigma 1 -x 0.1",
        "-n 300 --at-least 0.5",
        "--expect 0.3 --versus 0.2 -n 3000 --at-least 0",
        "-c a --range -5:5 --at-most 4",
        "-c a -q 0.5 -n 100",
    ],
    "quantile": ["-c a", "-c a --by g --versus p"],
    "watch": [
        "-c a --by g --versus p --range -5:5",
        "-c a --range -5:5",
        "-c a --sigma 2",
        "-c a --by g --range -5:5 --alarm-above 0.1",
    ],
    "compare": [
        "-n 50 --range 0:1",
        "-x 0.1 --sigma 1",
        "-c a --sigma 2 --range -5:5",
        "-n 9 -x 0.2 --sigma 1 --bound 1",
    ],
    "simulate": ["--dist pareto:2.5 -n 9 --runs 3", "-c a -n 9 --runs 3 --range -5:5"],
    "hoeffding": ["-n 9", "-x 0.1", "-c a --range -5:5"],
    "bennett": [
        "--method all --sigma 1 --bound 2 -n 9",
        "--method all --sigma 1 --bound 2 -x 1",
        "-c a --range -5:5",
    ],
    "chernoff": [
        "--method all -n 10 --dist rademacher",
        "--method all -x 1",
        "--method all -n 8 -x 1",
        "--method exact -x 0.3 --dist bernoulli:0.3",
        "--method exact -n 10 --dist poisson:2",
        "--population 100 -n 10 -x 0.3 --dist bernoulli:0.3",
        "--cumulant -9,0,1e3",
    ],
    "catoni-mean": ["-c a", "-c a --sigma 2", "--sigma 1 -n 30", "--sigma 1 -x 1"],
    "pacbayes": [
        "--risk 0.1 --kl 3 -n 50 --method all",
        "--risk 0 --kl 3 -x 0.1",
        "--kl 2 --range 0:1",
        "--risk 2 --kl 3 -n 50 --variance 1 --bound 2",
        "-c a -c b --range -5:5",
    ],
    "erm-rate": ["--entropy 3:1 --loss-range 1"]
    + [
        "--dim 2 --lipschitz 1 --loss-range 1 --sigma 1 --smoothness 1 --margin 1:3 --curvature 1 --method all "
        + given
        for given in ("-n 90", "-x 1", "-n 90 -x 1")
    ],
    "metrics": ["-c g --label h", "-c g --label h --metric f1 --at-least 0.3"],
    "threshold": [
        "-c a --label g --equals p --precision 0.3",
        "-c a --label g --equals p --recall 0.3 --specificity 0.1",
    ],
    "fit select": [
        "-c a -c b",
        "-c a -c b --sigma 1",
        "-c a -c b --range 0:5 --missing worst --ranks",
    ],
    "fit regress": ["--target a -c b"],
    "fit kmeans": ["-k 2 -c a -c b"],
}


SPECIAL["range"] = SPECIAL["ends"]


@pytest.mark.parametrize("name", COMMANDS)
def test_flags(catoni, name, runs=range(150)):
    flags = [flag for flag in COMMANDS[name].params if flag.name not in NOT_FUZZED]
    for seed in runs:
        pick = random.Random(f"{name}{seed}")
        start = pick.choice(STARTS[name]).split()
        words = [*name.split(), *start]
        own = [
            flag for flag in flags if set(flag.opts) & set(start) or flag.name == "dist"
        ]
        for flag in [
            pick.choice(pick.choice([own, flags])) for _ in range(pick.randint(1, 3))
        ]:
            number = pick.choice(ORDINARY + EXTREME)
            choices = SPECIAL.get(flag.name, [number])
            if flag.name == "method" or "|" in (flag.metavar or ""):
                choices = (
                    method_names(name)
                    if flag.name == "method"
                    else flag.metavar.split("|")
                )
            value = (
                pick.choice(JUNK)
                if pick.random() < 0.1
                else pick.choice(choices).format(number)
            )
            for place in [at for at, word in enumerate(words) if word in flag.opts]:
                del words[place : place + 1 + bool(flag.metavar)]
                break
            words += [flag.opts[0], value] if flag.metavar else [flag.opts[0]]
        scale = pick.choice([1, 1, 1, 0, 1e-200, 1e149, 1e299])
        cells = [
            (pick.choice("pq"), pick.random() * scale, pick.choice(["", 1, 2, 2, 4]))
            for _ in range(pick.choice([1, 2, 12, 40]))
        ]
        table = (
            "g,a,b,h\n" + lines(f"{g},{a},{b},{'pq'[b == 2]}" for g, a, b in cells)
            if "-c" in start
            else None
        )
        as_json = pick.random() < 0.5
        outcome = catoni(words + ["--format", "json"] * as_json, table)
        assert_sane(outcome, [*words, table or ""])
        assert "nan" not in outcome.out.lower().replace("'nan'", "").split(), words
        if as_json and outcome.code < 2 and name != "watch":
            for record in json.loads(outcome.out, parse_constant=pytest.fail):
                answers = [
                    record.get(field, 0)
                    for field in ("n", "deviation", "estimate", "coefficient")
                ]
                assert None not in answers or record["note"], (words, record)
