"""Open a sheet as a table, by writing it as tab-separated text with one line for each row.

In that way a sheet follows every rule of a text table about titles, headers, totals and
footnotes. Numbers are written in full as they are stored, whatever their display format.
Dates and times are written as text, so they can be labels and are never taken for numbers.
"""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from python_calamine import CellError

from catoni_cli.errors import InputError
from catoni_cli.model.wording import count_with_noun, quoted
from catoni_cli.reading.formats.delimited_text.table import (
    DelimitedTable,
    open_delimited,
)
from catoni_cli.reading.formats.workbooks.loading import Sheet, load_sheet
from catoni_cli.reading.formats.workbooks.sheet_xml import column_letters
from catoni_cli.reading.layout.head import TableLayout
from catoni_cli.reading.raw_rows import RawRows
from catoni_cli.reading.request import ConvertedRows, ReadRequest
from catoni_cli.reading.settings import MAX_WORKBOOK_BYTES, ReadSettings
from catoni_cli.reading.table import Table
from catoni_cli.reading.text.lines import TextHead, without_footer
from catoni_cli.reading.values.cells import SPREADSHEET_ERROR, is_word
from catoni_cli.reading.values.labels import LabelEncoder
from catoni_cli.reading.values.numbers import NumberConverter

# This stands in for a formula with no stored result. It is spelled like a spreadsheet's own
# errors, so it is never taken for a column's name, a comment or a missing value.
_UNCALCULATED = "#UNCALCULATED!"
# #DIV/0! and the like, but not #N/A, which is a missing value.
_ERROR_CELL = r"^#[a-z][a-z/0_]*[!?]$"
_TAB_OR_LINE_BREAK = re.compile(r"[\t\r\n]+")
_QUOTED_TEXT_OR_LINE = re.compile(r"""(?<!\w)('.*?'|".*?")(?!\w)|\bline(?=s?\b)""")
_ONE_TABLE_REMEDY = "copy the first to a sheet of its own"
_ROWS_PER_BLOCK = 20_000


def open_workbook(
    start: bytes, stream: io.BufferedReader, settings: ReadSettings
) -> Table:
    """Open a workbook's sheet as a table. `start` is the bytes already read from `stream`."""
    sheet = load_sheet(start + stream.read(MAX_WORKBOOK_BYTES), settings.sheet)
    _fill_in_cells(sheet)
    # The decimal mark is never guessed, or the text "1,5" could make a stored 1.234 be 1234.
    decimal_mark = settings.decimal or "."
    top, _ = sheet.origin
    skipped_rows = max(settings.skip, top)
    blocks = _text_blocks(sheet.rows[skipped_rows - top :], decimal_mark)
    if settings.skip_footer:
        blocks = without_footer(blocks, settings.skip_footer)
    text_settings = replace(
        settings, delimiter="\t", quote="none", decimal=decimal_mark
    )
    head = TextHead(blocks, 1 + skipped_rows)
    try:
        return open_delimited(head, text_settings, partial(SheetTable, sheet))
    except InputError as error:
        raise InputError(_reword_for_sheet(error.message)) from None


def _fill_in_cells(sheet: Sheet) -> None:
    """Mark the uncalculated formulas, and copy a merged label to each row that it covers."""
    top, left = sheet.origin
    for row, column in sheet.uncalculated:
        sheet.rows[row - top][column - left] = _UNCALCULATED
    for (first_row, column), (last_row, last_column) in sheet.merged_ranges:
        value = _cell_value(sheet, first_row, column)
        if column == last_column and value != "":
            for cells in sheet.rows[first_row - top : last_row - top + 1]:
                cells[column - left] = value


def _cell_value(sheet: Sheet, row: int, column: int) -> Any:
    """Return the value at a position of the sheet, which is "" outside its rectangle."""
    top, left = sheet.origin
    if 0 <= row - top < len(sheet.rows) and 0 <= column - left < len(sheet.rows[0]):
        return sheet.rows[row - top][column - left]
    return ""


def _text_blocks(rows: list[list[Any]], decimal_mark: str) -> Iterator[bytes]:
    """Yield the rows as lines of tab-separated text, many at a time."""
    for start in range(0, len(rows), _ROWS_PER_BLOCK):
        lines = [
            "\t".join([_cell_text(value, decimal_mark) for value in cells])
            for cells in rows[start : start + _ROWS_PER_BLOCK]
        ]
        yield "\n".join([*lines, ""]).encode()


def _cell_text(value: Any, decimal_mark: str) -> str:
    """Return a cell as text, from which a number is read back exactly."""
    if isinstance(value, float):
        # Whole numbers are stored as floats too, but the label 1 should not read "1.0".
        return repr(value).removesuffix(".0").replace(".", decimal_mark)
    if isinstance(value, str):
        # With only one space, a cell with the lines "1" and "234" would read as 1234.
        return value if value.isprintable() else _TAB_OR_LINE_BREAK.sub("  ", value)
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, CellError) and not re.fullmatch(SPREADSHEET_ERROR, str(value)):
        return "#ERROR!"  # LibreOffice's "Err:502" could pass for a column's name
    return str(value)


def _reword_for_sheet(message: str) -> str:
    """Make a message about a text table speak of rows, and offer remedies that suit a sheet."""
    if (mark := message.find(quoted(_UNCALCULATED))) >= 0:
        message = (
            f"{message[:mark]}the formula has no stored result; open the workbook in a "
            "spreadsheet program, recalculate it, and save it"
        )
    message = re.sub(r"pipe in head -n \d+ for the first", _ONE_TABLE_REMEDY, message)
    return _QUOTED_TEXT_OR_LINE.sub(lambda match: match[1] or "row", message)


class SheetTable(DelimitedTable):
    """The text of a sheet, with the checks and the wording that only a sheet needs."""

    def __init__(
        self,
        sheet: Sheet,
        layout: TableLayout,
        blocks: Iterator[bytes],
        settings: ReadSettings,
        row_noun: str = "line",
    ) -> None:
        super().__init__(layout, blocks, settings, row_noun)
        self._sheet = sheet
        _, left = sheet.origin
        has_position = any(
            name.isdecimal() and name not in layout.names
            for name in settings.named_columns
        )
        if left and has_position:
            self.notices.append(
                f"column 1 is the sheet's column {column_letters(left)}, "
                "the first that holds anything"
            )
        if sheet.uncalculated:
            formulas = count_with_noun(len(sheet.uncalculated), "formula")
            self.notices.append(f"the sheet has {formulas} with no stored result")

    def read_batches(
        self, request: ReadRequest, labels: list[LabelEncoder] | None = None
    ) -> Iterator[ConvertedRows]:
        """Yield the requested columns, with errors and notices in a sheet's terms."""
        self._refuse_merged_values(request)
        try:
            yield from super().read_batches(request, labels)
        except InputError as error:
            raise InputError(_reword_for_sheet(error.message)) from None
        finally:
            self.notices[:] = map(_reword_for_sheet, self.notices)

    def read_raw_rows(
        self, request: ReadRequest, watched: list[int], columns: list[NumberConverter]
    ) -> Iterator[RawRows]:
        """Yield the data rows, and refuse an error cell in a column that is read as text.

        Among numbers, #REF! is refused like any word. But under --equals it would count as
        a 0, and --where would drop its row.
        """
        text_columns = sorted(set(request.text_columns))
        for rows in super().read_raw_rows(request, watched, columns):
            for index in text_columns:
                for row in rows.texts[index].rows_matching(_ERROR_CELL).tolist():
                    cell = str(rows.texts[index].cell_at(row))
                    if cell.casefold() not in self.settings.na_tokens:
                        place = self.describe_cell_location(
                            rows.location_of(row), index
                        )
                        raise InputError(
                            f"{place}: {quoted(cell)} is a spreadsheet error; fix the "
                            "cell, or list it with --na if it means missing"
                        )
            yield rows

    def _refuse_merged_values(self, request: ReadRequest) -> None:
        """Refuse a merged cell among the values, which may be one value or several."""
        top, left = self._sheet.origin
        end_row = top + len(self._sheet.rows) - (self.settings.skip_footer or 0)
        data_rows = range(self._layout.first_line - 1, end_row)
        value_columns = {left + index for index in request.number_columns}
        for (row, column), (last_row, last_column) in self._sheet.merged_ranges:
            value = _cell_value(self._sheet, row, column)
            # A footnote is often merged across the table, from its first column.
            is_note = column == left < last_column and is_word(str(value))
            if row not in data_rows or value == "" or is_note:
                continue
            if value_columns.intersection(range(column, last_column + 1)):
                first = f"{column_letters(column)}{row + 1}"
                last = f"{column_letters(last_column)}{last_row + 1}"
                raise InputError(
                    f"row {row + 1}: the merged cell {first}:{last} may be one value or "
                    "several; unmerge it, and give each cell its own value"
                )
