"""Refuse a folder of Parquet files that is not simply the sum of its files.

A versioned table keeps the files of deleted and replaced rows, and a log says which files
are current. Reading them all would count rows that are not in the table.
"""

from collections.abc import Iterable
from pathlib import Path

from catoni_cli.errors import InputError

# What each format keeps in the root folder of a table.
_LOG_PATTERNS = {
    "a Delta Lake table": "_delta_log",
    "a Hudi table": ".hoodie",
    "an Iceberg table": "metadata/*.metadata.json*",
    "the output of a Spark stream": "_spark_metadata",
}


def require_plain_folder(folder: Path, files: Iterable[str]) -> None:
    """Refuse if any of the folder's files lies in a versioned table, at any depth."""
    folders = {folder, *(Path(file).parent for file in files)}
    resolved = {path.resolve() for path in folders}
    possible_roots = resolved.union(*(path.parents for path in resolved))
    for root in sorted(possible_roots):
        for description, pattern in _LOG_PATTERNS.items():
            if any(root.glob(pattern)):
                raise InputError(
                    f"{root} is {description}, so some of its files may be out of date; "
                    "export the table to one file first"
                )
    # PyArrow silently skips a subfolder such as _log/, whether it holds rows or the log of
    # a format that is not listed above.
    for skipped in folder.glob("**/_*/"):
        if skipped.is_dir():
            raise InputError(
                f"{skipped} may say that some parts are out of date; "
                "export the table to one file first"
            )
