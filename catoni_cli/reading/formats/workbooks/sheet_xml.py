"""Find in a workbook's XML the facts about a sheet that calamine does not report.

Calamine returns a formula that has no stored value as an empty cell, which would pass for
a missing value. It also has no list of the merged cells of an .ods file. Both formats are
zip archives of XML files. Rows and columns are counted from 0, as calamine counts them.
"""

import io
import re
from collections.abc import Iterator
from itertools import product
from typing import TypeAlias
from xml.etree import ElementTree
from zipfile import ZipFile

Position: TypeAlias = tuple[int, int]  # a row and a column
CellRange: TypeAlias = tuple[Position, Position]  # its first and last cells

_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
# These two only save parsing the XML of a sheet that has nothing to find. One matches
# <f>A1+1</f>, or <f t="shared"/>, and the other the start of the value that follows it.
_XLSX_FORMULA = rb"<(?:\w++:)?f\b[^>]*+>(?:[^<]*+</[^>]*+>)?+"
_XLSX_VALUE = rb"<(?:\w++:)?v>[^<]"
# <dimension ref="A1:C9"/> comes near the top of a sheet.
_XLSX_DIMENSION = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
_DIMENSION_WITHIN_BYTES = 4096


def column_letters(column: int) -> str:
    """Return a spreadsheet's name for a column: A for 0, and AA for 26."""
    higher_places, last_letter = divmod(column, 26)
    prefix = column_letters(higher_places - 1) if higher_places else ""
    return prefix + chr(ord("A") + last_letter)


def bounding_range(positions: list[Position]) -> CellRange:
    """Return the smallest range that holds all these cells, of which there must be some."""
    rows, columns = zip(*positions, strict=True)
    return (min(rows), min(columns)), (max(rows), max(columns))


def _column_index(reference: str) -> int:
    """Return the column of a cell reference such as "AB12"."""
    number = 0
    for letter in reference.rstrip("0123456789").upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def find_uncalculated_xlsx_cells(archive: ZipFile, sheet_name: str) -> list[Position]:
    """Return the formulas of an .xlsx sheet whose results were never calculated.

    Libraries that write workbooks do not calculate. openpyxl stores no result, and
    XlsxWriter stores 0. Both ask the spreadsheet program to recalculate on loading, and
    only under that request is a stored 0 distrusted.
    """
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    awaits_calculation = any(
        options.get("fullCalcOnLoad") in ("1", "true")
        for options in workbook.iterfind("{*}calcPr")
    )
    xml = archive.read(_xlsx_sheet_path(archive, workbook, sheet_name))
    trusted_value = _XLSX_VALUE + (rb"(?<!0(?=<))" if awaits_calculation else b"")
    if not re.search(rb"%s(?!%s)" % (_XLSX_FORMULA, trusted_value), xml):
        return []

    positions = []
    for position, cell in _xlsx_cells(xml):
        if cell.find("{*}f") is None:
            continue
        stored = cell.findtext("{*}v") or cell.findtext("{*}is/{*}t") or ""
        # =IF(A1>0, A1, "") may well have the empty text as its result.
        has_result = bool(stored) or cell.get("t") == "str"
        is_placeholder = awaits_calculation and stored in ("", "0")
        if is_placeholder or not has_result:
            positions.append(position)
    return positions


def find_oversized_xlsx_range(
    archive: ZipFile, sheet_name: str, max_cells: int
) -> CellRange | None:
    """Return the range of an .xlsx sheet's values, if the sheet declares over `max_cells`.

    The declared range includes cells that are only formatted, so it is not believed.
    """
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    path = _xlsx_sheet_path(archive, workbook, sheet_name)
    with archive.open(path) as file:
        declared = _XLSX_DIMENSION.search(file.read(_DIMENSION_WITHIN_BYTES))
    if not declared:
        return None
    if (_column_index(declared[1].decode()) + 1) * int(declared[2]) <= max_cells:
        return None
    filled = [
        position for position, cell in _xlsx_cells(archive.read(path)) if len(cell)
    ]
    return bounding_range(filled) if filled else None


def _xlsx_sheet_path(archive: ZipFile, workbook: ElementTree.Element, name: str) -> str:
    """Return the name of the file in the archive that holds this sheet."""
    (link_id,) = (
        value
        for sheet in workbook.iterfind("{*}sheets/{*}sheet")
        if sheet.get("name") == name
        for attribute, value in sheet.items()
        if attribute.endswith("}id")
    )
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    (target,) = (link.attrib["Target"] for link in links if link.get("Id") == link_id)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _xlsx_cells(xml: bytes) -> Iterator[tuple[Position, ElementTree.Element]]:
    """Yield the sheet's cells. A row or a cell with no reference follows the previous one."""
    row = -1
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if not element.tag.endswith("}row"):
            continue
        row = int(element.attrib["r"]) - 1 if "r" in element.attrib else row + 1
        column = -1
        for cell in element:
            reference = cell.get("r")
            column = _column_index(reference) if reference else column + 1
            yield (row, column), cell
        element.clear()


def inspect_ods_sheet(
    archive: ZipFile, sheet_name: str
) -> tuple[list[Position], list[CellRange]]:
    """Return an .ods sheet's formulas that have no stored result, and its merged cells."""
    uncalculated: list[Position] = []
    merged: list[CellRange] = []
    xml = archive.read("content.xml")
    if b":formula=" not in xml and b"-spanned=" not in xml:
        return uncalculated, merged
    for rows, columns, cell in _ods_cells(xml, sheet_name):
        # A calculated result has a type, or else a paragraph if it is the empty text.
        has_result = _ODS_VALUE_TYPE in cell.attrib or len(cell) > 0
        if f"{_ODS_TABLE}formula" in cell.attrib and not has_result:
            uncalculated += product(rows, columns)
        height = _ods_count(cell, "rows-spanned")
        width = _ods_count(cell, "columns-spanned")
        if height * width > 1:
            merged += [
                ((row, column), (row + height - 1, column + width - 1))
                for row, column in product(rows, columns)
            ]
    return uncalculated, merged


def _ods_cells(
    xml: bytes, sheet_name: str
) -> Iterator[tuple[range, range, ElementTree.Element]]:
    """Yield the sheet's cells, each with the rows and columns over which it is repeated."""
    is_wanted_sheet = False
    rows = range(0)
    for event, element in ElementTree.iterparse(io.BytesIO(xml), ("start", "end")):
        if event == "start" and element.tag == f"{_ODS_TABLE}table":
            is_wanted_sheet = element.get(f"{_ODS_TABLE}name") == sheet_name
        elif event == "end" and element.tag == f"{_ODS_TABLE}table-row":
            if is_wanted_sheet:
                rows = range(
                    rows.stop, rows.stop + _ods_count(element, "rows-repeated")
                )
                columns = range(0)
                for cell in element:
                    repeats = _ods_count(cell, "columns-repeated")
                    columns = range(columns.stop, columns.stop + repeats)
                    yield rows, columns, cell
            element.clear()


def _ods_count(element: ElementTree.Element, what: str) -> int:
    """Return a count such as table:number-rows-spanned, which is 1 if it is left out."""
    return int(element.get(f"{_ODS_TABLE}number-{what}", 1))
