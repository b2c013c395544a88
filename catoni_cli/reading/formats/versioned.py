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
    homes = {folder, *(Path(file).parent for file in files)}
    real_homes = {home.resolve() for home in homes}
    for root in sorted(real_homes.union(*(home.parents for home in real_homes))):
        for kind, pattern in _LOG_PATTERNS.items():
            if any(root.glob(pattern)):
                raise InputError(
                    f"{root} is {kind}, so some of its files may be out of date; "
                    "export the table to one file first"
                )
    # PyArrow silently skips these, whether they hold rows or another format's log.
    for skipped in folder.glob("**/_*/"):
        if skipped.is_dir():
            raise InputError(
                f"{skipped} may say that some parts are out of date; "
                "export the table to one file first"
            )
