"""Open a file or a pipe as a table, whatever its format."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from catoni_cli.errors import InputError
from catoni_cli.reading.formats.delimited import open_delimited
from catoni_cli.reading.lines import Head, after_lines, without_footer
from catoni_cli.reading.settings import MAX_DOCUMENT_BYTES, Settings
from catoni_cli.reading.source import PARQUET, first_bytes, open_bytes, text_blocks
from catoni_cli.reading.table import Table
from catoni_cli.reading.tap import Tap

# An object, or an array other than a bare list of numbers on one line.
_JSON = re.compile(rb'\s*(\{\s*("|\}|$)|\[\s*([{\["]|$|[^]]*(null|true|false|,\s*$)))')
_BEFORE_JSON = re.compile(rb"\s*($|```|//|#)")
_MOST_LINES_BEFORE_JSON = 100
# A tag alone proves nothing: <NA> is a missing value, and <DATE>,<CLOSE> is a header.
# So XML needs a declaration, a comment, an attribute or a closing tag.
_OPENING_TAGS = re.compile(rb"\A(<[A-Za-z_][\w:.-]*/?>\s*)++")
_XML = re.compile(
    rb"(?i)<\?xml|<!doctype|<!--|<[\w:.-]+\s+[\w:.-]+=[\"']|[^<\n]*</[\w:.-]+>"
)
_MOST_LINES_OF_BARE_TAGS = 8


@contextmanager
def open_table(
    path: str,
    settings: Settings,
    progress: Callable[[int], None] = lambda done: None,
    tap: Tap | None = None,
) -> Iterator[Table]:
    """The table in a file, or on standard input for "-". `progress` hears of the bytes read."""
    if path not in ("", "-") and any(Path(path).glob("**/*.parquet")):
        from catoni_cli.reading.formats.parquet import open_folder

        _refuse_flags(settings, "Parquet", text=False)
        yield open_folder(path, settings)
        return
    with ExitStack() as cleanup:
        stream = cleanup.enter_context(open_bytes(path))
        if tap is not None:
            stream = tap.attached(stream)
        start = first_bytes(stream.read1)
        if start.startswith(PARQUET):
            from catoni_cli.reading.formats.parquet import open_file

            _refuse_flags(settings, "Parquet", text=False)
            yield open_file(start, stream, settings, cleanup)
            return
        blocks = after_lines(
            text_blocks(start, stream, settings, progress), settings.skip
        )
        if settings.skip_footer:
            blocks = without_footer(blocks, settings.skip_footer)
        head = Head(blocks, 1 + settings.skip)
        if line := _first_json_line(head):
            from catoni_cli.reading.formats.json_text import open_json

            _refuse_flags(settings, "JSON", text=True)
            yield open_json(head, line, settings)
        elif _is_xml(head):
            raise InputError(
                "the input is XML or HTML, not a table; convert it to CSV or JSON"
            )
        else:
            yield open_delimited(head, settings)


def _first_json_line(head: Head) -> int | None:
    """Its number, if the first line past any comments starts JSON."""
    offset = 0
    for count in range(1, _MOST_LINES_BEFORE_JSON):
        data = head.lines(count, longest=MAX_DOCUMENT_BYTES).data
        line, offset = data[offset : offset + 1000], len(data)
        if not _BEFORE_JSON.match(line):
            return head.first_line + count - 1 if _JSON.match(line) else None
        if head.ended:
            break
    return None


def _is_xml(head: Head) -> bool:
    """Whether the text opens with markup. A stream is read no further than needed."""
    for count in range(1, _MOST_LINES_OF_BARE_TAGS + 1):
        text = head.lines(count, longest=MAX_DOCUMENT_BYTES).data.lstrip()
        if rest := _OPENING_TAGS.sub(b"", text):
            return text.startswith(b"<") and _XML.match(rest) is not None
    return False


def _refuse_flags(settings: Settings, kind: str, *, text: bool) -> None:
    given = {
        "--delimiter": settings.delimiter is not None,
        "--quote": settings.quote is not None,
        "--header" if settings.header else "--no-header": settings.header is not None,
        "--encoding": not text and settings.encoding is not None,
        "--skip": not text and settings.skip > 0,
        "--skip-footer": not text and bool(settings.skip_footer),
    }
    for flag, is_given in given.items():
        if is_given:
            raise InputError(f"{flag} has no meaning for {kind}; drop it")
