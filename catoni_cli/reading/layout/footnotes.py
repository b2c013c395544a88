"""Recognise the footnotes under a table, such as "Source: census" or "(4 rows)".

A footnote is "marked" if it starts in a way that a measurement would not. Unmarked prose
is doubtful, since "connection lost" may be the record of a failed measurement.
"""

import re
from collections.abc import Sequence

# "Source: census", "Notes: ..." or "© 2020 Acme", with German equivalents.
MARKED_NOTE = (
    r"\s*((sources?|notes?|quellen?|stand|remarks?|footnotes?)\s*:|(©|copyright) \S)"
)
# A database client's "(4 rows)" or "(4 rows affected)".
ROW_COUNT = r"\(\d+ rows?( affected)?\)"
# "* estimated", "1) estimated" or "(1) estimated".
_REFERENCED_NOTE = r"\s*([*†]+ |\(?\d\) )[^\W\d]"
_ANY_MARKED_NOTE = rf"(?i){MARKED_NOTE}|{_REFERENCED_NOTE}|\s*{ROW_COUNT}"


def is_marked_note(cell: str) -> bool:
    """Whether a cell starts as a footnote does."""
    return re.match(_ANY_MARKED_NOTE, cell) is not None


def first_doubtful_note(
    note_lines: Sequence[int], marked_lines: set[int], rule_lines: set[int]
) -> int | None:
    """Return the first note that nothing shows to be a footnote. All are line numbers.

    A note is accepted if it is marked, or in an unbroken run of notes with a marked one,
    or in a run right under a rule such as "-----". `note_lines` must be in order.
    """
    accepted = marked_lines | rule_lines
    for line in note_lines:
        if line - 1 in accepted:
            accepted.add(line)
    # Prose above a rule is still inside the table, so only notes vouch upwards.
    accepted -= rule_lines
    for line in reversed(note_lines):
        if line + 1 in accepted:
            accepted.add(line)
    return next((line for line in note_lines if line not in accepted), None)
