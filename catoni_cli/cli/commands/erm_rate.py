"""`catoni erm-rate`: bounds on the excess risk of empirical risk minimisation (ERM).

The excess risk is how much more true risk the fitted model has than the best one of its
class. The command takes only parameters, which describe the loss and the class, and no
data.

The command's parameters are its flags, and its docstring is its help text. It imports the
analysis only when it runs, so that help starts quickly.
"""

from typing import Annotated

from catoni_cli.cli.framework.command_group import LEARNING
from catoni_cli.cli.framework.quick import command
from catoni_cli.cli.inputs.textbook import build_parameters
from catoni_cli.cli.options.assumptions import ClassesFlag, VarianceOptions
from catoni_cli.cli.options.flag import KNOWLEDGE, group
from catoni_cli.cli.options.output import OutputOptions
from catoni_cli.cli.options.question import (
    AtMostFlag,
    GateOptions,
    LevelOptions,
    SizeOptions,
    method_flag,
)
from catoni_cli.cli.parsing import grids, parsers
from catoni_cli.cli.parsing.grids import Grid
from catoni_cli.cli.parsing.parsers import TwoNumbers

_parse_positive = parsers.positive_number_parser()


@group
class LossOptions:
    """What is known of the loss and the model. Each field is a keyword argument of the rates."""

    lipschitz: Annotated[
        float | None,
        KNOWLEDGE.flag(
            "--lipschitz G",
            _parse_positive,
            "The loss is G-Lipschitz in the parameter.",
        ),
    ] = None
    ball_radius: Annotated[
        float | None,
        KNOWLEDGE.flag(
            "--radius R",
            _parse_positive,
            "The parameter is in a ball of this radius; 1 by default.",
        ),
    ] = None
    loss_range: Annotated[
        float | None,
        KNOWLEDGE.flag(
            "--loss-range B",
            _parse_positive,
            "For each parameter, losses differ by at most B.",
        ),
    ] = None
    entropy: Annotated[
        TwoNumbers | None,
        KNOWLEDGE.flag(
            "--entropy C:P",
            parsers.pair_parser("3:1"),
            "exp((C/u)^P) balls of radius u, in the sup norm, cover the losses; P < 2.",
        ),
    ] = None
    smoothness: Annotated[
        float | None,
        KNOWLEDGE.flag(
            "--smoothness H",
            _parse_positive,
            "The loss is within H/2 distance^2 of its tangent.",
        ),
    ] = None
    curvature: Annotated[
        float | None,
        KNOWLEDGE.flag(
            "--curvature H",
            _parse_positive,
            "The excess risk is at least H/2 distance^2 - chi.",
        ),
    ] = None
    chi: Annotated[
        float | None,
        KNOWLEDGE.flag(
            "--chi C",
            parsers.positive_number_parser(zero=True),
            "That slack; 0 by default.",
        ),
    ] = None
    margin: Annotated[
        TwoNumbers | None,
        KNOWLEDGE.flag(
            "--margin C:A",
            parsers.pair_parser("1:3"),
            "The excess risk is at least C distance^A, A > 2.",
        ),
    ] = None
    clusters: Annotated[
        int | None,
        KNOWLEDGE.flag(
            "--clusters K",
            parsers.whole_number_parser(),
            "The number of k-means centres.",
        ),
    ] = None


DimFlag = Annotated[
    Grid | None,
    KNOWLEDGE.flag(
        "--dim D",
        grids.grid_parser(parsers.whole_number_parser(), whole=True),
        "The dimension of the parameter (for kmeans, of the points); also a list.",
    ),
]


@command(
    LEARNING,
    "How far from the best model the fitted one can be.",
    [
        "catoni erm-rate --dim 10 --lipschitz 1 --loss-range 1 -n 1e3..1e7",
        "catoni erm-rate --dim 10,100 --lipschitz 1 -n 1e5",
        "catoni erm-rate --entropy 3:1 --loss-range 1 -n 1e4..1e8",
    ],
)
def erm_rate(
    *,
    sizes: SizeOptions,
    level: LevelOptions,
    method: Annotated[str | None, method_flag("erm-rate")] = None,
    dim: DimFlag = None,
    losses: LossOptions,
    classes: ClassesFlag = None,
    spread: VarianceOptions,
    at_most: AtMostFlag = None,
    output: OutputOptions,
) -> None:
    """How much more risk the model that fits the sample best can have than the truly best one.

    By default, the tightest rate that the flags allow. chaining needs --dim and
    --lipschitz; slow and slow-tuned add --loss-range; fast adds --smoothness and
    --curvature; margin adds --smoothness and --margin; heavy adds a variance (or takes
    --classes and a variance). kmeans needs --clusters, --dim and a variance. entropy,
    for a class of any dimension, needs --entropy and --loss-range.
    """
    from catoni_cli.analysis.textbook.excess_risk import excess_rates
    from catoni_cli.analysis.textbook.solving import SweepPoint, solve_grid
    from catoni_cli.cli.outputs.delivery import Delivery
    from catoni_cli.report.builders.parameters import parameter_report
    from catoni_cli.report.builders.textbook import EXCESS_RISK_CLAIM

    delivery = Delivery(output)
    sweep = grids.combine_sweeps(
        grids.sweep_over("dim", dim),
        grids.sweep_over("classes", classes),
        spread.sweep(),
    )
    settings = [
        SweepPoint(
            excess_rates(
                method,
                dim=dimension,
                classes=class_count,
                variance=variance,
                **vars(losses),
            ),
            label,
        )
        for (dimension, class_count, variance), label in sweep
    ]
    solution = solve_grid(
        settings, build_parameters(sizes, level, GateOptions(at_most=at_most))
    )
    # Without --method, keep only the tightest rate for each setting.
    delivery.send(
        parameter_report(
            solution if method else solution.tightest_first(1), EXCESS_RISK_CLAIM
        )
    )
