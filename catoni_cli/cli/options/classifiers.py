"""Flags for rows that hold what a model gave beside the truth."""

from typing import Annotated

from catoni_cli.cli import parsers
from catoni_cli.cli.options.flag import QUESTION, ROWS, group
from catoni_cli.cli.options.tables import (
    By,
    Independent,
    NoFilling,
    RowOptions,
    SampleOptions,
    TableOptions,
    TallyOptions,
)
from catoni_cli.errors import InputError


@group
class LabelledOptions:
    table: TableOptions
    label: Annotated[
        str | None, QUESTION.flag("--label COL", parsers.name, "The truth.")
    ] = None
    equals: Annotated[
        str | None,
        QUESTION.flag(
            "--equals TEXT", parsers.name, "The positive class, if it is not 1."
        ),
    ] = None
    by: By = None
    missing: Annotated[
        NoFilling | None,
        ROWS.choice("--missing", NoFilling, "A missing cell is an error by default."),
    ] = None
    independent: Independent = False

    def sample(
        self, *, equals: str | None = None, matches: str | None = None
    ) -> SampleOptions:
        if self.label is None:
            raise InputError("--label is needed: the column that holds the truth")
        rows = RowOptions(
            by=self.by, equals=equals, matches=matches, missing=self.missing or "error"
        )
        return SampleOptions(
            self.table, rows, TallyOptions(independent=self.independent)
        )
