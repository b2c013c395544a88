"""Headers of several rows or behind a #, and units in a cell of their own."""

import pytest

from tests.support.tables import short

READ = "mean --format json"
SURVEY = 'Done,Q1,Q2\nHow far,"Did it\nhelp?",Rate it from 1 to 5\n{p},{q1},{q2}\n'
ANSWERS = "100,Yes,4\n100,Yes,5\n80,No,3\n100,Yes,4\n"


@pytest.mark.parametrize("copies", [1, 3000])
@pytest.mark.parametrize(
    ("flags", "mean"), [("Q1 --equals Yes", 0.75), ("Q2 --range 0:5", 4)]
)
def test_a_survey(catoni, flags, mean, copies):
    table = (SURVEY + ANSWERS * copies) * 2
    outcome = catoni(f"{READ} -c {flags}", table)
    assert (outcome.record["n"], outcome.record["mean"]) == (8 * copies, mean)
    assert "lines 2 to 4" in outcome.err
    stream = catoni(f"watch --every 1e6 --get n -c {flags}", table)
    assert int(stream.out) == 8 * copies


def test_a_strict_reading_gives_the_flags(catoni):
    strict, table = f"{READ} --missing error --equals Yes", SURVEY + ANSWERS
    assert catoni(f"{strict} -c Q1", table).refused("--skip 4 --no-header", "2 for")
    assert catoni(f"{strict} --skip 4 --no-header -c 2", table).record["mean"] == 0.75


@pytest.mark.parametrize(
    ("table", "flags", "n", "mean"),
    [
        ("s,ms\nodd,slow\nok,5\nok,6\nok,7\n", "-c s --equals odd", 4, 0.25),
        ("s,ms\nodd,slow\nok,5\nok,6\nodd,7\n", "-c s --equals ok", 4, 0.5),
        ("s,ms\nodd,timeout\nok,5\nok,6\nok,7\n", "-c s --equals ok", 4, 0.75),
        ("s,ms\nFAIL,slow\nPASS,5\nPASS,6\nPASS,7\n", "-c s --equals PASS", 4, 0.75),
        ("# of runs,x\n1,1\n2,3\n", "-c x", 2, 2),
        ("# of runs,x\n1,1\n2,3\n", "-c '# of runs'", 2, 1.5),
        ("A report\n\n# n,x\n1,1\n2,3\n# n,x\n3,5\n", "-c x", 3, 3),
        ("#id,s\n1,ok\n2,bad\n#id,s\n3,ok\n4,ok\n", "-c s --equals ok", 4, 0.75),
        ("# x,y\ny,x\n1,5\n2,7\n", "-c x", 2, 6),
        ("# x in ms\nx\n1\n3\n", "-c x", 2, 2),
    ],
    ids=short,
)
def test_header_or_data(catoni, table, flags, n, mean):
    record = catoni(f"{READ} {flags}", table).record
    assert (record["n"], record["mean"]) == (n, mean)


def test_a_fourth_row_of_words_is_no_header(catoni):
    assert catoni(f"{READ} -c x", "x\na\nb\nc\nd\n1\n2\n").refused("line 5")


@pytest.mark.parametrize("size", [3, 9000])
@pytest.mark.parametrize(
    ("first", "second", "unit"),
    [
        ("req 900 ms", "req 1.5 s", "ms"),
        ("BenchmarkA\t 900 ns/op\t 8 B/op", "BenchmarkA\t 1.5 ms/op\t 8 B/op", "ns/op"),
    ],
)
def test_a_unit_in_its_own_cell(catoni, first, second, unit, size):
    table = f"{first}\n" * size + f"{second}\n" * size
    assert catoni(f"{READ} -c 2", table).refused(f"line {size + 1}", unit)
    if "\t" not in first:
        assert catoni(f"{READ} -c 2 --where 3={unit}", table).record["mean"] == 900
        assert len(catoni(f"{READ} -c 2 --by 3", table).records) == 2


def test_a_label_after_the_value_is_no_unit(catoni):
    assert catoni(READ, "1 A\n3 B\n5 B\n").record["mean"] == 3
