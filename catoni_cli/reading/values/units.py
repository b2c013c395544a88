"""The unit of measurement, such as ms, that values must share to be pooled or compared."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from catoni_cli.reading.values.labels import LabelEncoder


class MeasurementUnit:
    """Remembers the unit of the first value read, so that later values can be held to it.

    Columns and files whose values must be in one unit are given the same instance.
    """

    # Such as "ms" or "%". It is "" for bare numbers, and None until a value has shown it.
    name: str | None = None
    # Under `--by unit`, each group has a unit of its own. These are the labels of that column.
    by_group: "LabelEncoder | None" = None
