"""The output of `go test -bench`, with its configuration and status lines."""

import pytest

from tests.conftest import shell

MEDIANS = "quantile -c 3 --by 1 --format json"
GATE = f"{MEDIANS} --at-most 3000"
CONFIGURATION = (
    "goos: linux\ngoarch: amd64\npkg: example.com/m\n"
    "cpu: Intel(R) Xeon(R) CPU @ 2.20GHz\nmem: 16 GB\nnote: hw acceleration disabled\n"
)
PASSED = "PASS\nok  \texample.com/m\t1.234s\n"
MEMORY = "\t      16 B/op\t       1 allocs/op"


def results(metrics="", copies=1):
    return "".join(
        f"Benchmark{name}-8   \t  500100\t      {time} ns/op{metrics}\n" * 10 * copies
        for name, time in (("Parse", 105.5), ("Render", 2100))
    )


def medians(outcome):
    return [(record["n"], record["estimate"]) for record in outcome.records]


@pytest.mark.parametrize("command", [MEDIANS, GATE])
@pytest.mark.parametrize("metrics", ["", MEMORY])
@pytest.mark.parametrize("tab", ["\t", "  "])
@pytest.mark.parametrize(("copies", "runs"), [(1, 1), (1, 2), (300, 2)])
def test_a_run_that_passed(catoni, command, metrics, tab, copies, runs):
    output = (CONFIGURATION + results(metrics, copies) + PASSED) * runs
    outcome = catoni(command, output.replace("\t", tab))
    n = 10 * copies * runs
    assert (outcome.code, medians(outcome)) == (0, [(n, 105.5), (n, 2100)])
    assert "skipped 6 lines above" in outcome.err
    assert "acceleration" not in outcome.out


def test_a_stream(catoni):
    output = CONFIGURATION + results() + PASSED
    outcome = catoni("watch -c 3 --range 0:3000 --every 1e6 --get n", output)
    assert int(outcome.out) == 20


@pytest.mark.parametrize("copies", [1, 300])
@pytest.mark.parametrize("place", range(5))
@pytest.mark.parametrize(
    "failure",
    [
        "FAIL\n",
        "FAIL\texample.com/m\t0.012s\n",
        "--- FAIL: BenchmarkScan\n    m_test.go:9: no such file\n",
        "BenchmarkScan-8   \t--- FAIL: BenchmarkScan-8\n",
    ],
)
def test_a_failure_is_never_skipped(catoni, failure, place, copies):
    parts = [CONFIGURATION, results(copies=copies), results(copies=copies), PASSED]
    parts.insert(place, failure)
    assert catoni(GATE, "".join(parts)).refused("FAIL", "go test failed")


def test_the_remedy_for_a_failure_works():
    output = CONFIGURATION + results() + "--- FAIL: BenchmarkScan\nFAIL\n"
    outcome = shell(f"grep ns/op | catoni {MEDIANS}", output.encode())
    assert medians(outcome) == [(10, 105.5), (10, 2100)]


def test_two_packages_are_not_pooled(catoni):
    output = CONFIGURATION + results() + PASSED
    assert catoni(MEDIANS, output + output.replace("com/m", "com/n")).refused("pkg:")


def test_measurements_with_a_key_are_still_rows(catoni):
    record = catoni("mean -c 2 --format json", "took: 1 ms\ntook: 3 ms\n").record
    assert (record["n"], record["mean"]) == (2, 2)


def test_a_go_benchmark_that_panics_above_the_results_is_a_failure(catoni):
    crash = "goos: linux\nBenchmarkA-8 \tpanic: boom\n\ngoroutine 7 [running]:\n"
    run = "goos: linux\nBenchmarkA-8 \t100\t2100 ns/op\nPASS\n"
    assert catoni("mean -c 3", crash + run * 3).refused("line 2", "go test failed")


@pytest.mark.parametrize("line", ["BenchmarkB", "warming up"])
def test_another_line_among_the_results_is_pointed_to_grep(catoni, line):
    result = "BenchmarkA-8 \t100\t2100 ns/op\n"
    text = f"goos: linux\n{result}{result}{line}\n{result}PASS\n"
    assert catoni("mean -c 3", text).refused("line 4", "grep ns/op")
    covered = text.replace(line, "coverage: 80.0% of statements")
    assert catoni("mean -c 3 --get n", covered).out == "3\n"
