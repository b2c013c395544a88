"""Confidence sequences in the library."""

import numpy as np
import pytest

import catoni_cli as c
from tests.support.records import table
from tests.support.streams import AB, experiment, records

UNIT = c.Assumptions(low=0, high=1)


def test_the_library_gives_the_commands_numbers(catoni):
    arms, won = experiment({"A": 0.3, "B": 0.5, "C": 0.4}, 1000)
    printed = records(catoni(f"{AB} --joint --every 1e6", table(arm=arms, won=won)))
    watcher = c.Watcher(c.Assumptions(binary=True), joint=True, versus="A")
    for part in np.split(np.arange(1000), [1, 2, 400]):
        found = watcher.extend(c.Observations(won[part], by=arms[part]))
    assert [(one.group, one.lower, one.upper, one.assumes) for one in found] == [
        (one["group"], one["lower"], one["upper"], one["assumes"]) for one in printed
    ]


def test_the_librarys_gate_stops_and_checks_the_rest():
    watcher = c.Watcher(UNIT, gate=c.Gate(at_most=0.05))
    (found,) = watcher.extend([0] * 500)
    assert (found.verdict, found.n < 100, watcher.stopped) == ("shown", True, True)
    with pytest.raises(c.InputError, match="order"):
        c.Watcher(UNIT, gate=c.Gate(at_most=0.05)).extend([0] * 500 + [1] * 500)


def test_a_sequence_says_when_it_has_drifted():
    sequence = c.confidence_sequence(UNIT)
    sequence.extend([0] * 300)
    assert not sequence.drifted
    sequence.extend([1] * 300)
    assert (sequence.drifted, np.isnan(sequence.lower), sequence.n) == (True, True, 600)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: c.confidence_sequence(UNIT, side="two-sided"),
        lambda: c.confidence_sequence(c.Assumptions(low=0)),
        lambda: c.confidence_sequence(UNIT).extend([0.5, 2]),
        lambda: c.Watcher(UNIT, side="two-sided"),
        lambda: c.Watcher(UNIT).extend(c.Observations([1], count=[5])),
    ],
)
def test_the_library_refuses_misuse(misuse):
    with pytest.raises(c.InputError):
        misuse()


@pytest.mark.parametrize(
    ("values", "flags"),
    [
        ([1] * 6 + [0] * 994, "--binary --at-least 0.5"),
        (range(100, 0, -1), "--range 0:100 --at-least 60"),
        (range(1, 101), "--range 0:100 --at-least 40"),
    ],
)
def test_a_short_sorted_run_decides_no_gate(catoni, values, flags):
    outcome = catoni(
        f"watch {flags} --every 5000", "".join(f"{one}\n" for one in values)
    )
    assert outcome.code == 2 and "arrival order" in outcome.err
