"""One-liners, whole process."""

import numpy as np

from tests.bench.harness import PANDAS_AND_BRENTQ, at_most, faster, seconds, write_table

ONE_LINERS = {
    "hoeffding -n 1e2..1e6": 5,
    "mean --successes 950/1000": 5,
    "bennett --variance 0.01 --bound 1 -x 0.005": 5,
    "pacbayes --risk 0.03 --kl 5000 -n 60000 --method all": 5,
    "chernoff --dist poisson:rate=3 -n 50 -x 1": 1,
    "erm-rate --dim 10 --lipschitz 1 --loss-range 1": 1,
    "compare -n 1000 --range 0:1": 1,
    "compare --range 0:1": 1,
    "compare examples/scores.csv -c new --range 0:1": 1,
    "watch examples/latency.csv --range 0:1000": 1,
    "fit select examples/losses.csv --range 0:1": 1,
    "fit regress examples/houses.csv --target price": 1,
    "fit kmeans examples/points.csv -k 3": 1,
    "--help": 1,
}


def main(folder):
    *times, peer = seconds(
        *(f"catoni {line}" for line in ONE_LINERS),
        'python -c "import scipy.stats"',
        repeats=7,
    )
    for (line, goal), ours in zip(ONE_LINERS.items(), times, strict=True):
        faster(f"`{line}`; `import scipy.stats`", ours, peer, goal)
    path = write_table(
        folder / "small.csv", x=np.random.default_rng(11).lognormal(0, 1, 1000).round(4)
    )
    commands = ["catoni-mean", "mean"]
    *times, peer = seconds(
        *(f"catoni {name} {path} --sigma 10" for name in commands),
        f"{PANDAS_AND_BRENTQ} {path}",
    )
    for name, ours in zip(commands, times, strict=True):
        faster(f"`{name}`, 1,000 rows; pandas and SciPy", ours, peer, 2.5)
    ours, floor = seconds(
        f"catoni mean {path} --range 0:1000",
        'python -c "import numpy, typer"',
        repeats=15,
    )
    at_most("`mean`, 1,000 rows; `import numpy, typer`", ours, floor, 1.25, " s")
