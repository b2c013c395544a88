"""catoni fit kmeans"""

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

EXAMPLE = "(seq 20; seq 101 120; echo 9999) | catoni fit kmeans -k 2"

Loss = Literal["squared", "distance"]
Clusters = Annotated[
    int | None, QUESTION.flag("-k --k K", parsers.whole(), "The number of clusters.")
]
Seed = Annotated[
    int | None,
    QUESTION.flag("--seed S", parsers.whole(0), "For the random starts; 0 by default."),
]
Standardize = Annotated[
    bool,
    QUESTION.switch(
        "--standardize",
        "Divide each column by its standard deviation, extremes clipped.",
    ),
]
Labels = Annotated[
    str | None, OUTPUT.flag("--labels OUT", parsers.path, "Write each row's cluster.")
]


@command(LEARNING, "Clusters that outliers cannot capture.", [EXAMPLE])
def kmeans(
    *,
    file: File = None,
    k: Clusters = None,
    table: TableOptions,
    loss: Annotated[
        Loss | None, QUESTION.choice("--loss", Loss, "squared by default.")
    ] = None,
    standardize: Standardize = False,
    seed: Seed = None,
    level: LevelOptions,
    spread: VarianceOptions,
    missing: SkipOrError = None,
    labels: Labels = None,
    output: OutputOptions,
) -> None:
    """k-means that minimises Catoni's estimate of the loss.

    An estimate, with no guarantee. A variance, if given, is that of the loss.
    """
    from catoni_cli.analysis.rows.missing import Matrix
    from catoni_cli.cli.delivery import Delivery
    from catoni_cli.cli.loading import Loader
    from catoni_cli.cli.messages import progress
    from catoni_cli.learn.kmeans import kmeans as fitted
    from catoni_cli.report.fits import clustering_report

    (path,) = modes.tables_required("fit kmeans", [file] if file else None)
    if k is None:
        raise InputError("fit kmeans needs -k, the number of clusters")
    delivery = Delivery(output, [path], labels)
    eps = level.single
    variance = spread.single
    loader, loss = Loader(options=table, missing=missing), loss or "squared"
    with loader.table(path, several=True) as opened:
        matrix = Matrix.of(
            *loader.numbers(opened, loader.columns(opened, several=True))
        )
    if len(set(matrix.names)) < len(matrix.names):
        raise InputError(
            "two of the columns have the same name; rename one, or choose with -c"
        )
    with progress("fitting: step {:.0f}") as shown:
        fit = fitted(
            matrix.kept().T,
            k,
            loss=loss,
            seed=seed or 0,
            standardize=standardize,
            variance=variance,
            eps=eps,
            progress=shown,
        )
    delivery.send(clustering_report(fit, matrix, loss, eps), loader.notices)
