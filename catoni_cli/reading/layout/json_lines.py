"""Tell the records of a JSON Lines file from the lines around them.

Only blank lines, Markdown code fences and comments are ignored. `roles.py` does the same
job for delimited text.
"""

from catoni_cli.model.wording import count_with_noun
from catoni_cli.reading.layout.line_errors import commented_out_error
from catoni_cli.reading.settings import ReadSettings


class JsonLineClassifier:
    """Says which lines of JSON Lines are records, and counts the comments."""

    def __init__(self, settings: ReadSettings) -> None:
        self._gated = settings.gated
        self._comment_count = 0

    def is_record(self, line: int, text: bytes) -> bool:
        """Whether the text of this line should be parsed as a record."""
        text = text.strip()
        if text.startswith((b"#", b"//")):
            # Commenting out a failure, as in '# {"ok": 0}', must not make a gate pass.
            if self._gated and text.lstrip(b"#/ \t").startswith(b"{"):
                raise commented_out_error(line, text.decode())
            self._comment_count += 1
            return False
        return bool(text) and not text.startswith(b"```")

    @property
    def notices(self) -> list[str]:
        """What to tell the user about the lines that were skipped."""
        count = self._comment_count
        return [f"skipped {count_with_noun(count, 'comment line')}"] if count else []
