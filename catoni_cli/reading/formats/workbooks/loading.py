"""Load one sheet of a workbook with python-calamine, within the limits on its size."""

import io
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quote_list, quoted
from catoni_cli.reading.formats.workbooks.sheet_xml import (
    CellRange,
    Position,
    bounding_range,
    column_letters,
    find_oversized_xlsx_range,
    find_uncalculated_xlsx_cells,
    inspect_ods_sheet,
)
from catoni_cli.reading.settings import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES
from catoni_cli.reading.text.decoding import ZIP_SIGNATURE
from catoni_cli.reading.values.cells import name_key

_MAX_SHEETS_LISTED = 20


class Sheet(NamedTuple):
    """The cells of one sheet. Positions count rows and columns from 0, at cell A1."""

    rows: list[list[Any]]  # a rectangle of Python values, with "" for an empty cell
    origin: Position  # of the rectangle's first cell
    merged_ranges: list[CellRange]
    uncalculated: list[Position]  # the formulas that have no stored result


def load_sheet(data: bytes, wanted: str | None) -> Sheet:
    """Return the sheet called `wanted`, or else the only one that holds data."""
    try:
        _require_size_within_limit(len(data))
        archive = ZipFile(io.BytesIO(data)) if data.startswith(ZIP_SIGNATURE) else None
        if archive:
            # The archive's directory lists the sizes, so nothing is unpacked to find them.
            sizes = (member.file_size for member in archive.infolist())
            _require_size_within_limit(sum(sizes))
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            return _choose_sheet(workbook, archive, wanted)
    except InputError:
        raise
    except (
        CalamineError,
        BadZipFile,
        ParseError,
        zlib.error,
        OSError,
        LookupError,
        ValueError,
        RuntimeError,  # which `zipfile` raises for a password or an unknown compression
    ):
        raise InputError(
            "the input is not a workbook (.xlsx, .xls or .ods), or is damaged, or has a "
            "password; save the sheet as CSV, or if it is a zip archive, unzip it"
        ) from None


def _require_size_within_limit(byte_count: int) -> None:
    if byte_count > MAX_WORKBOOK_BYTES:
        raise InputError(
            f"the workbook is larger than the limit of {MAX_WORKBOOK_BYTES >> 20} MiB "
            "when uncompressed; save the sheet as CSV"
        )


def _require_cells_within_limit(used_range: CellRange) -> None:
    (top, left), (bottom, right) = used_range
    if (bottom - top + 1) * (right - left + 1) > MAX_SHEET_CELLS:
        raise InputError(
            f"a sheet reaches to column {column_letters(right)} and row {bottom + 1}, "
            f"past the limit of {MAX_SHEET_CELLS:,} cells; delete any stray cells there, "
            "or save the sheet as CSV"
        )


def _choose_sheet(
    workbook: CalamineWorkbook, archive: ZipFile | None, wanted: str | None
) -> Sheet:
    """Load the wanted sheet. A hidden sheet counts like any other, and a chart does not."""
    worksheets = [
        sheet
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    ]
    names = [sheet.name for sheet in worksheets]
    if wanted is not None:
        names = [_find_sheet_name(wanted, names)]
    is_ods = archive is not None and "content.xml" in archive.namelist()
    if archive and "xl/workbook.xml" in archive.namelist():
        # Calamine allocates the whole rectangle, so a stray value in a far corner of a
        # small file would take gigabytes.
        for name in names:
            if used_range := find_oversized_xlsx_range(archive, name, MAX_SHEET_CELLS):
                _require_cells_within_limit(used_range)
    loaded = (
        workbook.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in names
    )
    # A sheet of nothing but uncalculated formulas looks empty to calamine, so the XML is
    # inspected before a sheet is passed over.
    with_data = [
        sheet
        for sheet in loaded
        if sheet.start is not None or _inspect_sheet(sheet, archive, is_ods)[0]
    ]
    if not with_data:
        subject = "every sheet" if wanted is None else f"the sheet {quoted(names[0])}"
        raise InputError(f"{subject} is empty; check the workbook")
    if len(with_data) > 1:
        choices = [sheet.name for sheet in with_data]
        hidden = [
            sheet.name
            for sheet in worksheets
            if sheet.name in choices and sheet.visible != SheetVisibleEnum.Visible
        ]
        remark = f" (hidden: {quote_list(hidden)})" if hidden else ""
        raise InputError(
            "several sheets hold data; choose with --sheet from "
            f"{quote_list(choices, _MAX_SHEETS_LISTED)}{remark}"
        )
    (sheet,) = with_data
    return _read_cells(sheet, *_inspect_sheet(sheet, archive, is_ods))


def _find_sheet_name(wanted: str, names: Sequence[str]) -> str:
    """Return the sheet with this name, or else the only one that differs in case or spacing."""
    if wanted in names:
        return wanted
    similar = [name for name in names if name_key(name) == name_key(wanted)]
    if len(similar) != 1:
        raise InputError(
            f"no sheet is called {quoted(wanted)}; choose from "
            f"{quote_list(names, _MAX_SHEETS_LISTED)}"
        )
    return similar[0]


def _inspect_sheet(
    sheet: CalamineSheet, archive: ZipFile | None, is_ods: bool
) -> tuple[list[Position], list[CellRange]]:
    """Return the sheet's uncalculated formulas, and its merged cells."""
    if archive and is_ods:
        return inspect_ods_sheet(archive, sheet.name)
    if archive and "xl/workbook.xml" in archive.namelist():
        uncalculated = find_uncalculated_xlsx_cells(archive, sheet.name)
        return uncalculated, sheet.merged_cell_ranges
    # The binary formats have a stored result in every formula's record.
    return [], sheet.merged_cell_ranges


def _read_cells(
    sheet: CalamineSheet, uncalculated: list[Position], merged_ranges: list[CellRange]
) -> Sheet:
    """Return the smallest rectangle that holds the sheet's values and formulas."""
    corners = [corner for corner in (sheet.start, sheet.end) if corner is not None]
    used_range = bounding_range([*corners, *uncalculated])
    _require_cells_within_limit(used_range)
    (top, left), (bottom, right) = used_range
    # Without `preserve_errors`, a cell such as #DIV/0! would be returned as empty.
    rows: list[list[Any]] = sheet.to_python(preserve_errors=True)
    if uncalculated:  # they may lie outside calamine's rectangle
        values, rows = rows, [[""] * (right - left + 1) for _ in range(top, bottom + 1)]
        first_row, first_column = sheet.start or (top, left)
        start = first_column - left
        for index, cells in enumerate(values, first_row - top):
            rows[index][start : start + len(cells)] = cells
    return Sheet(rows, (top, left), merged_ranges, uncalculated)
