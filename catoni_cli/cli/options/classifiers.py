"""Flags for rows that hold what a model gave beside the truth."""

from typing import Annotated, Literal

from catoni_cli.cli import parsers
from catoni_cli.cli.options.flag import QUESTION, ROWS, group
from catoni_cli.cli.options.tables import (
    RowOptions,
    SampleOptions,
    TableOptions,
    TallyOptions,
)
from catoni_cli.errors import InputError

_SkipOrError = Literal["skip", "error"]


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
    by: Annotated[
        list[str] | None,
        ROWS.flag("--by COL", parsers.name, "A group for each label here. Repeatable."),
    ] = None
    missing: Annotated[
        _SkipOrError | None,
        ROWS.choice(
            "--missing", _SkipOrError, "A missing cell is an error by default."
        ),
    ] = None
    independent: Annotated[
        bool,
        ROWS.switch(
            "--independent", "The order of the rows means nothing: do not check it."
        ),
    ] = False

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
