"""The power that a plan for two rates prints, beside the real gate's at the planned size."""

import sys

from catoni_cli import Gate, plan
from tests.support.real_power import by_bisection

GOAL = 0.02
ABOVE = Gate(at_least=0)
# The rates, the gate, the powers, and any other arguments.
SETTINGS = [
    (0.9, 0.1, ABOVE, (0.5, 0.8, 0.95), {}),
    (0.7, 0.2, ABOVE, (0.5, 0.8, 0.95), {}),
    (0.6, 0.4, ABOVE, (0.5, 0.8, 0.95), {}),
    (0.55, 0.45, ABOVE, (0.5, 0.95), {}),
    (0.05, 0.005, ABOVE, (0.5, 0.8, 0.95), {}),
    (0.003, 0.0003, ABOVE, (0.5, 0.8, 0.95), {}),
    (3e-5, 1e-5, ABOVE, (0.5, 0.95), {}),
    (0.01, 0, ABOVE, (0.5, 0.95), {}),
    (0.999, 0.99, ABOVE, (0.5, 0.95), {}),
    (0.9, 0.9, Gate(at_least=-0.05), (0.5, 0.95), {}),
    (0.02, 0.01, ABOVE, (0.8,), {"eps": 1e-6}),
    (0.3, 0.1, ABOVE, (0.5, 0.95), {"split": (1, 20)}),
    (0.12, 0.1, ABOVE, (0.8,), {"split": (90, 10)}),
    (0.001, 0.004, Gate(at_most=0.7), (0.5, 0.95), {"ratio": True}),
    (0.5, 0.001, Gate(at_least=200), (0.5, 0.95), {"ratio": True}),
    (0.10105, 0.1, ABOVE, (0.8,), {}),
]


def main():
    print(
        "\n| Two rates | Gate | n | Printed power | Real power |\n|---|---|--:|--:|--:|"
    )
    failures = []
    for *rates, gate, powers, options in SETTINGS:
        name = f"{rates[0]:g} against {rates[1]:g}"
        name += "".join(f", {key} {value}" for key, value in options.items())
        for found in plan(
            expect=rates[0], versus=rates[1], gate=gate, power=powers, **options
        ):
            sizes, ratio = (found.n, found.baseline_n), "ratio" in options
            real = by_bisection(sizes, rates, gate, eps=found.eps, ratio=ratio)
            print(f"| {name} | {gate} | {found.n} | {found.power:.3f} | {real:.3f} |")
            if abs(found.power - real) > GOAL or real < found.target - GOAL:
                failures.append(f"the plan for {name}")
    return failures


if __name__ == "__main__":
    sys.exit(", ".join(main()) or None)
