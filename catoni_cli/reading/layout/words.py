"""Tell names from values where any word is a value, as under --equals."""

import re
from collections.abc import Callable, Sequence

from catoni_cli.reading.cells import is_missing, is_number

FAILURE = (
    r"(?i)\b(\w*err(or)?|fail(ed|ure)?|timed?[ _-]?out|crash(ed)?|skip(ped)?|oom|killed"
    r"|abort(ed)?|cancell?ed|invalid|unknown|pending|missing|\w*exception|dnf|undefined"
    r"|nil|(seg)?fault|refused|denied|fatal|panic|traceback|terminated|not found)\b"
)
_USUAL_NAME = (
    r"(?i)(.*[ _.])?(status|state|result|outcome|verdict|label|answer|grade|class"
    r"|category|prediction|response|value|name|id)"
)
# Words that stand in one column together. "error" is left out, as it is a name too.
_FAMILIES = (
    {"pass", "fail", "skip", "timeout", "xfail", "xpass"},
    {"passed", "failed", "skipped", "timeout"},
    {"ok", "not ok", "fail", "failed"},
    {"success", "failure"},
    {"yes", "no"},
    {"y", "n"},
    {"correct", "incorrect", "wrong"},
)


def is_like(cell: str, below: Sequence[str]) -> bool:
    """Whether the cell comes again below, but for its digits, as q1 does in q2."""
    shape = _blurred(cell)
    return any(_blurred(other) == shape for other in below)


def reads_as_value(cell: str, below: Sequence[str]) -> bool:
    """`below` are the cells under it, less the missing ones."""
    if is_number(cell) or is_like(cell, below):
        return True
    if cell.isupper() and re.search(FAILURE, cell):
        return _mostly(str.isupper, below)
    alike = all(other.isupper() == cell.isupper() for other in below[:1])
    words = {word.casefold() for word in (cell, *below[:1])}
    return alike and any(words <= family for family in _FAMILIES)


def reads_as_name(cell: str, below: Sequence[str]) -> bool:
    if is_number(cell) or is_missing(cell) or re.search(FAILURE, cell):
        return False
    if re.fullmatch(_USUAL_NAME, cell):
        return True
    over_capitals = _mostly(str.isupper, below) and not cell.isupper()
    return cell[0].isalpha() and (over_capitals or _mostly(is_number, below))


def _mostly(test: Callable[[str], bool], cells: Sequence[str]) -> bool:
    return 2 * sum(map(test, cells)) > len(cells)


def _blurred(cell: str) -> str:
    return re.sub(r"\d+", "0", cell.strip())
