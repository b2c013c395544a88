"""Flags that state assumptions."""

import math
from typing import TYPE_CHECKING, Annotated

from catoni_cli.cli import grids, parsers
from catoni_cli.cli.grids import Grid
from catoni_cli.cli.options.flag import KNOWLEDGE, at_most_one, group
from catoni_cli.cli.parsers import NamedLaw, TwoNumbers
from catoni_cli.errors import InputError

if TYPE_CHECKING:
    from catoni_cli.model.assumptions import Assumptions
    from catoni_cli.model.law import Law

Range = Annotated[
    TwoNumbers | None,
    KNOWLEDGE.flag(
        "--range A:B",
        parsers.value_range,
        "Every possible value is in [A, B]; 0:inf is half-open. Never take it from the data.",
    ),
]
Binary = Annotated[bool, KNOWLEDGE.switch("--binary", "Every value is 0 or 1.")]
Bound = Annotated[
    float | None,
    KNOWLEDGE.flag(
        "--bound B",
        parsers.size(zero=True),
        "No value is further than B from the mean (with one --tail, on that side).",
    ),
]
Moment = Annotated[
    TwoNumbers | None,
    KNOWLEDGE.flag(
        "--moment P:V", parsers.pair("1.5:10"), "E|X - EX|^P <= V, for 1 < P <= 2."
    ),
]
Kurtosis = Annotated[
    float | None,
    KNOWLEDGE.flag(
        "--kurtosis K", parsers.size(), "E(X - EX)^4 <= K sigma^4; a normal law has 3."
    ),
]
Population = Annotated[
    int | None,
    KNOWLEDGE.flag(
        "--population N",
        parsers.whole(),
        "The values are drawn without replacement from N.",
    ),
]
Classes = Annotated[
    Grid | None,
    KNOWLEDGE.flag(
        "--classes K",
        grids.grid(parsers.count, whole=True),
        "The number of hypotheses, fixed before the data; also a list.",
    ),
]
Dist = Annotated[
    list[NamedLaw] | None,
    KNOWLEDGE.flag(
        "--dist LAW",
        parsers.law,
        "The law is known: poisson:3 or poisson:rate=3. Repeat it for equal shares of several.",
    ),
]


@group
class VarianceOptions:
    sigma: Annotated[
        Grid | None,
        KNOWLEDGE.flag(
            "--sigma S",
            grids.grid(parsers.size(zero=True)),
            "The standard deviation is at most S.",
        ),
    ] = None
    variance: Annotated[
        Grid | None,
        KNOWLEDGE.flag(
            "--variance V",
            grids.grid(parsers.size(zero=True, power=2)),
            "The variance is at most V.",
        ),
    ] = None

    def sweep(self) -> grids.Sweep:
        """Each variance, and the field that names it if there are several."""
        at_most_one(self)
        if self.sigma:
            return [
                ((sigma or 0) ** 2, swept)
                for sigma, swept in grids.swept("sigma", self.sigma)
            ]
        return grids.swept("variance", self.variance)

    @property
    def single(self) -> float | None:
        if any(grid and grid.points > 1 for grid in (self.sigma, self.variance)):
            raise InputError("with a sample, the variance is one number and not a list")
        return self.sweep()[0][0]


@group
class KnowledgeOptions:
    """Everything that can be known of a sample's values."""

    spread: VarianceOptions
    binary: Binary = False
    range: Range = None
    moment: Moment = None
    kurtosis: Kurtosis = None

    def assumptions(self, population: int | None = None) -> "Assumptions":
        return assumptions(
            self.range,
            self.binary,
            self.spread.single,
            moment=self.moment,
            kurtosis=self.kurtosis,
            population=population,
        )


def assumptions(
    ends: TwoNumbers | None,
    binary: bool = False,
    variance: float | None = None,
    *,
    bound: float | None = None,
    moment: TwoNumbers | None = None,
    kurtosis: float | None = None,
    population: int | None = None,
    law: "Law | None" = None,
) -> "Assumptions":
    from catoni_cli.model.assumptions import Assumptions

    low, high = ends or (-math.inf, math.inf)
    return Assumptions(
        low=low,
        high=high,
        binary=binary,
        variance=variance,
        bound=bound,
        moment=moment,
        kurtosis=kurtosis,
        population=population,
        law=law,
    )


def law_of(named: list[NamedLaw] | None) -> "Law | None":
    if not named:
        return None
    from catoni_cli.bounds.laws import Mixture
    from catoni_cli.bounds.named_laws import named_law

    try:
        laws = [named_law(one.name, *one.in_order, **one.by_name) for one in named]
    except InputError as error:
        raise InputError(f"--dist: {error.message}") from None
    return laws[0] if len(laws) == 1 else Mixture(laws)
