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
from catoni_cli.errors import InputError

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
            "Each model's losses lie in an interval of length B. With --rademacher, "
            "one such interval must hold those of every model.",
        ),
    ] = None
    entropy: Annotated[
        TwoNumbers | None,
        KNOWLEDGE.flag(
            "--entropy C:P",
            parsers.pair_parser("3:1"),
            "exp((C/u)^P) balls of radius u, in the sup norm, cover the losses. "
            "With --loss-range, P must be below 2.",
        ),
    ] = None
    rademacher: Annotated[
        float | None,
        KNOWLEDGE.flag(
            "--rademacher R",
            parsers.positive_number_parser(zero=True),
            "The expected Rademacher complexity of the losses at this n is at most R, "
            "with no absolute value and no factor of 2.",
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
            "The slack chi in the condition of --curvature. It is 0 by default.",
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
VcFlag = Annotated[
    Grid | None,
    KNOWLEDGE.flag(
        "--vc D",
        grids.grid_parser(parsers.whole_number_parser(), whole=True),
        "The models are binary classifiers of VC dimension at most D; also a list.",
    ),
]


@command(
    LEARNING,
    "How far from the best model the fitted one can be.",
    [
        "catoni erm-rate --dim 10 --lipschitz 1 --loss-range 1 -n 1e3..1e7",
        "catoni erm-rate --vc 10,100 -n 1e3..1e7",
        "catoni erm-rate --classes 1000 --loss-range 1 -x 0.05",
        "catoni erm-rate --entropy 3:1 --loss-range 1 -n 1e4..1e8",
        "catoni erm-rate --entropy 3:1 --variance 1 -n 1e6",
    ],
)
def erm_rate(
    *,
    sizes: SizeOptions,
    level: LevelOptions,
    method: Annotated[str | None, method_flag("erm-rate")] = None,
    dim: DimFlag = None,
    vc: VcFlag = None,
    losses: LossOptions,
    classes: ClassesFlag = None,
    spread: VarianceOptions,
    at_most: AtMostFlag = None,
    output: OutputOptions,
) -> None:
    """Bound the excess risk: how much more true risk the fitted model has than the best one.

    Give two of the sample size (-n), the failure probability (--eps) and the excess risk
    (-x) to get the third. The default method is the tightest that the flags allow. The
    propositions are those of O. Catoni's lecture notes, Concentration et inegalites de
    marge (2013), and the slides are E. Joly's (2014).

    Methods slow and slow-tuned need --dim, --lipschitz and --loss-range (Proposition
    2.4). Method fast needs --dim, --lipschitz, --smoothness and --curvature (Proposition
    2.5). Method margin takes --margin in place of --curvature (Exercise 1).

    Method chaining needs only --dim and --lipschitz, and method entropy needs --entropy
    and --loss-range. Both use Dudley's integral, from the slide "Un apercu du chaining".

    Method finite needs --classes and --loss-range. It is Hoeffding's inequality with the
    union bound.

    Method heavy is for heavy-tailed losses, and for the model that minimises Catoni's
    estimate. It needs a variance, and either --classes, --entropy, or --dim and
    --lipschitz. Given two of those, it reports the smaller bound. It is the theorem on
    the slide "Resultat principal", with explicit constants but at a slower rate. Method
    kmeans is the slides' k-means example, and needs --clusters, --dim and a variance.

    Method vc needs --vc, and is for the 0-1 loss. Method rademacher needs --rademacher,
    --loss-range and a single -n. Both are the classical bounds from symmetrisation and
    McDiarmid's inequality, and are in neither source. They also give the gap, which
    bounds every model's true risk less its empirical risk.
    """
    from catoni_cli.analysis.textbook.excess_risk import excess_rates
    from catoni_cli.analysis.textbook.solving import SweepPoint, solve_grid
    from catoni_cli.cli.outputs.delivery import Delivery
    from catoni_cli.report.builders.textbook import excess_risk_report

    delivery = Delivery(output)
    rademacher_n = None
    if losses.rademacher is not None:
        if not sizes.n or sizes.n.points > 1:
            raise InputError(
                "a Rademacher complexity depends on the sample size; "
                "give --rademacher a single -n"
            )
        (rademacher_n,) = grids.sweep_values(sizes.n)
    sweep = grids.combine_sweeps(
        grids.sweep_over("dim", dim),
        grids.sweep_over("vc", vc),
        grids.sweep_over("classes", classes),
        spread.sweep(),
    )
    settings = [
        SweepPoint(
            excess_rates(
                method,
                dim=dimension,
                vc=vc_dimension,
                classes=class_count,
                variance=variance,
                **vars(losses),
                n=rademacher_n,
            ),
            label,
        )
        for (dimension, vc_dimension, class_count, variance), label in sweep
    ]
    solution = solve_grid(
        settings, build_parameters(sizes, level, GateOptions(at_most=at_most))
    )
    # Without --method, keep only the tightest rate for each setting.
    kept = solution.tightest_of_each_method() if method else solution.tightest_first(1)
    delivery.send(excess_risk_report(kept))
