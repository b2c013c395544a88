"""`catoni fit regress`: linear regression that is robust to outliers.

It predicts the --target column from the others, and minimises Catoni's estimate of the
mean loss in place of the average loss.

The command's parameters are its flags, and its docstring is its help text. It imports the
analysis only when it runs, so that help starts quickly.
"""

from typing import Annotated, Literal

from catoni_cli.cli.framework.command_group import LEARNING
from catoni_cli.cli.framework.quick import command
from catoni_cli.cli.inputs import modes
from catoni_cli.cli.options.assumptions import VarianceOptions
from catoni_cli.cli.options.flag import OUTPUT, QUESTION
from catoni_cli.cli.options.output import OutputOptions
from catoni_cli.cli.options.question import LevelOptions
from catoni_cli.cli.options.tables import FileArgument, SkipOrErrorFlag, TableOptions
from catoni_cli.cli.parsing import parsers
from catoni_cli.errors import InputError
from catoni_cli.model.wording import quote_list

EXAMPLE = "seq 50 | awk '{print $1, 2*$1 + $1%3}' | catoni fit regress --target 2 -c 1"

RegressionLossChoice = Literal["squared", "absolute"]
TargetFlag = Annotated[
    str | None,
    QUESTION.flag("--target COL", parsers.decoded_name, "The column to predict."),
]
PredictionsFlag = Annotated[
    str | None,
    OUTPUT.flag(
        "--predictions OUT",
        parsers.path,
        "Write each row's prediction, residual and weight.",
    ),
]


@command(LEARNING, "Robust linear regression, which resists outliers.", [EXAMPLE])
def regress(
    *,
    file: FileArgument = None,
    target: TargetFlag = None,
    table: TableOptions,
    loss: Annotated[
        RegressionLossChoice | None,
        QUESTION.choice("--loss", RegressionLossChoice, "squared by default."),
    ] = None,
    level: LevelOptions,
    spread: VarianceOptions,
    missing: SkipOrErrorFlag = None,
    predictions: PredictionsFlag = None,
    output: OutputOptions,
) -> None:
    """Linear regression that minimises Catoni's estimate of the loss, beside least squares.

    An estimate, with no guarantee. A variance, if given, is that of the loss.
    """
    from catoni_cli.analysis.rows.missing import ColumnMatrix
    from catoni_cli.cli.inputs.table_loader import TableLoader
    from catoni_cli.cli.outputs.delivery import Delivery
    from catoni_cli.cli.outputs.messages import progress
    from catoni_cli.learn.regress import regress as fit_regression
    from catoni_cli.report.builders.fits import regression_report

    (path,) = modes.require_input_paths("fit regress", [file] if file else None)
    delivery = Delivery(output, [path], predictions)
    eps = level.single
    variance = spread.single
    loader = TableLoader(options=table, missing=missing)
    with loader.table(path, [target], several=True) as input_table:
        if target is None:
            raise InputError(
                f"fit regress needs --target, the column to predict; choose from {quote_list(input_table.names)}"
            )
        target_index = input_table.find_column(target)
        predictors = loader.value_columns(input_table, [target_index], several=True)
        if target_index in predictors:
            raise InputError(
                f"the target {input_table.names[target_index]!r} cannot also be a predictor; drop it from -c"
            )
        matrix = ColumnMatrix.from_cells(
            *loader.read_numbers(input_table, [*predictors, target_index])
        )
    cells = (
        matrix.complete_cells()
    )  # shape (predictors + 1, complete rows); the target is last
    names = matrix.names[:-1]
    loss = loss or "squared"
    with progress("fitting: step {:.0f}") as show_progress:
        fit = fit_regression(
            cells[:-1].T,
            cells[-1],
            loss=loss,
            variance=variance,
            eps=eps,
            names=names,
            progress=show_progress,
        )
    delivery.send(regression_report(fit, matrix, loss, eps), loader.notices)
