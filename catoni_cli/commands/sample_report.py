"""Sample mode: intervals, gates and their report, for every command that makes one."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from catoni_cli.bounds import Assumptions
from catoni_cli.commands import wording
from catoni_cli.commands.flags import (
    check_record_count,
    eps_values,
    point_count,
    values_of,
)
from catoni_cli.commands.gates import gate_of, side_of
from catoni_cli.commands.loading import PRESENT_ONLY
from catoni_cli.commands.options import GATES, Options
from catoni_cli.commands.series import Series, series_of
from catoni_cli.errors import InputError
from catoni_cli.intervals.method import Interval, IntervalMethod, Level
from catoni_cli.intervals.sample import Sample, Successes, Summary
from catoni_cli.report import model
from catoni_cli.report.model import Column, Picture, Records, Report, records_from_rows

# The methods to use, given only n and the level, so that the choice cannot see the data.
Chooser: TypeAlias = Callable[[int, Level], Sequence[IntervalMethod]]

CLAIMS = {
    "both": "lies between lower and upper",
    "lower": "is at least lower",
    "upper": "is at most upper",
}
WORST_FILLED = "; missing cells are filled with the least favourable end of the range"
CHOOSE_FIRST = "Choose the method before looking: the narrowest of several intervals carries no guarantee."
BUY_A_GUARANTEE = (
    "For a guarantee, state what you know beforehand: "
    "--range A:B, --sigma S, --moment P:V or --kurtosis K."
)


def _series_from_flags(options: Options) -> list[Series]:
    name = options.given("observed successes")[0]
    if not options.n:
        raise InputError(f"{name} needs -n, the size of the sample")
    check_record_count(point_count(options.n))
    samples = [
        Summary(n, options.observed)
        if options.observed is not None
        else Successes(n, options.successes or 0)
        for n in values_of(options.n, whole=True).tolist()
    ]
    return [Series(None, None, 0, sample, sample) for sample in samples]


def _intervals(
    series: list[Series], choose: Chooser, level: Level
) -> list[list[tuple[IntervalMethod, Interval]]]:
    """For each series, an interval by each of its methods. A method sees all its samples at once."""
    methods = [choose(one.low.n if one.low else 1, level) for one in series]
    wanted: dict[IntervalMethod, dict[Sample, None]] = defaultdict(dict)
    for one, own in zip(series, methods, strict=True):
        for method in own:
            wanted[method].update(
                (sample, None) for sample in (one.low, one.high) if sample
            )
    found = {
        method: dict(zip(samples, method.intervals(list(samples), level), strict=True))
        for method, samples in wanted.items()
        if samples
    }

    def interval(one: Series, method: IntervalMethod) -> Interval:
        if one.low is None or one.high is None:
            return Interval(math.nan, note="every value is missing")
        low, high = found[method][one.low], found[method][one.high]
        if low is high or low.contradicted or high.contradicted:
            return high if high.contradicted else low
        middle = (low.estimate + high.estimate) / 2
        return low._replace(
            estimate=middle,
            upper=high.upper,
            approx_upper=high.approx_upper,
            note=low.note or high.note,
        )

    return [
        [(method, interval(one, method)) for method in own]
        for one, own in zip(series, methods, strict=True)
    ]


def interval_row(
    method: str,
    n: int,
    eps: float,
    series: Series,
    mean: float,
    found: Interval,
    side: str,
) -> dict[str, Any]:
    ends = dict(zip(Interval._fields[:5], found, strict=False))
    labels = {"column": series.column, "group": series.group, "missing": series.missing}
    return {
        "method": method,
        "n": n,
        "eps": eps,
        **labels,
        "mean": mean,
        **ends,
        "side": side,
    }


def missing_words(options: Options, missing: int) -> str:
    return (
        ""
        if not missing
        else WORST_FILLED
        if options.missing == "worst"
        else PRESENT_ONLY
    )


def intervals_report(
    options: Options, known: Assumptions, methods: Sequence[IntervalMethod] | Chooser
) -> Report:
    choose: Chooser = methods if callable(methods) else lambda n, level: methods
    gate, side, levels = gate_of(options), side_of(options, known), eps_values(options)
    sides = 2 if side == "both" else 1
    guaranteed = any(method.guaranteed for method in choose(1, Level(levels[0], sides)))
    if not guaranteed:
        options.refuse(
            GATES,
            "needs a guarantee, and so an assumption: use mean with --range A:B or --sigma S",
        )
    series = (
        _series_from_flags(options)
        if options.given("observed successes")
        else series_of(options)
    )
    check_record_count(len(series) * levels.size)
    shares = len(series) if options.joint else 1
    by_level = [
        _intervals(series, choose, Level(eps / shares, sides))
        for eps in levels.tolist()
    ]

    rows, used = [], {}
    for index, one in enumerate(series):
        n = one.low.n if one.low else 0
        mean = (
            one.low.mean + (one.high.mean - one.low.mean) / 2
            if one.low and one.high
            else math.nan
        )
        for eps, results in zip(levels.tolist(), by_level, strict=True):
            for method, found in results[index]:
                if found.contradicted and len(series) * len(results[index]) == 1:
                    raise InputError(found.note)
                if method not in used:
                    used[method] = (
                        method.all_assumptions,
                        n,
                        Level(eps / shares, sides),
                    )
                row = interval_row(
                    method.method, n, eps, one, mean, found.on(side), side
                )
                row["verdict"] = gate.verdict(found.lower, found.upper)
                rows.append(
                    row
                    | {
                        "assumes": used[method][0]
                        + missing_words(options, one.missing),
                        "note": found.note or None,
                    }
                )
    records = records_from_rows(rows)

    subject = wording.true_mean_of({one.column for one in series})
    scope = (
        ""
        if len(series) == 1
        else " This holds for all rows at once."
        if options.joint
        else " This holds for each row on its own; --joint makes it hold for all at once."
    )
    claim = f"{wording.probability(levels)}, {subject} {CLAIMS[side]}.{scope}"
    if not guaranteed:
        claim = (
            f"An estimate of {subject}, with an approximate interval. This is not a guarantee: "
            f"with heavy tails it misses far more often than eps = {levels[0]:g}."
        )
    absent = missing_words(options, sum(one.missing for one in series))
    verdicts = records["verdict"].tolist()
    return Report(
        records=records,
        heading=[
            wording.title(
                (method.method for method in used), wording.sidedness(side, "end")
            ),
            claim,
            *wording.assumption_lines(
                (method.method, assumes + absent)
                for method, (assumes, _, _) in used.items()
            ),
        ],
        columns=interval_columns(records),
        thresholds=gate.thresholds,
        footer=[CHOOSE_FIRST] * (len(by_level[0][0]) > 1)
        + [BUY_A_GUARANTEE] * (not guaranteed),
        verdict=gate.sentence(verdicts, subject),
        passed=all(verdict in (None, "shown") for verdict in verdicts),
        explain=lambda: [
            *(
                line
                for method, (_, n, level) in used.items()
                for line in wording.explanation(method, method.numbers(n, level))
            ),
            wording.NOTATION,
        ],
        picture=lambda: interval_picture(records, subject),
    )


def _varying(records: Records, names: Sequence[str]) -> list[str]:
    return [
        name
        for name in names
        if name in records and len(set(records[name].tolist())) > 1
    ]


def interval_columns(records: Records) -> list[Column]:
    """Only the columns that say something."""
    labels = _varying(records, ("column", "group", "method", "eps"))
    if "group" not in labels and records["group"][0] is not None:
        labels.append("group")
    columns = [
        *map(Column, labels),
        Column("n"),
        *([Column("missing")] if records["missing"].any() else []),
        Column("mean", "nearest"),
    ]
    if not np.array_equal(records["mean"], records["estimate"], equal_nan=True):
        columns.append(Column("estimate", "nearest"))
    for prefix in ("", "approx_"):
        ends = [Column(f"{prefix}lower", "down"), Column(f"{prefix}upper", "up")]
        columns += [end for end in ends if np.isfinite(records[end.field]).any()]
    return columns + [Column("verdict")] * (
        "verdict" in records and records["verdict"][0] is not None
    )


def interval_picture(records: Records, subject: str) -> Picture:
    keys = (
        _varying(records, ("column", "group", "method", "eps"))
        or _varying(records, ["n"])
        or ["method"]
    )
    names = [
        " ".join(map(str, parts))
        for parts in zip(*(records[key] for key in keys), strict=True)
    ]
    levels = set(records["eps"].tolist())
    subject += f", at eps = {levels.pop():g}" if len(levels) == 1 else ""
    places = np.arange(1, len(names) + 1)
    series = []
    for label, prefix in ("interval", ""), ("approximate", "approx_"):
        ends = np.column_stack([records[f"{prefix}lower"], records[f"{prefix}upper"]])
        some = np.isfinite(ends).any(axis=1)
        ends = np.where(np.isnan(ends), records["estimate"][:, None], ends)
        series.append(
            model.Series(label, ends[some].ravel(), np.repeat(places[some], 2), "spans")
        )
    return Picture(
        [*series, model.Series("estimate", records["estimate"], places, "marks")],
        subject,
        "",
        rows=names,
    )
