"""Flags that say what is asked."""

from typing import TYPE_CHECKING, Annotated, Any

from catoni_cli.cli import grids, parsers
from catoni_cli.cli.grids import Grid
from catoni_cli.cli.options.flag import (
    COMPARISON,
    GATES,
    QUESTION,
    at_most_one,
    group,
    refuse,
)
from catoni_cli.cli.parsers import Threshold
from catoni_cli.errors import InputError
from catoni_cli.model.choices import FailOn, Side
from catoni_cli.model.limits import DEFAULT_EPS
from catoni_cli.model.percentage import Percentage

if TYPE_CHECKING:
    from catoni_cli.analysis.question import Question
    from catoni_cli.model.assumptions import Assumptions
    from catoni_cli.model.gate import Gate
    from catoni_cli.model.quantity import Quantity

_LEVELS = grids.grid(parsers.failure_probability)


@group
class LevelOptions:
    eps: Annotated[
        Grid | None,
        QUESTION.flag(
            "-e --eps P",
            _LEVELS,
            "The chance of being wrong: 0.05 by default. Also 1%, 2^-40, 0.05/20 or a list.",
        ),
    ] = None
    confidence: Annotated[
        Grid | None,
        QUESTION.flag(
            "--confidence P", grids.grid(parsers.confidence), "1 - eps, such as 99%."
        ),
    ] = None
    delta: Annotated[
        Grid | None, QUESTION.flag("--delta P", _LEVELS, "Another name for --eps.")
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
    QUESTION.flag(
        "-n --n N",
        grids.grid(parsers.whole(), whole=True),
        "Sample size: 1e6, a list 100,1e3, or a log range 1e2..1e6 (:9 for nine points).",
    ),
]
Deviations = Annotated[
    Grid | None,
    QUESTION.flag(
        "-x --deviation X",
        grids.grid(parsers.size(percent=True)),
        "How far the estimate may be from the truth; also a list or a range.",
    ),
]
Tail = Annotated[
    Side | None,
    QUESTION.choice(
        "--tail",
        Side,
        "With parameters: a sample mean that is too high, too low, or either (the default).",
    ),
]
SideOption = Annotated[
    Side | None,
    QUESTION.choice(
        "--side", Side, "With a sample: which end to bound; both by default."
    ),
]
Sum = Annotated[
    bool, QUESTION.switch("--sum", "The deviation is the sum's, not the mean's.")
]
Observed = Annotated[
    Threshold | None,
    QUESTION.flag(
        "--observed M",
        parsers.threshold,
        "With -n: the interval around this sample mean.",
    ),
]
Joint = Annotated[
    bool, QUESTION.switch("--joint", "Share eps, so that all the rows hold at once.")
]
Quantiles = Annotated[
    parsers.Numbers | None,
    QUESTION.flag(
        "-q --quantile Q", parsers.quantiles, "0.99, 99% or p99; also a list."
    ),
]


def method_flag(command: str, which: str = "the methods above") -> Any:
    def names() -> list[str]:
        from catoni_cli.analysis.textbook.names import method_names

        return [*method_names(command), "all"]

    return QUESTION.flag(
        "--method NAME", str.lower, f"One of {which}, a list of them, or all.", names
    )


@group
class SizeOptions:
    """With eps, two of the three give the third."""

    n: Sizes = None
    deviation: Deviations = None


AtMost = Annotated[
    Threshold | None,
    GATES.flag(
        "--at-most V", parsers.threshold, "Exit 0 only if it is shown to be at most V."
    ),
]


@group
class GateOptions:
    at_least: Annotated[
        Threshold | None,
        GATES.flag(
            "--at-least V",
            parsers.threshold,
            "Exit 0 only if it is shown to be at least V.",
        ),
    ] = None
    at_most: AtMost = None
    fail_on: Annotated[
        FailOn | None,
        GATES.choice(
            "--fail-on",
            FailOn,
            "With refuted, exit 1 only if the gate is shown to be false.",
        ),
    ] = None

    def __bool__(self) -> bool:
        return self.at_least is not None or self.at_most is not None

    @property
    def gate(self) -> "Gate":
        from catoni_cli.model.gate import Gate

        if not self:
            refuse("needs a gate: --at-least or --at-most", self)
        least, most = (
            one.value if one else None for one in (self.at_least, self.at_most)
        )
        # As floats, 30 is above 60%, so such a pair cannot be checked against each other.
        is_mixed = isinstance(least, Percentage) != isinstance(most, Percentage)
        if least and most and is_mixed and max(abs(least), abs(most)) > 1:
            raise InputError("write both --at-least and --at-most with %, or neither")
        return Gate(least, most, self.fail_on or "undecided")


@group
class ClaimOptions:
    """How sure the claims about a sample are, and what they must show."""

    level: LevelOptions
    gates: GateOptions
    side: SideOption = None
    joint: Joint = False

    def question(
        self, quantities: "tuple[Quantity, ...]", known: "Assumptions"
    ) -> "Question":
        from catoni_cli.analysis.question import Question

        return Question(
            quantities=quantities,
            known=known,
            eps=self.level.values,
            side=self.side,
            gate=self.gates.gate,
            joint=self.joint,
        )


Versus = Annotated[
    str | None,
    COMPARISON.flag(
        "--versus LABEL",
        parsers.name,
        "The baseline: a FILE as typed, or a label in a --by column. Bounds group - baseline.",
    ),
]
Ratio = Annotated[bool, COMPARISON.switch("--ratio", "Bound group / baseline instead.")]
Pair = Annotated[
    list[str] | None,
    COMPARISON.flag(
        "--pair COL", parsers.name, "Match the groups' rows on this column. Repeatable."
    ),
]
