"""Benchmarks, each beside its peer in the same run: make bench, or make bench ONLY="startup fits"."""

import os
import platform
import sys
import tempfile
from importlib import import_module
from pathlib import Path

PARTS = (
    "startup",
    "library",
    "reading",
    "shaping",
    "totals",
    "order",
    "contrasts",
    "designs",
    "plans",
    "streams",
    "widths",
    "fits",
    "ranks",
    "strata",
    "classifiers",
)

print(
    f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores"
)
for part in sys.argv[1:] or PARTS:
    print(
        f"\n{part}\n\n| Measure | Ours | Peer | Ratio | Goal |\n|---|--:|--:|--:|---|",
        flush=True,
    )
    with tempfile.TemporaryDirectory() as folder:
        import_module(f"tests.bench.{part}").main(Path(folder))
