"""Plans for two rates, for the smallest effect and from a pilot: whole-process times."""

from tests.bench.harness import row, seconds

GOAL = 2  # seconds
LINES = [
    "--expect 0.9 --versus 0.1 --at-least 0",
    "--expect 0.6 --versus 0.4 --at-least 0 --power 0.5",
    "--expect 0.003 --versus 0.0003 --at-least 0 --power 0.95",
    "--expect 3e-5 --versus 1e-5 --at-least 0 --power 0.95",
    "--expect 0.502 --versus 0.5 --at-least 0 --power 0.9",
    "--expect 0.12 --versus 0.1 --at-least 0 --split 90:10",
    "--expect 0.5 --versus 0.001 --ratio --at-least 200 --power 0.5",
    "--expect 0.3 --versus 0.3 --at-least -0.2 --at-most 0.2",
    "--versus 18% -n 45000 --at-least 0",
    "--versus 50% -n 1e6 --at-least 0",
    "--successes 30/10000 --versus 3/10000 --at-least 0",
]


def main(folder):
    times = seconds(*(f"catoni plan {line}" for line in LINES), repeats=3)
    for line, taken in zip(LINES, times, strict=True):
        verdict = "met" if taken < GOAL else "MISSED"
        row(f"`plan {line}`", f"{taken:.3g} s", "", "", f"under {GOAL} s: {verdict}")
