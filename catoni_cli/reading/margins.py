"""Rows under the data that are not data: footnotes and totals."""

import math
import re

from catoni_cli.errors import InputError
from catoni_cli.reading.cells import is_number, is_word, quoted
from catoni_cli.reading.pieces import Row

_MARKED = re.compile(
    r"(sources?|notes?|quellen?|stand|remarks?|footnotes?)\s*:|copyright\b|©|[*†]+\s*[^\W\d]|\(?\d\)\s+[^\W\d]"
    r"|```|[_=]{3}|\(\d+ rows?\)",
    re.IGNORECASE,
)
_TOTAL = re.compile(
    r"\W*((grand |sub-?)?total[es]?(\W.*)?|.+ total|sum|summe|somme|suma"
    r"|gesamt\w*|insgesamt|totaal|overall|mean|average)\W*",
    re.IGNORECASE,
)


def is_marked_note(cell: str) -> bool:
    return _MARKED.match(cell) is not None


def is_footnote(cells: list[str], width: int, set_apart: bool, strict: bool) -> bool:
    """A row with the data's shape may be a failed measurement, so it needs more evidence than one without."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    if is_marked_note(filled[0]) and (
        len(cells) != width or filled[0] == cells[0].strip()
    ):
        return True
    prose = len(" ".join(filled).split()) > 1
    if len(cells) != width:
        return (
            not any(map(is_number, filled))
            and ((prose and not strict) or set_apart)
            and (len(filled) == 1 or set_apart)
        )
    return width > 1 and set_apart and prose and filled == [cells[0].strip()]


def refuse_total(
    last: Row,
    sample: list[list[str]],
    values: list[float],
    sums: list[float],
    rows: int,
) -> None:
    """`sums` run over all `rows` rows, the last one included."""
    remedy = "pass --skip-footer 1 to drop it (more, with lines below it), or --skip-footer 0 to keep it"
    earlier = [cells for cells in sample[:50] if cells != last.cells]
    for index, cell in enumerate(last.cells[:100]):
        category = any(cells[index : index + 1] == [cell] for cells in earlier)
        if _TOTAL.fullmatch(cell[:100]) and not category and rows > 1:
            raise InputError(
                f"line {last.line} is labelled {quoted(cell)} and looks like a total; {remedy}"
            )
    labelled = [
        index
        for index in range(min(len(last.cells), *map(len, earlier), 100))
        if earlier
        and all(
            is_word(cells[index]) or (index == 0 and cells[0].strip())
            for cells in earlier
        )
    ]
    if rows > 2 and labelled and not last.cells[labelled[0]].strip():
        # A printed total may be rounded, or be the sum of values that were.
        adds_up = [
            math.isclose(2 * value, total, rel_tol=1e-3)
            for value, total in zip(values, sums, strict=True)
            if value
        ]
        if any(adds_up):
            raise InputError(
                f"line {last.line} has no label and equals the total of the rows above; {remedy}"
            )
