"""Turn layers of points into rows of characters, for the inside of a terminal plot."""

from itertools import groupby
from typing import NamedTuple, Self

import numpy as np

from catoni_cli.numerics.arrays import Array, floats
from catoni_cli.report.plots.pens import Pen, paint

_MARGIN = 0.005  # of an axis, so that a tick at its very end is not lost to rounding
_POINTS_PER_LINE = 1000  # enough to leave no gap between Braille dots, at any width
_DOTS_ACROSS, _DOTS_DOWN = 2, 4  # in one Braille character
_TURN_COLUMNS = 2  # lines that coincide take turns of this many columns
_TAG_COLUMNS = 23  # a tagged line shows its marker once in this many columns
_TAG_OFFSET = 5  # between one line's markers and the next line's


class Layer(NamedTuple):
    """Points that are drawn with one pen. `is_line` says that they trace a curve."""

    pen: Pen
    label: str
    x: Array
    y: Array
    is_line: bool = False


class Axis(NamedTuple):
    """The range of one axis, which maps values to character cells."""

    start: float
    end: float
    log: bool = False

    @classmethod
    def around(cls, values: Array, log: bool) -> Self:
        """Return an axis that covers the values, with a small margin at each end."""
        low, high = float(values.min()), float(values.max())
        if log:
            factor = np.exp(_MARGIN * (np.log(high) - np.log(low))) if high > low else 2
            return cls(max(low / factor, np.nextafter(0, 1)), high * factor, log)
        margin = _MARGIN * (high - low) or abs(high) / 2 or 1
        return cls(low - margin, high + margin)

    def cell_indices(self, values: Array, cell_count: int) -> Array:
        """Return the index of the cell in which each value lies, out of `cell_count` cells."""
        scale = np.log if self.log else floats
        start, end = scale(floats([self.start, self.end]))
        fraction = np.nan_to_num((scale(values) - start) / (end - start))
        return np.asarray(np.floor(fraction * cell_count).clip(0, cell_count - 1), int)

    def dense_points(self) -> Array:
        """Return closely spaced points from one end of the axis to the other."""
        return interpolate(floats([self.start, self.end]), self.log)


def interpolate(values: Array, log: bool) -> Array:
    """Interpolate one coordinate of a curve's points, so that they draw as an unbroken line."""
    steps = np.linspace(0, values.size - 1, max(_POINTS_PER_LINE, values.size))
    scaled = np.log(values) if log else values
    along = np.interp(steps, np.arange(values.size), scaled)
    return floats(np.exp(along) if log else along)


def draw_layers(
    layers: list[Layer], x: Axis, y: Axis, width: int, height: int
) -> list[str]:
    """Draw the layers on a grid of characters, and return its rows, top first.

    A cell has one colour, and so shows one layer. A later layer covers an earlier one,
    except that lines which pass through the same cells take turns, so that all are seen.
    """
    # Shape (layers, height, width), with a space where a layer has no point.
    grids = np.stack([_draw_layer(layer, x, y, width, height) for layer in layers])
    tags = {
        cell: layer.pen
        for index, layer in enumerate(layers)
        if layer.pen.tagged
        for cell in _tag_cells(grids[index], index * _TAG_OFFSET % _TAG_COLUMNS)
    }

    def shown_in_cell(row: int, column: int) -> tuple[int | None, str]:
        if pen := tags.get((row, column)):
            return pen.colour, pen.marker
        present = np.flatnonzero(grids[:, row, column] != " ").tolist()
        if not present:
            return None, " "
        index = present[-1]
        if layers[index].is_line:
            lines = [other for other in present if layers[other].is_line]
            index = lines[column // _TURN_COLUMNS % len(lines)]
        return layers[index].pen.colour, grids[index, row, column]

    rows = []
    for row in range(height):
        cells = [shown_in_cell(row, column) for column in range(width)]
        runs = groupby(cells, key=lambda cell: cell[0])
        rows.append(
            "".join(
                paint("".join(character for _, character in run), colour)
                for colour, run in runs
            )
        )
    return rows


def _tag_cells(grid: Array, first_column: int) -> list[tuple[int, int]]:
    """Return the (row, column) of cells at regular steps along a line, to hold its marker."""
    is_inked = grid != " "
    columns = np.flatnonzero(is_inked.any(axis=0))
    chosen = columns[first_column % columns.size :: _TAG_COLUMNS].tolist()
    return [(int(is_inked[:, column].argmax()), column) for column in chosen]


def _draw_layer(layer: Layer, x: Axis, y: Axis, width: int, height: int) -> Array:
    """Return the characters of one layer, with shape (height, width) and the top row first."""
    if layer.pen.braille is None:
        grid = np.full((height, width), " ")
        rows, columns = y.cell_indices(layer.y, height), x.cell_indices(layer.x, width)
        grid[rows, columns] = layer.pen.marker
        return grid[::-1]
    from uniplot import plot_to_string

    dot_columns = x.cell_indices(layer.x, width * _DOTS_ACROSS)
    dot_rows = y.cell_indices(layer.y, height * _DOTS_DOWN)
    if layer.pen.braille == "dotted":
        dot_columns -= dot_columns % _DOTS_ACROSS
    # uniplot is given the dots' centres on linear axes, and its frame is cut off, because
    # it rounds the exponents of a log axis.
    text: str = plot_to_string(
        xs=dot_columns + 0.5,
        ys=dot_rows + 0.5,
        x_min=0,
        x_max=width * _DOTS_ACROSS,
        y_min=0,
        y_max=height * _DOTS_DOWN,
        width=width,
        height=height,
        character_set="braille",
        x_gridlines=[],
        y_gridlines=[],
        x_labels=False,
        y_labels=False,
        color=False,
    )
    framed_rows = text.splitlines()[1 : height + 1]
    return np.array([list(row[1 : width + 1]) for row in framed_rows])
