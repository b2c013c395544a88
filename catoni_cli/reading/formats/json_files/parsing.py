"""Parse JSON text with Python's `json` module, and give errors that name the line.

The text is either JSON Lines, which has one object on each line and is parsed a piece (a run
of whole lines) at a time, or one or more documents, which are parsed whole.
"""

import io
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from catoni_cli.errors import InputError
from catoni_cli.reading.layout.json_lines import JsonLineClassifier
from catoni_cli.reading.settings import MAX_DOCUMENT_BYTES
from catoni_cli.reading.text.decoding import without_byte_order_marks
from catoni_cli.reading.text.lines import TextPiece

_SPACE_OR_CODE_FENCES = re.compile(r"(\s+|```.*)*")


class NumberedRecords(NamedTuple):
    """Parsed JSON objects, with the number by which a message refers to each."""

    values: list[Any]
    positions: Sequence[int]  # line numbers in JSON Lines, and 1, 2, ... in a document
    index_fields: int = 0  # how many leading fields hold pandas's index


def parse_record(text: bytes, line: int) -> Any:
    """Parse one line of JSON Lines, which must be an object."""
    try:
        record = json.loads(text.decode())
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "too large or too deep")
        raise InputError(
            f"line {line} is not one whole JSON object ({cause}); fix or delete it"
        ) from None
    if not isinstance(record, dict):
        raise InputError(f"line {line} is not a JSON object; fix or delete it")
    return record


def parse_each_line(
    piece: TextPiece, classifier: JsonLineClassifier
) -> Iterator[tuple[int, Any]]:
    """Yield each line's number and record. `classifier` drops blanks, comments and fences."""
    for line, text in enumerate(
        io.BytesIO(without_byte_order_marks(piece.data)), piece.line
    ):
        if classifier.is_record(line, text):
            yield line, parse_record(text, line)


def parse_lines_at_once(piece: TextPiece) -> NumberedRecords | None:
    """Parse a piece as one JSON array, which is far quicker than one call for each line.

    Returns None unless each line is exactly one object.
    """
    lines = range(piece.line, piece.last_line + 1)
    data = piece.data.replace(b"\r\n", b"\n")
    # A blank line, a comment or an indent between two objects breaks this pattern.
    if data.count(b"}\n{") != len(lines) - 1:
        return None
    try:
        values = json.loads("[" + data.decode().replace("}\n{", "},\n{") + "]")
    except (ValueError, RecursionError):
        return None  # parsing line by line will say which line is wrong
    # The line {"x": 1}, {"x": 2} is valid inside the array, but is not one record.
    is_one_object_per_line = len(values) == len(lines) and set(map(type, values)) == {
        dict
    }
    return NumberedRecords(values, lines) if is_one_object_per_line else None


def parse_documents(blocks: Iterator[bytes], first_line: int) -> list[Any]:
    """Parse all the text as one document, or as several in a row, as cat and jq leave them."""
    data = bytearray()
    for block in blocks:
        data += block
        if len(data) > MAX_DOCUMENT_BYTES:
            raise InputError(
                "the JSON document is larger than the limit of 256 MiB; write it as JSON Lines"
            )
    text = without_byte_order_marks(bytes(data)).decode()
    documents = []
    end = 0
    while (start := _next_document_start(text, end)) < len(text):
        try:
            document, end = json.JSONDecoder().raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            line = first_line + getattr(error, "lineno", 1) - 1
            cause = getattr(error, "msg", "too large or too deep")
            raise InputError(
                f"line {line} is not valid JSON ({cause}); fix it"
            ) from None
        documents.append(document)
    return documents


def _next_document_start(text: str, offset: int) -> int:
    """Return the first offset from this one that is past any space and Markdown code fences."""
    gap = _SPACE_OR_CODE_FENCES.match(text, offset)
    return gap.end() if gap else offset
