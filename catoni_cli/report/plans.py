"""Plans in words, as a table and as a curve."""

from collections.abc import Callable

import numpy as np

from catoni_cli.model.plan import LUCK, Plan
from catoni_cli.numerics.arrays import floats, texts
from catoni_cli.report import wording
from catoni_cli.report.model import (
    Curve,
    Field,
    Heading,
    Picture,
    Records,
    Report,
    records_of,
    varies,
    varying,
)

_LABELS: tuple[Field, ...] = ("column", "group", "q", "expect", "eps")
_RANGE = (
    "n_low and n_high are the plans for the 10th and 90th percentiles of 1,000 seeded "
    "resamples of the pilot, ranked by a normal model."
)
_LONGEST_EXACT = 10  # characters of a found truth that are shown as they are
_CURVE_POINTS = 24
_MOST_CURVES = 8


def plan_records(plans: list[Plan]) -> Records:
    def optional(values: list[float]) -> object:
        return None if np.isnan(values).all() else floats(values)

    n_low = optional([plan.n_low for plan in plans])
    n_high = None if n_low is None else floats([plan.n_high for plan in plans])
    assumes = [f"{plan.assumes}; {_status(plan)} {plan.supposes}" for plan in plans]
    return records_of(
        {
            "method": texts([plan.method for plan in plans]),
            "n": floats([plan.n for plan in plans]),
            "baseline_n": optional([plan.baseline_n for plan in plans]),
            "n_low": n_low,
            "n_high": n_high,
            "eps": floats([plan.eps for plan in plans]),
            "power": floats([plan.power for plan in plans]),
            "deviation": floats([plan.deviation for plan in plans]),
            "successes": floats([plan.successes for plan in plans]),
            "expect": optional([plan.expect for plan in plans]),
            "q": optional([plan.q for plan in plans]),
            "column": texts([plan.column for plan in plans]),
            "group": texts([plan.group for plan in plans]),
            "side": plans[0].side,
            "assumes": texts(assumes),
            "note": texts([plan.note for plan in plans]),
        }
    )


def _status(plan: Plan) -> str:
    return f"this plan is {'exact' if plan.exact else 'an estimate'}, and supposes"


def plan_report(
    plans: list[Plan],
    at_sizes: Callable[[tuple[float, ...]], list[Plan]],
    *,
    sized: bool,
) -> Report:
    """`at_sizes` gives the same plans at other sizes. `sized` says that the user gave them."""
    first, records = plans[0], plan_records(plans)
    shown = records.copy()
    found = first.smallest
    shown["power"] = floats(
        [plan.power if sized and not found else plan.target for plan in plans]
    )
    labels = [
        name for name in varying(records, _LABELS) if not found or name != "expect"
    ]
    power, deviation = Heading("power", "down"), Heading("deviation", "up")
    goal = power if first.gate else deviation
    given, result = (
        (Heading("n"), goal) if sized else (Heading(goal.field), Heading("n"))
    )
    # What goes with n has no place in a grid of cells.
    beside: list[Field] = (
        ["n_low", "n_high"] if "n_low" in records else ["expect"] if found else []
    )
    if any(plan.baseline_n > 0 and plan.baseline_n != plan.n for plan in plans):
        beside.insert(0, "baseline_n")
    across = (
        labels[-1] if labels and varies(shown[given.field]) and not beside else None
    )
    if across:
        headings = [*map(Heading, labels[:-1]), given, result]
    else:
        numbers = [power, deviation, Heading("successes")]
        headings = [*map(Heading, labels), Heading("n"), *map(Heading, beside)]
        if found and any(len(repr(plan.expect)) > _LONGEST_EXACT for plan in plans):
            headings[-1] = Heading("expect", "nearest")
        headings += [one for one in numbers if not np.isnan(records[one.field]).all()]
    supposes = first.supposes
    if "expect" in records and varies(records["expect"]):
        normal, _, own = supposes.rpartition("of true mean")
        supposes = f"{normal}of the true mean" if normal else "the true rate"
        supposes += " under expect" + "".join(own.partition(" and, in")[1:])
    status = f"{_status(first).capitalize()} {supposes}. It is no guarantee."
    answer = (
        str(first) if len(plans) == 1 else _several(plans, result if across else None)
    )
    methods, sides = [plan.method for plan in plans], wording.sidedness(first.side)
    return Report(
        records=records,
        shown=shown if across else None,
        answer=[answer, status],
        headings=headings,
        across=across,
        terms=[
            *wording.assumption_lines((plan.method, plan.assumes) for plan in plans),
            wording.method_line(methods, sides),
        ],
        explain=lambda: [_how(first), *([] if np.isnan(first.n_low) else [_RANGE])],
        picture=lambda: _picture(plans, at_sizes, sized),
    )


def _several(plans: list[Plan], cells: Heading | None) -> str:
    first = plans[0]
    alike = all(plan.about == first.about for plan in plans)
    subject = first.about if alike else "each row's true value"
    opening = wording.with_confidence(floats([plan.eps for plan in plans]))
    if first.gate:
        claim = f"n {first.unit} can show that {subject} is {first.gate}; power is the chance that they do"
    elif np.isnan(first.deviation):
        claim = f"n {first.unit} give the interval for {subject} its ends"
    else:
        claim = f"n {first.unit} pin {subject} down to within the deviation"
    if first.smallest:
        claim += ", and expect is the truth nearest the gate that has that power"
    if not np.isnan(first.n_low):
        claim += f". {LUCK} from n_low to n_high"
    return f"{opening}, {claim}." + (f" Each cell is {cells.field}." if cells else "")


def _how(plan: Plan) -> str:
    if not plan.gate and np.isnan(plan.deviation):
        return "An end exists once it is rarer than eps for every value to fall on one side of the quantile."
    if not plan.gate:
        return f"The half-width is that of method {plan.method} on a sample of this size with the supposed shape."
    if plan.exact or plan.method == "order-statistics":
        return (
            "The power is the chance of a count that passes, which is a sum. It does not rise "
            "steadily with n, so a planned n is the least from which on it holds."
        )
    if plan.method == "unconditional":
        return (
            "The power is the chance of a pair of counts that passes, summed along their edge. "
            "It does not rise steadily with n, so a slightly larger n may have a little less."
        )
    return (
        f"Method {plan.method} gives the margin on a sample of this size with the supposed shape. "
        "The estimate is taken to be normal, and where that is doubtful, a seeded simulation of "
        "the real gate corrects it."
    )


def _picture(
    plans: list[Plan], at_sizes: Callable[[tuple[float, ...]], list[Plan]], sized: bool
) -> Picture:
    sizes = sorted({float(plan.n) for plan in plans})
    low, high = sizes[0], sizes[-1]
    if not sized or low == high:
        low, high = low / 10, high * 3
    grid = np.unique(
        np.round(np.geomspace(max(low, 1), min(high, 1e15), _CURVE_POINTS))
    )
    records = plan_records(at_sizes(tuple(grid.tolist())))
    grid = np.unique(records["n"])
    labels = varying(records, _LABELS)
    height: Field = "power" if plans[0].gate else "deviation"
    curves = []
    for start in range(0, records["n"].size, grid.size)[:_MOST_CURVES]:
        label = " ".join(f"{name}={records[name][start]}" for name in labels) or height
        curves.append(Curve(label, grid, records[height][start : start + grid.size]))
    if height == "deviation":
        return Picture(curves, "n", height, log_axes="xy")
    targets = sorted({plan.target for plan in plans if not np.isnan(plan.target)})
    marks = [(f"power {one:g}", one) for one in targets]
    return Picture(curves, "n", height, log_axes="x", y_marks=marks)
