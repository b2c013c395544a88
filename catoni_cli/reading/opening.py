"""Open a file or a pipe as a table, whatever its format."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain

from catoni_cli.errors import InputError
from catoni_cli.reading.cells import is_number
from catoni_cli.reading.delimited import DelimitedTable
from catoni_cli.reading.layout import Layout, find_layout
from catoni_cli.reading.pieces import ONE_COLUMN, Piece, row_too_long, without_footer
from catoni_cli.reading.settings import MAX_ROW_BYTES, Settings
from catoni_cli.reading.source import count_byte, decoded, open_bytes, text_blocks
from catoni_cli.reading.table import Table

_HEAD_BYTES = 1 << 15
_HEAD_LINES = 20
_JSON = re.compile(rb'\s*((```|//|#).*\n\s*+)*+(\{\s*["}]|\[\s*\{)')


@contextmanager
def open_table(
    path: str, settings: Settings, progress: Callable[[int], None] = lambda done: None
) -> Iterator[Table]:
    """The table in a file, or on standard input for "-". `progress` hears how many bytes were read."""
    with ExitStack() as cleanup:
        stream = cleanup.enter_context(open_bytes(path))
        if stream.peek(5).startswith(b"PAR1\x15"):
            from catoni_cli.reading.parquet import ParquetTable

            yield ParquetTable(stream, settings, cleanup)
            return
        blocks = _after_lines(text_blocks(stream, settings, progress), settings.skip)
        if settings.skip_footer:
            blocks = without_footer(blocks, settings.skip_footer)
        yield _text_table(blocks, settings)


def _after_lines(blocks: Iterator[bytes], lines: int) -> Iterator[bytes]:
    for block in blocks:
        if lines:
            parts = block.split(b"\n", lines)
            lines -= len(parts) - 1
            block = b"" if lines else parts[-1]
        yield block


def _text_table(blocks: Iterator[bytes], settings: Settings) -> Table:
    """Read a longer and longer head until it shows data."""
    line, seen, ended, size = 1 + settings.skip, b"", False, _HEAD_BYTES
    while True:
        while not ended:
            if len(seen) >= size and seen.count(b"\n", 0, size) >= 2:
                break
            if len(seen) >= size:
                size *= 2
                continue
            block = next(blocks, None)
            seen, ended = seen + (block or b""), block is None
            if len(seen) - seen.rfind(b"\n") > MAX_ROW_BYTES + 1:
                raise row_too_long(line + count_byte(seen, b"\n"))
            if settings.live and b"\n" in seen:
                break
        whole = ended and len(seen) <= size
        head = Piece(
            line, seen + b"\n" if whole else seen[: seen.rfind(b"\n", 0, size) + 1]
        )
        enough = (
            whole
            or settings.live
            or size > 1 << 20
            or count_byte(head.data, b"\n") >= _HEAD_LINES
        )
        if enough and (
            table := _table_from(
                head,
                chain([seen], blocks),
                settings,
                whole=whole,
                last_try=whole or size > MAX_ROW_BYTES,
            )
        ):
            return table
        if whole or size > MAX_ROW_BYTES:
            what = (
                "has no data rows"
                if seen.strip()
                else "is empty" + " after --skip" * bool(settings.skip)
            )
            raise InputError(f"the input {what}; check the step that made it")
        size *= 4 if len(seen) >= size else 1


def _table_from(
    head: Piece,
    blocks: Iterator[bytes],
    settings: Settings,
    *,
    whole: bool,
    last_try: bool,
) -> Table | None:
    if _JSON.match(head.data):
        from catoni_cli.reading.json_lines import JsonLinesTable

        return JsonLinesTable(head, blocks, settings)
    if whole and (column := _single_line(head.data, settings)):
        sample = [[decoded(cell)] for cell in column.split(b"\n", 200)[:200]]
        table = DelimitedTable(
            Layout(ONE_COLUMN, ["1"], 1, sample), iter([column]), settings
        )
        table.place = "value"
        return table
    layout = find_layout(head, settings)
    if layout is None:
        return None
    shows_numbers = not layout.sample or any(
        is_number(cell) for cells in layout.sample for cell in cells
    )
    if not (shows_numbers or last_try or len(layout.sample) > _HEAD_LINES):
        return None
    return DelimitedTable(
        layout, _after_lines(blocks, layout.first_line - head.line), settings
    )


def _single_line(data: bytes, settings: Settings) -> bytes | None:
    """Numbers on a single line, rewritten one to a line."""
    line = data.strip().removeprefix(b"[").removesuffix(b"]")
    if (
        b"\n" in line
        or settings.several_columns
        or settings.header
        or set(settings.wanted) - {"1"}
    ):
        return None
    if settings.delimiter:
        separator = re.escape(settings.delimiter.encode())
    elif re.search(rb"[;|]", line):
        separator = rb"[;|]"
    elif re.search(rb"\s", line) or settings.decimal == ",":
        separator = rb",?\s+"
    elif re.fullmatch(
        rb'[^,]*\d,\d+|".*"|\d{1,3}(,\d{3})+(\.\d*)?', line
    ) and not re.fullmatch(rb".*\..*,.*", line):
        return None  # perhaps one number; the layout says so
    else:
        separator = rb","
    cells = re.split(separator, line)
    numbers = sum(is_number(decoded(cell).strip('" ')) for cell in cells[:1000])
    return (
        b"\n".join(cells)
        if len(cells) > 1 and 2 * numbers > len(cells[:1000])
        else None
    )
