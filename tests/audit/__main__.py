"""make audit: how often each interval misses the truth, as a multiple of eps. Above 1 is a failure."""

import sys
from importlib import import_module

PARTS = (
    "means",
    "designs",
    "quantiles",
    "ratios",
    "strata",
    "populations",
    "classifiers",
    "plans",
    "textbook",
)

failures = [
    name
    for part in sys.argv[1:] or PARTS
    for name in import_module(f"tests.audit.{part}").main()
]
print(f"\nFAILED: {', '.join(failures)}" if failures else "\nEvery guarantee held.")
sys.exit(bool(failures))
