"""Flags that say what is asked: how sure, of what size, on which side, and against what.

eps is the probability that a bound is wrong, often called alpha. A gate is a pass/fail
test, such as --at-least, that sets the exit code.

Each `Annotated` alias declares one flag, and each `@group` class a set of flags, for a
command to take as a parameter. The model and the analysis are imported inside functions,
so that help does not load NumPy.
"""

from typing import TYPE_CHECKING, Annotated, Any

from catoni_cli.cli.options.flag import (
    COMPARISON,
    GATES,
    QUESTION,
    allow_at_most_one,
    group,
    refuse,
)
from catoni_cli.cli.parsing import grids, parsers
from catoni_cli.cli.parsing.grids import Grid
from catoni_cli.cli.parsing.parsers import ComparisonValue
from catoni_cli.errors import InputError
from catoni_cli.model.choices import FailOn, Side
from catoni_cli.model.percentage import Percentage
from catoni_cli.model.supported_ranges import DEFAULT_EPS

if TYPE_CHECKING:
    from catoni_cli.analysis.question import ColumnAssumptions, Question
    from catoni_cli.model.assumptions import Assumptions
    from catoni_cli.model.gate import Gate
    from catoni_cli.model.quantity import Quantity

_parse_eps_grid = grids.grid_parser(parsers.failure_probability)


@group
class LevelOptions:
    """Three ways to give eps. The parser of --confidence has already converted it to eps."""

    eps: Annotated[
        Grid | None,
        QUESTION.flag(
            "-e --eps P",
            _parse_eps_grid,
            "The chance of being wrong (alpha): 0.05 by default. Also 1%, 2^-40, 0.05/20 or a list.",
        ),
    ] = None
    confidence: Annotated[
        Grid | None,
        QUESTION.flag(
            "--confidence P",
            grids.grid_parser(parsers.confidence),
            "1 - eps, such as 99%.",
        ),
    ] = None
    delta: Annotated[
        Grid | None,
        QUESTION.flag("--delta P", _parse_eps_grid, "Another name for --eps."),
    ] = None

    @property
    def grid(self) -> Grid | None:
        """The values of eps from whichever flag gave them, or None if none did."""
        if self.eps and self.delta:
            raise InputError(
                "--eps and --delta both mean the failure probability here; "
                "the half-width that many texts call epsilon is --deviation"
            )
        allow_at_most_one(self)
        return self.eps or self.delta or self.confidence

    @property
    def values(self) -> tuple[float, ...]:
        """The values of eps, or the default."""
        return tuple(self.grid.values().tolist()) if self.grid else (DEFAULT_EPS,)

    @property
    def single(self) -> float:
        """The value of eps, where a list of them is not allowed."""
        if self.grid and self.grid.points > 1:
            raise InputError("--eps takes a single value here, not a list")
        return self.values[0]


SizesFlag = Annotated[
    Grid | None,
    QUESTION.flag(
        "-n --n N",
        grids.grid_parser(parsers.whole_number_parser(), whole=True),
        "Sample size: 1e6, a list 100,1e3, or a log range 1e2..1e6 (:9 for nine points).",
    ),
]
DeviationsFlag = Annotated[
    Grid | None,
    QUESTION.flag(
        "-x --deviation X",
        grids.grid_parser(parsers.positive_number_parser(percent=True)),
        "How far the estimate may be from the truth; also a list or a range.",
    ),
]
TailFlag = Annotated[
    Side | None,
    QUESTION.choice(
        "--tail",
        Side,
        "With parameters: a sample mean that is too high, too low, or either (the default).",
    ),
]
SideFlag = Annotated[
    Side | None,
    QUESTION.choice(
        "--side",
        Side,
        "With a sample: which confidence limit to give; both by default.",
    ),
]
SumFlag = Annotated[
    bool, QUESTION.switch("--sum", "The deviation is the sum's, not the mean's.")
]
ObservedFlag = Annotated[
    ComparisonValue | None,
    QUESTION.flag(
        "--observed M",
        parsers.comparison_value,
        "With -n: the interval around this sample mean.",
    ),
]
JointFlag = Annotated[
    bool,
    QUESTION.switch(
        "--joint", "Make all the rows hold at once, by a Bonferroni correction."
    ),
]
QuantilesFlag = Annotated[
    parsers.NumberList | None,
    QUESTION.flag(
        "-q --quantile Q", parsers.quantiles, "0.99, 99% or p99; also a list."
    ),
]


def method_flag(command: str, methods_phrase: str = "the methods above") -> Any:
    """Declare --method for a command, with the names of that command's methods as completions."""

    def names() -> list[str]:
        from catoni_cli.analysis.textbook.names import method_names

        return [*method_names(command), "all"]

    return QUESTION.flag(
        "--method NAME",
        str.lower,
        f"One of {methods_phrase}, a list of them, or all.",
        names,
    )


@group
class SizeOptions:
    """The sample size and the deviation. Any two of these and eps give the third."""

    n: SizesFlag = None
    deviation: DeviationsFlag = None


AtMostFlag = Annotated[
    ComparisonValue | None,
    GATES.flag(
        "--at-most V",
        parsers.comparison_value,
        "Exit 0 only if it is shown to be at most V.",
    ),
]


@group
class GateOptions:
    """The flags of a pass/fail test. The group is truthy if it has a limit to test."""

    at_least: Annotated[
        ComparisonValue | None,
        GATES.flag(
            "--at-least V",
            parsers.comparison_value,
            "Exit 0 only if it is shown to be at least V.",
        ),
    ] = None
    at_most: AtMostFlag = None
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
        """The test that these flags ask for, which is empty if they give no limit."""
        from catoni_cli.model.gate import Gate

        if not self:
            refuse("needs a gate: --at-least or --at-most", self)
        at_least, at_most = (
            limit.value if limit else None for limit in (self.at_least, self.at_most)
        )
        # As floats, 30 is above 60%, so such a pair cannot be checked against each other.
        is_mixed = isinstance(at_least, Percentage) != isinstance(at_most, Percentage)
        if at_least and at_most and is_mixed and max(abs(at_least), abs(at_most)) > 1:
            raise InputError("write both --at-least and --at-most with %, or neither")
        return Gate(at_least, at_most, self.fail_on or "undecided")


@group
class ClaimOptions:
    """How sure the claims about a sample must be, on which side, and what they must show."""

    level: LevelOptions
    gates: GateOptions
    side: SideFlag = None
    joint: JointFlag = False

    def question(
        self,
        quantities: "tuple[Quantity, ...]",
        assumptions: "Assumptions",
        column_assumptions: "ColumnAssumptions" = (),
    ) -> "Question":
        """Return the question that asks for these quantities under these assumptions."""
        from catoni_cli.analysis.question import Question

        return Question(
            quantities=quantities,
            assumptions=assumptions,
            column_assumptions=column_assumptions,
            eps=self.level.values,
            side=self.side,
            gate=self.gates.gate,
            joint=self.joint,
        )


VersusFlag = Annotated[
    str | None,
    COMPARISON.flag(
        "--versus LABEL",
        parsers.decoded_name,
        "The baseline: a label in a --by column, or else a FILE. Bounds group - baseline.",
    ),
]
RatioFlag = Annotated[
    bool, COMPARISON.switch("--ratio", "Bound group / baseline instead.")
]
PairFlag = Annotated[
    list[str] | None,
    COMPARISON.flag(
        "--pair COL",
        parsers.decoded_name,
        "Pair the groups' rows by this column, such as an item's id. Repeatable.",
    ),
]
