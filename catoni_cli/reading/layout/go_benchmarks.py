"""Recognise the lines that `go test -bench` prints around its results.

Configuration and result lines are defined in "Go Benchmark Data Format",
design/14313-benchmark-format.md in the golang/proposal repository.
"""

import re

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted

# "cpu: Intel(R) Xeon(R)". The key has no spaces and no capitals.
_CONFIGURATION = re.compile(rb"(?m)^[a-z][^\sA-Z]*:(?=\s).*\n")
# "BenchmarkPack-8  500100  2100 ns/op": a name, the iterations, a value and its unit.
_RESULT = re.compile(rb"(?m)^Benchmark\S*[ \t]+\d+[ \t]+\d\S* +[^\s\d]")
# "PASS", "ok  example.com/m  1.2s", "?  example.com/m/cmd  [no test files]" or
# "coverage: 80.0% of statements"
_SUCCESS = re.compile(
    r"PASS\s*$|ok\s+\S+\s+[\d(]|\?\s+\S+\s+\[no test files\]|coverage: [\d.]+% of"
)
# "--- FAIL" and "panic: " may follow the name of the benchmark on the same line.
_FAILURE = re.compile(r"^FAIL\b|--- FAIL\b|(^|\s)panic: ")


def is_go_output(text: bytes) -> bool:
    """Whether the start of an input is the output of `go test -bench`."""
    return text.startswith(b"goos: ") or _RESULT.search(text) is not None


def configuration_end(text: bytes) -> int:
    """Return the offset just past the last configuration line above the first result."""
    result = _RESULT.search(text)
    lines = _CONFIGURATION.finditer(text, 0, result.start() if result else len(text))
    return max((line.end() for line in lines), default=0)


def reports_success(line: str) -> bool:
    """Whether the line is the status of a package in which nothing failed."""
    return _SUCCESS.match(line) is not None


def refuse_failure(line_number: int, line: str) -> None:
    """Stop at a failure, since the results leave out the benchmark that failed."""
    if _FAILURE.search(line):
        raise InputError(
            f"line {line_number}: {quoted(' '.join(line.split()))} says that go test "
            "failed, so results may be missing; fix the failure and run it again, "
            "or keep only the results with grep ns/op"
        )


def other_line_error(line_number: int, line: str) -> InputError | None:
    """Return the error for a line that is no result, such as a log message, or else None."""
    if _RESULT.match(line.encode()):
        return None
    return InputError(
        f"line {line_number}: {quoted(' '.join(line.split()))} is not a benchmark's result; "
        "if no benchmark failed, keep only the results with grep ns/op"
    )
