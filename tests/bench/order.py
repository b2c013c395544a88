"""What the check on row order adds to a gate, whole process."""

import numpy as np

from tests.bench.harness import at_most, seconds, write_table
from tests.bench.shaping import ROWS, labels


def main(folder):
    random = np.random.default_rng(25)
    bits = write_table(folder / "bits.csv", ok=1 * (random.random(ROWS) < 0.97))
    losses = write_table(folder / "losses.csv", loss=random.beta(1, 6, ROWS).round(6))
    groups = write_table(
        folder / "groups.csv",
        model=labels("m", random.integers(0, 10, ROWS)),
        ok=1 * (random.random(ROWS) < 0.97),
    )
    gates = {
        "0/1 values": f"mean {bits} --binary --at-least 95%",
        "0/1 values in 10 groups": f"mean {groups} -c ok --by model --binary --at-least 95%",
        "bounded values": f"mean {losses} --range 0:1 --at-most 0.2",
        "a p99": f"quantile {losses} -q p99 --at-most 0.6",
    }
    for name, gate in gates.items():
        times = seconds(f"catoni {gate}", f"catoni {gate} --independent")
        measure = f"A gate on 10 million rows, {name}; `--independent`"
        at_most(measure, *times, 1.15, " s")
