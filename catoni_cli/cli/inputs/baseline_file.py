"""Decide which files a command reads, when --versus may name a file that is not among them.

`catoni mean new.csv --versus old.csv` reads both files. But in `--by arm --versus control`,
the baseline is the label `control` even if a file has that name too. Whether a label matches
is known only from the rows, so in that case the FILEs are searched before they are read.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from typing import TypeAlias

import numpy as np

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.chunks.open_rows import TableInput, open_rows
from catoni_cli.analysis.rows.roles import ColumnRole
from catoni_cli.analysis.rows.steps import RowSteps
from catoni_cli.cli.parsing import parsers
from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.reading.table import Table
from catoni_cli.reading.text.decoding import open_bytes
from catoni_cli.reading.values.matching import MatchingRule

# Opens the table at a path, with the command's flags for reading.
TableOpener: TypeAlias = Callable[[str], AbstractContextManager[Table]]
# A device and an inode, which are the same for every path and link to one file.
_FileIdentity: TypeAlias = tuple[int, int]


@contextmanager
def table_inputs(
    paths: list[str],
    open_table: TableOpener,
    steps: RowSteps,
    question: Question,
    *,
    is_stream: bool = False,
) -> Iterator[list[TableInput]]:
    """Give the tables to read: the FILEs, and then the file of --versus if that is another.

    A stream is compared only by its labels, so it gets no baseline file.
    """
    names = [parsers.decoded_name(path) for path in paths]
    identities = [_file_identity(path) for path in paths]
    _refuse_repeated_file(names, identities)

    def inputs_from(sources: list[str]) -> list[TableInput]:
        return [
            TableInput(name, partial(open_table, source))
            for name, source in zip(names, sources, strict=True)
        ]

    versus, has_labels = question.versus, steps.has(ColumnRole.BY)
    if versus is None or versus in names or is_stream:
        yield inputs_from(paths)
    elif (identity := _file_identity(versus)) is None:
        if len(paths) == 1 and not has_labels:
            raise InputError(
                f"--versus needs groups, and no file is called {quoted(versus)}; "
                "check the path, or if it is a label, name its column with --by"
            )
        yield inputs_from(paths)
    elif identity in identities:
        # In `./old.csv new.csv --versus old.csv`, the baseline is the first FILE.
        names[identities.index(identity)] = versus
        yield inputs_from(paths)
    else:
        baseline = TableInput(versus, partial(open_table, versus))
        if not has_labels:
            yield [*inputs_from(paths), baseline]
            return
        with ExitStack() as cleanup:
            inputs = inputs_from([_rereadable(path, cleanup) for path in paths])
            is_label = _has_label(inputs, steps, question, versus)
            yield inputs if is_label else [*inputs, baseline]


def _file_identity(path: str) -> _FileIdentity | None:
    """Return what identifies a file, or standard input for "-"; None if there is no such file."""
    try:
        status = os.stat(0 if path == "-" else path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def _refuse_repeated_file(
    names: list[str], identities: list[_FileIdentity | None]
) -> None:
    """Refuse one file under two paths, which would pass for two independent samples."""
    first_names: dict[_FileIdentity, str] = {}
    for name, identity in zip(names, identities, strict=True):
        if identity is not None and first_names.setdefault(identity, name) != name:
            raise InputError(
                f"{quoted(first_names[identity])} and {quoted(name)} are the same file; "
                "each FILE is a group of its own, so give it once"
            )


def _rereadable(path: str, cleanup: ExitStack) -> str:
    """Return a path that can be read twice: this one, or that of a copy if it is a pipe."""
    if path != "-" and (os.path.isfile(path) or os.path.isdir(path)):
        return path
    from tempfile import TemporaryDirectory  # here, to save start-up time

    copy_path = os.path.join(cleanup.enter_context(TemporaryDirectory()), "input")
    with open_bytes(path) as pipe, open(copy_path, "wb") as copy:
        shutil.copyfileobj(pipe, copy)
    return copy_path


def _has_label(
    inputs: list[TableInput], steps: RowSteps, question: Question, wanted: str
) -> bool:
    """Whether a label in some --by column matches `wanted`. Reading stops at the first."""
    matching = MatchingRule(literal=steps.literal)
    # Several inputs put their own names first among the labels.
    first = int(len(inputs) > 1)
    by_columns = range(first, first + len(steps.named(ColumnRole.BY)))
    with open_rows(inputs, steps, question) as source:
        for chunk in source.chunks:
            for column in by_columns:
                codes = np.unique(chunk.label_codes[column])
                labels = source.label_decoders[column](codes)
                if any(matching.cells_match(label, wanted) for label in labels):
                    return True
    return False
