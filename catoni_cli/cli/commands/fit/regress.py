"""catoni fit regress"""

from typing import Annotated, Literal

from catoni_cli.cli import modes, parsers
from catoni_cli.cli.app import LEARNING
from catoni_cli.cli.options.flag import OUTPUT, QUESTION
from catoni_cli.cli.options.knowledge import VarianceOptions
from catoni_cli.cli.options.output import OutputOptions
from catoni_cli.cli.options.question import LevelOptions
from catoni_cli.cli.options.tables import File, SkipOrError, TableOptions
from catoni_cli.cli.quick import command
from catoni_cli.errors import InputError
from catoni_cli.model.wording import listed

EXAMPLE = "seq 50 | awk '{print $1, 2*$1 + $1%3}' | catoni fit regress --target 2 -c 1"

Loss = Literal["squared", "absolute"]
Target = Annotated[
    str | None, QUESTION.flag("--target COL", parsers.name, "The column to predict.")
]
Predictions = Annotated[
    str | None,
    OUTPUT.flag(
        "--predictions OUT",
        parsers.path,
        "Write each row's prediction, residual and weight.",
    ),
]


@command(LEARNING, "A line that outliers cannot drag.", [EXAMPLE])
def regress(
    *,
    file: File = None,
    target: Target = None,
    table: TableOptions,
    loss: Annotated[
        Loss | None, QUESTION.choice("--loss", Loss, "squared by default.")
    ] = None,
    level: LevelOptions,
    spread: VarianceOptions,
    missing: SkipOrError = None,
    predictions: Predictions = None,
    output: OutputOptions,
) -> None:
    """Linear regression that minimises Catoni's estimate of the loss, beside least squares.

    An estimate, with no guarantee. A variance, if given, is that of the loss.
    """
    from catoni_cli.analysis.rows.missing import Matrix
    from catoni_cli.cli.delivery import Delivery
    from catoni_cli.cli.loading import Loader
    from catoni_cli.cli.messages import progress
    from catoni_cli.learn.regress import regress as fitted
    from catoni_cli.report.fits import regression_report

    (path,) = modes.tables_required("fit regress", [file] if file else None)
    delivery = Delivery(output, [path], predictions)
    eps = level.single
    variance = spread.single
    loader = Loader(options=table, missing=missing)
    with loader.table(path, [target], several=True) as opened:
        if target is None:
            raise InputError(
                f"fit regress needs --target, the column to predict; choose from {listed(opened.names)}"
            )
        place = opened.find(target)
        predictors = loader.columns(opened, [place], several=True)
        if place in predictors:
            raise InputError(
                f"the target {opened.names[place]!r} cannot also be a predictor; drop it from -c"
            )
        matrix = Matrix.of(*loader.numbers(opened, [*predictors, place]))
    cells, names, loss = matrix.kept(), matrix.names[:-1], loss or "squared"
    with progress("fitting: step {:.0f}") as shown:
        fit = fitted(
            cells[:-1].T,
            cells[-1],
            loss=loss,
            variance=variance,
            eps=eps,
            names=names,
            progress=shown,
        )
    delivery.send(regression_report(fit, matrix, loss, eps), loader.notices)
