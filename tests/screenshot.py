"""Draw the README's picture of a terminal, from the output of the real executable.

`make pictures` runs this file. Its one argument is the path of the SVG file to write.
"""

import io
import sys
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from tests.support.terminal import in_terminal

COMMAND_ARGUMENTS = [
    "mean --successes 950/1000",
    "mean examples/scores.csv -c new --minus old --binary --at-least 0",
]
COLUMNS = 80

# Rich's own template loads a font from the network. This one uses the reader's fonts.
SVG_TEMPLATE = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{
    font-family: "DejaVu Sans Mono", Menlo, Consolas, monospace;
    font-size: {char_height}px;
}}
{styles}
</style>
<defs>
{lines}
</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">
{backgrounds}
<g class="{unique_id}-matrix">
{matrix}
</g>
</g>
</svg>
"""

# A light foreground keeps the faint lines, which state the assumptions, easy to read.
THEME = TerminalTheme(
    background=(30, 30, 34),
    foreground=(240, 240, 240),
    normal=[
        (0, 0, 0),  # black
        (240, 100, 100),  # red
        (110, 210, 120),  # green
        (230, 200, 90),  # yellow
        (110, 160, 240),  # blue
        (210, 130, 220),  # magenta
        (100, 200, 220),  # cyan
        (240, 240, 240),  # white
    ],
)


def draw_screenshot():
    """Run each command on a pseudo-terminal, and return the screen as an SVG document."""
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    for position, arguments in enumerate(COMMAND_ARGUMENTS):
        if position > 0:
            console.print()
        output = in_terminal(arguments, COLUMNS=str(COLUMNS), LC_ALL="C.UTF-8")
        console.print(Text(f"$ catoni {arguments}", style="cyan"))
        console.print(Text.from_ansi(output.replace("\r\n", "\n").rstrip("\n")))
    return console.export_svg(
        title="", theme=THEME, code_format=SVG_TEMPLATE, unique_id="terminal"
    )


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(draw_screenshot(), encoding="utf-8")
