"""Flags that say what is asked."""

from typing import TYPE_CHECKING, Annotated, Any

from catoni_cli.cli import parsers
from catoni_cli.cli.options.flag import (
    COMPARISON,
    GATES,
    QUESTION,
    at_most_one,
    choice,
    flag,
    group,
    switch,
)
from catoni_cli.cli.parsers import Grid, Threshold
from catoni_cli.errors import InputError
from catoni_cli.model.choices import Side
from catoni_cli.model.limits import DEFAULT_EPS

if TYPE_CHECKING:
    from catoni_cli.model.gate import Gate

_LEVELS = parsers.grid(parsers.failure_probability)


@group
class LevelOptions:
    eps: Annotated[
        Grid | None,
        flag(
            "-e --eps",
            "P",
            _LEVELS,
            QUESTION,
            "The chance of being wrong: 0.05 by default. Also 1%, 2^-40, 0.05/20 or a list.",
        ),
    ] = None
    confidence: Annotated[
        Grid | None,
        flag(
            "--confidence",
            "P",
            parsers.grid(parsers.confidence),
            QUESTION,
            "1 - eps, such as 99%.",
        ),
    ] = None
    delta: Annotated[
        Grid | None, flag("--delta", "P", _LEVELS, QUESTION, "Another name for --eps.")
    ] = None

    @property
    def grid(self) -> Grid | None:
        if self.eps and self.delta:
            raise InputError(
                "--eps and --delta both mean the failure probability here; "
                "the half-width that many texts call epsilon is --deviation"
            )
        at_most_one(self)
        return self.eps or self.delta or self.confidence

    @property
    def values(self) -> tuple[float, ...]:
        return tuple(self.grid.values().tolist()) if self.grid else (DEFAULT_EPS,)

    @property
    def single(self) -> float:
        if self.grid and self.grid.points > 1:
            raise InputError("--eps takes a single value here, not a list")
        return self.values[0]


Sizes = Annotated[
    Grid | None,
    flag(
        "-n --n",
        "N",
        parsers.grid(parsers.whole(), whole=True),
        QUESTION,
        "Sample size: 1e6, a list 100,1e3, or a log range 1e2..1e6 (:9 for nine points).",
    ),
]
Deviations = Annotated[
    Grid | None,
    flag(
        "-x --deviation",
        "X",
        parsers.grid(parsers.size()),
        QUESTION,
        "How far the estimate may be from the truth; also a list or a range.",
    ),
]
Tail = Annotated[
    Side | None,
    choice(
        "--tail",
        Side,
        QUESTION,
        "With parameters: a sample mean that is too high, too low, or either (the default).",
    ),
]
SideOption = Annotated[
    Side | None,
    choice(
        "--side", Side, QUESTION, "With a sample: which end to bound; both by default."
    ),
]
Sum = Annotated[
    bool, switch("--sum", QUESTION, "The deviation is the sum's, not the mean's.")
]
Observed = Annotated[
    float | None,
    flag(
        "--observed",
        "M",
        parsers.number,
        QUESTION,
        "With -n: the interval around this sample mean.",
    ),
]
Joint = Annotated[
    bool, switch("--joint", QUESTION, "Share eps, so that all the rows hold at once.")
]
Quantiles = Annotated[
    parsers.Numbers | None,
    flag(
        "-q --quantile",
        "Q",
        parsers.quantiles,
        QUESTION,
        "0.99, 99% or p99; also a list.",
    ),
]


def method_flag(command: str) -> Any:
    def names() -> list[str]:
        from catoni_cli.analysis.textbook.names import method_names

        return [*method_names(command), "all"]

    return flag(
        "--method",
        "NAME",
        str.lower,
        QUESTION,
        "One of the methods above, or all.",
        names,
    )


@group
class SizeOptions:
    """With eps, two of the three give the third."""

    n: Sizes = None
    deviation: Deviations = None


AtMost = Annotated[
    Threshold | None,
    flag(
        "--at-most",
        "V",
        parsers.threshold,
        GATES,
        "Exit 0 only if it is shown to be at most V.",
    ),
]


@group
class GateOptions:
    at_least: Annotated[
        Threshold | None,
        flag(
            "--at-least",
            "V",
            parsers.threshold,
            GATES,
            "Exit 0 only if it is shown to be at least V.",
        ),
    ] = None
    at_most: AtMost = None

    def __bool__(self) -> bool:
        return self.at_least is not None or self.at_most is not None

    @property
    def gate(self) -> "Gate":
        from catoni_cli.model.gate import Gate

        return Gate(
            *(one.value if one else None for one in (self.at_least, self.at_most))
        )

    @property
    def percentages(self) -> tuple[str, ...]:
        limits = {"--at-least": self.at_least, "--at-most": self.at_most}
        return tuple(name for name, one in limits.items() if one and one.percent)


Versus = Annotated[
    str | None,
    flag(
        "--versus",
        "LABEL",
        parsers.name,
        COMPARISON,
        "The baseline: a FILE as typed, or a label in a --by column. Bounds group - baseline.",
    ),
]
Ratio = Annotated[
    bool, switch("--ratio", COMPARISON, "Bound group / baseline instead.")
]
Pair = Annotated[
    str | None,
    flag(
        "--pair",
        "COL",
        parsers.name,
        COMPARISON,
        "Match the groups' rows on this column.",
    ),
]
