"""`catoni fit kmeans`: k-means clustering that is robust to outliers.

It reads the points from a table's columns, and minimises Catoni's estimate of the mean
loss in place of the average loss.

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

EXAMPLE = "(seq 20; seq 101 120; echo 9999) | catoni fit kmeans -k 2"

KMeansLossChoice = Literal["squared", "distance"]
ClustersFlag = Annotated[
    int | None,
    QUESTION.flag("-k --k K", parsers.whole_number_parser(), "The number of clusters."),
]
SeedFlag = Annotated[
    int | None,
    QUESTION.flag(
        "--seed S",
        parsers.whole_number_parser(0),
        "For the random starts; 0 by default.",
    ),
]
StandardizeFlag = Annotated[
    bool,
    QUESTION.switch(
        "--standardize",
        "Divide each column by its standard deviation, extremes clipped.",
    ),
]
LabelsFlag = Annotated[
    str | None, OUTPUT.flag("--labels OUT", parsers.path, "Write each row's cluster.")
]


@command(LEARNING, "Robust k-means clustering, which resists outliers.", [EXAMPLE])
def kmeans(
    *,
    file: FileArgument = None,
    k: ClustersFlag = None,
    table: TableOptions,
    loss: Annotated[
        KMeansLossChoice | None,
        QUESTION.choice("--loss", KMeansLossChoice, "squared by default."),
    ] = None,
    standardize: StandardizeFlag = False,
    seed: SeedFlag = None,
    level: LevelOptions,
    spread: VarianceOptions,
    missing: SkipOrErrorFlag = None,
    labels: LabelsFlag = None,
    output: OutputOptions,
) -> None:
    """k-means that minimises Catoni's estimate of the loss.

    An estimate, with no guarantee. A variance, if given, is that of the loss.
    """
    from catoni_cli.analysis.rows.missing import ColumnMatrix
    from catoni_cli.cli.inputs.table_loader import TableLoader
    from catoni_cli.cli.outputs.delivery import Delivery
    from catoni_cli.cli.outputs.messages import progress
    from catoni_cli.learn.kmeans import kmeans as fit_kmeans
    from catoni_cli.report.builders.fits import clustering_report

    (path,) = modes.require_input_paths("fit kmeans", [file] if file else None)
    if k is None:
        raise InputError("fit kmeans needs -k, the number of clusters")
    delivery = Delivery(output, [path], labels)
    eps = level.single
    variance = spread.single
    loss = loss or "squared"
    loader = TableLoader(options=table, missing=missing)
    with loader.table(path, several=True) as input_table:
        columns = loader.value_columns(input_table, several=True)
        matrix = ColumnMatrix.from_cells(*loader.read_numbers(input_table, columns))
    if len(set(matrix.names)) < len(matrix.names):
        raise InputError(
            "two of the columns have the same name; rename one, or choose with -c"
        )
    with progress("fitting: step {:.0f}") as show_progress:
        fit = fit_kmeans(
            matrix.complete_cells().T,  # shape (complete rows, columns)
            k,
            loss=loss,
            seed=seed or 0,
            standardize=standardize,
            variance=variance,
            eps=eps,
            progress=show_progress,
        )
    delivery.send(clustering_report(fit, matrix, loss, eps), loader.notices)
