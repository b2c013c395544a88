"""Convert a caller's data to floats without silently dropping a NumPy mask."""

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import Array, floats


def unmasked_floats(name: str, values: ArrayLike) -> Array:
    """Return `values` as floats, and refuse a masked array that hides any cell.

    `np.asarray` drops a mask, so the hidden cells would otherwise count as data. `name`
    says in the error message which argument is at fault.
    """
    # The rows of a list may be masked arrays too.
    arrays = values if isinstance(values, list | tuple) else [values]
    # The first test spares plain input the import of `numpy.ma`, for start-up time.
    if any(hasattr(array, "mask") and np.ma.is_masked(array) for array in arrays):
        raise InputError(
            f"the {name} have masked cells; fill them in, or leave those entries out"
        )
    return floats(values)
