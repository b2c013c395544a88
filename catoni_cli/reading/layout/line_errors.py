"""Word the errors for lines of a text table that can be neither read nor safely ignored."""

from catoni_cli.errors import InputError
from catoni_cli.model.wording import count_with_noun, quoted
from catoni_cli.reading.layout.dialect import TextRow


def another_table_error(header: TextRow, last_data_line: int) -> InputError:
    """The error for the header of a second table in the same file."""
    return InputError(
        f"line {header.line}: {quoted(header.text)} starts another table, and the first ends "
        f"at line {last_data_line}; pipe in head -n {last_data_line} for the first, "
        f"or pass --skip {header.line - 1} for the next"
    )


def wrong_width_error(row: TextRow, width: int, footer_flag: str | None) -> InputError:
    """The error for a row with too few or too many cells. `footer_flag` would drop it."""
    if footer_flag:
        remedy = f"drop the footer with {footer_flag}"
    else:
        remedy = "drop titles with --skip and a footer with --skip-footer"
    return InputError(
        f"line {row.line}: {quoted(row.text)} has {count_with_noun(len(row.cells), 'field')} "
        f"where the table has {width}; fix the row, or {remedy}"
    )


def doubtful_note_error(
    note: TextRow, footer_flag: str | None, *, has_value: bool
) -> InputError:
    """The error for a line that may be a footnote or data. `footer_flag` would drop it."""
    alternative = "a value" if has_value else "a failed measurement"
    how_to_keep = ", or keep it with --skip-footer 0" if has_value else ""
    return InputError(
        f"line {note.line}: {quoted(note.text)} may be a footnote or {alternative}; "
        f"delete it, or drop a footer with {footer_flag or '--skip-footer'}{how_to_keep}"
    )


def doubtful_header_error(row: TextRow) -> InputError:
    """The error for a repeat of a word that was only guessed to be the header."""
    return InputError(
        f"line {row.line}: {quoted(row.text)} may be the header again, or a failed "
        "measurement; pass --header or --no-header"
    )


def empty_row_error(line: int, *, needs_label: bool) -> InputError:
    """The error for a row of separators alone, where missing values are not skipped."""
    if needs_label:
        remedy = "it has no label, so delete it, or pass --missing skip"
    else:
        remedy = "delete it, or pass --missing skip or --missing worst"
    return InputError(
        f"line {line} is an empty row, which may be a failed measurement; {remedy}"
    )


def commented_out_error(line: int, text: str) -> InputError:
    """The error for a comment that holds a row, which a pass/fail gate must not ignore."""
    return InputError(
        f"line {line}: {quoted(text)} is a row that was commented out, "
        "and a gate does not skip it unless asked to; restore the row, or delete the line"
    )
