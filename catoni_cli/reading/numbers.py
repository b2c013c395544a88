"""From a column's cells to checked numbers, in one decimal mark and one unit."""

import math
import re

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.limits import MAX_VALUE
from catoni_cli.model.wording import quoted
from catoni_cli.reading.cells import is_missing, spelling
from catoni_cli.reading.rows import Cell, Cells, Numbers, RowError, Texts
from catoni_cli.reading.settings import Array, NumberRule, Settings, Unit

_NOT_A_NUMBER = "is not a number; fix it, or list it with --na if it means missing"
_EXACT_DIGITS = 15  # a float holds any whole number of this length


class NumberColumn:
    """`trust_point` says that nothing in the file suggests a thousands point in 1.234."""

    def __init__(self, rule: NumberRule, settings: Settings, trust_point: bool) -> None:
        self.rule = rule
        self.mark = settings.decimal
        self.respelled: str | None = None  # an example, for the notice
        self._tokens = settings.na_tokens
        self._sentinels = [
            found.with_point
            for found in map(spelling, self._tokens)
            if found.with_point is not None and not found.unit
        ]
        self._trust_point, self._live = trust_point, settings.live
        self._two_way_marks: set[str] = set()
        self._shared = rule.unit or Unit()
        self.units_beside: Texts | None = None  # of the rows about to be converted

    @property
    def in_doubt(self) -> bool:
        """A cell has read both ways, and a later one may yet settle which is meant."""
        return self.mark is None and bool(self._two_way_marks)

    def study(self, cells: Cells) -> None:
        """Take the decimal mark from the first cell that shows it."""
        if self.mark or self.rule.text_columns or not isinstance(cells, Texts):
            return
        for cell in cells.blurred.distinct.cells:
            if not isinstance(cell, str) or cell.isdecimal() or self._is_token(cell):
                continue
            found = spelling(cell)
            if found.mark:
                self.mark = found.mark
                return
            if found.with_point is not None and found.with_comma is not None:
                if found.with_point != found.with_comma:
                    by_point = abs(found.with_point) < abs(found.with_comma)
                    self._two_way_marks.add("." if by_point else ",")
                if self._live and self.in_doubt:  # a stream cannot wait to find out
                    return

    def stop_waiting(self) -> None:
        if self.in_doubt and self._trust_point and self._two_way_marks == {"."}:
            self.mark = "."

    def convert(self, cells: Cells) -> Array:
        """The numbers, with NaN where one is missing."""
        if isinstance(cells, Texts) and self.mark == "." and not self._tokens:
            plain = cells.pool.floats(cells.entries)
        else:
            plain = None if isinstance(cells, Texts) else cells
        if plain is not None:
            values, units, indices = plain, [""], np.zeros(1, dtype=int)
        else:
            assert isinstance(cells, Texts)
            values, units, indices = self._by_shape(cells) or self._one_by_one(cells)
        if self.units_beside is not None and not any(units):
            beside, _, indices = self.units_beside.distinct
            units = [str(one).strip() for one in beside]
        if self._sentinels:
            values = np.where(np.isin(values, self._sentinels), np.nan, values)
        if self.rule.kind == "count" and "%" in units:
            row = int(np.argmax(indices == units.index("%")))
            cause = "is a percentage, and not a count; give the number of cases itself"
            raise self._fault(cells, row, cause)
        self._require_one_unit(cells, values, units, indices)
        self.require_allowed(cells, values)
        return values

    def admit_plain(self) -> bool:
        """Note that bare numbers with a point come. False if they need more than a range."""
        self.mark = self.mark or "."
        if self._tokens or self._shared.name or self.rule.text_columns:
            return False
        self._shared.name = ""
        return True

    def _one_by_one(self, texts: Texts) -> tuple[Array, list[str], Array]:
        cells, first_rows, indices = texts.distinct
        found: list[tuple[float, str]] = []
        try:
            found.extend(map(self._read, cells))
        except InputError as error:
            row, cause = int(first_rows[len(found)]), error.message
            if self.rule.may_be_words and cause.endswith(_NOT_A_NUMBER):
                cause += "; to count a word, pass --equals"
            raise RowError(row, self.rule.column, cause) from None
        values = np.array([value for value, _ in found])[indices]
        self._note_respelling(texts, values)
        return values, [unit for _, unit in found], indices

    def _by_shape(self, texts: Texts) -> tuple[Array, list[str], Array] | None:
        """Cells such as $1,234.50 come in few shapes, and each shape fixes a scale."""
        if texts.pool.shapes is None or self._tokens:
            return None
        shapes, _, indices = texts.blurred.distinct
        scales, units = [], []
        for shape in map(str, shapes):
            try:
                value, unit = self._read(shape)
            except InputError:
                return None
            scale = _scale_of(shape, value)
            if scale is None:
                return None
            scales.append(scale)
            units.append(unit)
        values = texts.pool.shapes.digits[texts.entries] / np.array(scales)[indices]
        self._note_respelling(texts, values)
        return values, units, indices

    def _is_token(self, cell: str) -> bool:
        return bool(self._tokens) and cell.strip().casefold() in self._tokens

    def _read(self, cell: Cell) -> tuple[float, str]:
        if not isinstance(cell, str):
            return cell, ""
        if self._is_token(cell):
            return math.nan, ""
        plain = cell.replace(".", "", 1) if self.mark == "." else cell
        if plain.removeprefix("-").isdecimal() and not cell.startswith(".-"):
            return float(cell), ""
        if is_missing(cell):
            return math.nan, ""
        found = spelling(cell)
        if not found.readable:
            raise InputError(f"{quoted(cell)} {_NOT_A_NUMBER}")
        if self.mark is None and found.with_point != found.with_comma:
            raise InputError(
                f"{quoted(cell)} reads both ways; "
                "pass --decimal . or --decimal , to say which mark is the decimal one"
            )
        value = found.with_comma if self.mark == "," else found.with_point
        if value is None:
            raise InputError(
                f"{quoted(cell)} does not have this column's decimal mark, "
                f"{self.mark!r}; fix it, or set --decimal"
            )
        return value, found.unit

    def _note_respelling(self, texts: Texts, values: Array) -> None:
        if self.respelled:
            return
        ordinary = re.compile(
            r"\s*[-+\d]*\s*" if self.mark == "," else r"\s*[-+\d.eE]*\s*"
        )
        cells, first_rows, _ = texts.blurred.distinct
        for cell, row in zip(cells, first_rows.tolist(), strict=True):
            odd = isinstance(cell, str) and not ordinary.fullmatch(cell)
            if odd and not math.isnan(values[row]):
                self.respelled = f"read {quoted(texts.at(row))} as {values[row]:.12g}"
                return

    def _require_one_unit(
        self, cells: Cells, values: Array, units: list[str], indices: Array
    ) -> None:
        if set(units) == {self._shared.name}:
            return
        own = np.broadcast_to(np.array(units)[indices], values.shape)
        telling = ~np.isnan(values) & ((own != "") | (values != 0))  # a bare 0 fits any
        if self._shared.name is None and telling.any():
            self._shared.name = str(own[telling.argmax()])
        if not (strays := telling & (own != (self._shared.name or ""))).any():
            return
        row, earlier_unit = int(strays.argmax()), self._shared.name
        earlier = f"are in {quoted(earlier_unit)}" if earlier_unit else "have no unit"
        cause = f"is not a number like those before it, which {earlier}"
        remedy = "write them all in one unit"
        if self.units_beside is not None:
            cause = f"is in {quoted(str(own[row]))}, but those before it {earlier}"
            remedy += (
                ", or if they measure different things, add the units' column to --by"
            )
        raise self._fault(cells, row, f"{cause}; {remedy}")

    def require_allowed(self, cells: Cells, values: Array) -> None:
        rule = self.rule
        low, high = max(rule.low, -MAX_VALUE), min(rule.high, MAX_VALUE)
        if rule.kind == "any" and low <= values.min() and values.max() <= high:
            return
        wrong = _breaks(rule, values)
        if not wrong.any():
            return
        row = int(wrong.argmax())
        if math.isnan(values[row]):
            cause = f"is a missing value; {rule.missing_remedy}"
            if (
                rule.text_columns
                and isinstance(cells, Texts)
                and str(cells.at(row)).strip()
            ):
                cause += "; if it is a label, pass --literal"
        elif rule.kind == "binary":
            cause = "is neither 0 nor 1; fix it, or give a --range in place of --binary"
        elif rule.kind == "label":
            cause = "is neither 0 nor 1; name the positive class with --equals"
        elif rule.kind == "count":
            cause = "is not a count, which is a whole number from 0 to 1e15; fix it"
        elif abs(values[row]) > MAX_VALUE:
            cause = f"is infinite or above {MAX_VALUE:g}; fix it, or list it with --na"
        else:
            cause = (
                f"is outside --range {rule.low:.12g}:{rule.high:.12g}; "
                "fix the value, widen the range, or pass --clip if the command has it"
            )
        raise self._fault(cells, row, cause)

    def require_at_most(self, successes: Array, trials: Array) -> None:
        if (above := successes > trials).any():
            row = int(above.argmax())
            raise self._fault(
                successes,
                row,
                f"is more than its {trials[row]:.0f} trials; fix it, or swap the columns",
            )

    def _fault(self, cells: Cells, row: int, cause: str) -> RowError:
        cell = cells.at(row) if isinstance(cells, Texts) else float(cells[row])
        absent = not isinstance(cell, str) and math.isnan(cell)
        shown = "the cell" if absent or cell == "" else quoted(cell)
        return RowError(row, self.rule.column, f"{shown} {cause}")


def convert_all(columns: list[NumberColumn], cells: list[Cells] | Array) -> Numbers:
    """A block that breaks no rule is checked at once. Any other is, column by column."""
    if isinstance(cells, np.ndarray):
        admitted = {column.admit_plain() for column in columns}
        rules = {column.rule._replace(column=0, unit=None) for column in columns}
        if all(admitted) and not any(_breaks(rule, cells).any() for rule in rules):
            return cells
    return [column.convert(own) for column, own in zip(columns, cells, strict=True)]


def _breaks(rule: NumberRule, values: Array) -> Array:
    wrong: Array = values < max(rule.low, -MAX_VALUE)
    wrong |= values > min(rule.high, MAX_VALUE)
    if rule.kind in ("binary", "label", "count"):
        wrong |= np.floor(values) < values
    if rule.missing_remedy:
        wrong |= np.isnan(values)
    return wrong


def _scale_of(shape: str, value: float) -> float | None:
    """The signed power of ten that divides the shape's digits to give its value."""
    digits = re.sub("[^0-9]", "", shape)
    if math.isnan(value):
        return math.nan
    if not 0 < len(digits) <= _EXACT_DIGITS:
        return None
    scales = (math.copysign(10.0**power, value) for power in range(len(digits) + 1))
    return next((scale for scale in scales if int(digits) / scale == value), None)
