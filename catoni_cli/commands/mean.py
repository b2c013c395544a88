"""catoni mean"""

import shlex

from catoni_cli.commands.flags import assumptions_of, has_sample
from catoni_cli.commands.options import VARIANCE, Options
from catoni_cli.commands.sample_report import intervals_report
from catoni_cli.errors import InputError
from catoni_cli.intervals.choice import tightest
from catoni_cli.intervals.method import IntervalMethod, Level
from catoni_cli.report.model import Report

_NEXT = (
    ("--range A:B", "values in [A, B]"),
    ("--sigma S", "sd at most S"),
    ("--kurtosis K", "kurtosis at most K"),
)


def run(options: Options) -> Report:
    if not has_sample(options):
        raise InputError(
            "mean needs a sample: a FILE, a pipe, or -n N --successes K; to plan a sample, use compare"
        )
    if options.successes is None:
        known = assumptions_of(options)
    else:
        options.refuse(
            f"{VARIANCE} moment kurtosis" + " range" * (options.range != (0, 1)),
            "does not go with --successes, whose values are 0 or 1",
        )
        known = assumptions_of(options, (0, 1))

    methods: dict[type, list[IntervalMethod]] = {}

    def choose(n: int, level: Level) -> list[IntervalMethod]:
        kind = tightest(known, n, level)
        return methods.setdefault(kind, [kind(known)])

    report = intervals_report(options, known, choose)
    if report.records["method"][0] == "approximate":
        words = ["catoni", "mean", *filter(None, [options.file])]
        for name, values in (
            ("-c", options.column or []),
            ("--minus", [options.minus]),
            ("--by", [options.by]),
        ):
            words += [
                word for value in values if value is not None for word in (name, value)
            ]
        report.footer = ["For a guarantee, state what you knew before seeing the data:"]
        report.footer += [
            f"  {shlex.join(words)} {flags:12}  # {meaning}" for flags, meaning in _NEXT
        ]
    return report
