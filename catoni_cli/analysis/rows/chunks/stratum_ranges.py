"""Give each row the range of its stratum, where --sizes lists a low and a high for each.

The row's cells are checked against that range here. Later they may be clipped to it, or a
missing one filled in from it.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from catoni_cli.analysis.rows.chunks.row_source import RowChunk, RowSource
from catoni_cli.analysis.rows.grouping.groups import GroupCoder
from catoni_cli.analysis.rows.roles import OPERAND_ROLES, ColumnRole
from catoni_cli.analysis.rows.stratum_sizes import StratumSizes, stratum_name
from catoni_cli.errors import InputError
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.wording import quoted
from catoni_cli.numerics.arrays import Array, format_parameter

_NOT_YET_MET = -1


def with_stratum_ranges(
    source: RowSource, sizes: StratumSizes, assumptions: Assumptions
) -> RowSource:
    """Return the source with `ranges` set in every chunk, inside the assumed range."""
    ranges = sizes.ranges_within(assumptions)
    return replace(source, chunks=_chunks_with_ranges(source, sizes, ranges))


def _chunks_with_ranges(
    source: RowSource, sizes: StratumSizes, ranges: Array
) -> Iterator[RowChunk]:
    """Yield the chunks with each row's range. `ranges` has shape (2, listed strata)."""
    steps = source.steps
    # The strata's labels come after the groups'.
    stratum_keys = slice(-len(steps.named(ColumnRole.STRATA)), None)
    coder = GroupCoder(source.label_decoders[stratum_keys])
    index_by_code = np.empty(0, dtype=int)  # each stratum's index in the table of sizes
    for chunk in source.chunks:
        codes = coder.codes(chunk._replace(label_codes=chunk.label_codes[stratum_keys]))
        assert codes is not None
        growth = max(codes.max() + 1 - index_by_code.size, 0)
        index_by_code = np.r_[index_by_code, np.full(growth, _NOT_YET_MET)]
        new_codes = np.unique(codes[index_by_code[codes] == _NOT_YET_MET])
        if new_codes.size:
            labels = list(zip(*coder.labels(new_codes), strict=True))
            index_by_code[new_codes] = sizes.indices_of(labels, steps.literal)
        row_strata = index_by_code[codes]
        row_ranges = ranges[:, row_strata]
        if not steps.clip:
            _require_inside(chunk, row_ranges, row_strata, sizes)
        yield chunk._replace(ranges=row_ranges)


def _require_inside(
    chunk: RowChunk, row_ranges: Array, row_strata: Array, sizes: StratumSizes
) -> None:
    """Refuse the first cell that lies outside the range of its stratum."""
    low, high = row_ranges
    for role in OPERAND_ROLES:
        for cells in chunk.cells.get(role, ()):
            outside = np.flatnonzero((cells < low) | (cells > high))
            if outside.size:
                row = outside[0]
                stratum = quoted(stratum_name(sizes.labels[row_strata[row]]))
                raise InputError(
                    f"{format_parameter(cells[row])} is outside [{format_parameter(low[row])}, "
                    f"{format_parameter(high[row])}], "
                    f"the range of stratum {stratum}; widen it, or pass --clip"
                )
