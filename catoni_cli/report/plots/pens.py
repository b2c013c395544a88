"""Choose the characters and colours with which a terminal plot draws each of its parts."""

from collections.abc import Iterator
from itertools import cycle
from typing import Literal, NamedTuple

from catoni_cli.report.plots.traces import ReferenceLine, Trace

# Numbers in the 256-colour palette: blue, orange, green, magenta, ochre, violet, teal and
# olive. Each has a contrast of at least 3 to 1 with both white and black. The 16 named
# colours have no such guarantee, since every theme defines them anew.
CURVE_COLOURS = (32, 166, 28, 163, 136, 98, 30, 101)
GREY, RED = 244, 196
# Enough for the largest plot of curves, so that no two have the same marker.
_MARKERS = "o+x*#@%&$ABCDEFGHJKLMNPQRSTUVWYZabcdefghkmnpqrstuvwyz"
# The markers that a style of curve prefers, and those of the reference lines on each axis.
_ASCII_STYLE_MARKERS = {"spans": "-~", "dashed": ".'", "far": "!"}
_UNICODE_STYLE_MARKERS = {"spans": "━┅", "marks": "●", "dots": "•", "far": "×"}
_ASCII_REFERENCE_MARKERS = {"x": "|:;", "y": "-=_"}
_UNICODE_REFERENCE_MARKERS = {"x": "│┊║", "y": "─┈═"}
# A scatter keeps whole characters, since a lone Braille dot is too faint to see.
_BRAILLE_BY_STYLE: dict[str, Literal["solid", "dotted"]] = {
    "line": "solid",
    "dashed": "dotted",
}
_BRAILLE_SAMPLES = {"solid": "⠒⠒⠒", "dotted": "⠂⠂⠂"}


class Pen(NamedTuple):
    """How one layer of a plot is drawn.

    Attributes:
        marker: The character of every cell, unless the layer is drawn in Braille.
        colour: A number in the 256-colour palette, or None for the colour of the text.
        braille: The kind of Braille dots to draw, if any.
        tagged: Whether a Braille line also shows its marker here and there.
    """

    marker: str
    colour: int | None = None
    braille: Literal["solid", "dotted"] | None = None
    tagged: bool = False

    @property
    def sample(self) -> str:
        """The characters that stand for this pen in a legend, without their colour."""
        if self.braille is None:
            return self.marker
        dots = _BRAILLE_SAMPLES[self.braille]
        return f"{dots[0]}{self.marker}{dots[-1]}" if self.tagged else dots


class Appearance(NamedTuple):
    """What the output can show: colour, and Unicode's Braille and box-drawing characters."""

    colour: bool
    unicode: bool

    @property
    def frame_colour(self) -> int | None:
        return GREY if self.colour else None

    def trace_pens(self, traces: list[Trace]) -> list[Pen]:
        """Return a pen for each trace, such that no two look the same."""
        style_markers = _UNICODE_STYLE_MARKERS if self.unicode else _ASCII_STYLE_MARKERS
        general_markers, colours = cycle(_MARKERS), cycle(CURVE_COLOURS)
        colours_repeat = len(traces) > len(CURVE_COLOURS)
        pens: list[Pen] = []
        for trace in traces:
            used = [pen.marker for pen in pens]
            preferred = style_markers.get(trace.style, "")
            unused = [marker for marker in preferred if marker not in used]
            marker = unused[0] if unused else next(general_markers)
            braille = _BRAILLE_BY_STYLE.get(trace.style) if self.unicode else None
            colour = _trace_colour(trace.style, colours) if self.colour else None
            tagged = colours_repeat and braille is not None
            pens.append(Pen(marker, colour, braille, tagged))
        return pens

    def reference_pens(self, marks: list[ReferenceLine]) -> list[Pen]:
        """Return a pen for each reference line."""
        by_axis = (
            _UNICODE_REFERENCE_MARKERS if self.unicode else _ASCII_REFERENCE_MARKERS
        )
        markers = {axis: cycle(characters) for axis, characters in by_axis.items()}
        return [Pen(next(markers[mark.axis]), self.frame_colour) for mark in marks]


def _trace_colour(style: str, colours: Iterator[int]) -> int | None:
    """Return red for outliers, the text's colour for estimates, and otherwise the next colour."""
    if style == "far":
        return RED
    return None if style == "marks" else next(colours)


def paint(text: str, colour: int | None) -> str:
    """Wrap the text in the escape codes for a colour of the 256-colour palette, if it has one."""
    return text if colour is None else f"\x1b[38;5;{colour}m{text}\x1b[0m"
