"""Work out the columns of a folder of Parquet files that is read as one table.

They are the columns stored in the files, which must agree, and a column for each KEY of the
subfolders named KEY=VALUE (Hive partitioning).
"""

import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from catoni_cli.errors import InputError


def partition_keys(folder: str, files: list[str]) -> list[str]:
    """Return each KEY of the subfolders named KEY=VALUE, outermost first."""
    subfolders = (Path(os.path.relpath(file, folder)).parent for file in files)
    names = (name for subfolder in subfolders for name in subfolder.parts)
    keys = (unquote(name.partition("=")[0]) for name in names if "=" in name)
    return list(dict.fromkeys(keys))


def common_schema(schemas_by_file: dict[str, Any]) -> Any:
    """Return a schema that holds every file's values unchanged, or refuse if there is none."""
    if not schemas_by_file:
        return pa.schema([])
    schemas = list(schemas_by_file.values())
    unified = pa.unify_schemas(schemas, promote_options="permissive")
    for file, schema in schemas_by_file.items():
        if _would_be_misread(schema, schemas[0], unified):
            raise InputError(
                f"the columns of {file} differ from those of another part; "
                "give the files one by one"
            )
    return unified


def _would_be_misread(schema: Any, first_schema: Any, unified: Any) -> bool:
    """Whether PyArrow would silently change a file's data to make it fit the other files."""
    # It would fill an absent column with nulls.
    if set(schema.names) != set(first_schema.names):
        return True
    for field in schema:
        # It would widen a float32 0.3 to 0.30000001.
        if field.type == pa.float32() != unified.field(field.name).type:
            return True
        # It would read one file's monthly periods as another's daily ones.
        first_field = first_schema.field(field.name)
        if _extension_parameters(field) != _extension_parameters(first_field):
            return True
    return False


def _extension_parameters(field: Any) -> bytes | None:
    """Return the parameters of a field's extension type, if PyArrow does not know that type."""
    return (field.metadata or {}).get(b"ARROW:extension:metadata") or None
