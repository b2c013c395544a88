"""Rows that sum up other rows. They have the shape of data, so they are refused, never dropped."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.reading.cells import is_missing, is_word, spelling, tidy_label
from catoni_cli.reading.layout.roles import MARKED_NOTE
from catoni_cli.reading.rows import Numbers, RowError, Rows, Texts
from catoni_cli.reading.settings import Array

_CERTAIN = (
    r"(grand |sub-?)?total(e?s|e)?|totaal|aggregated|(ins)?gesamt|合计|总计|итого"
)
_SUM_WORDS = r"sum|summe|somme|suma|summa"
_MEAN_WORDS = r"mean|average|avg|mittelwert|moyenne|promedio"
_OVERALL = r"overall|ergebnis|总体"
_SUMS = rf"total\W.*|.*\Wtotal|{_SUM_WORDS}|gesamt\w+"
_MEANS = rf"(.*\W)?({_MEAN_WORDS})"
_EITHER = rf"all|{_OVERALL}"
_CERTAIN_IF_LAST = rf"{_SUM_WORDS}|{_MEAN_WORDS}|{_OVERALL}|.*\Wavg"
_OTHER_STATISTICS = r"median|min|max|std|stddev|stdev"
_AGGREGATE = r"(?P<of>.+)_(mean|median|stddev|cv|BigO|RMS)"  # Google Benchmark's
_SUSPECT = f"{_CERTAIN}|{_SUMS}|{_MEANS}|{_EITHER}|{_OTHER_STATISTICS}"
# Every such label starts or ends so. The search folds the case of ASCII letters only.
SUMMARY_LIKE = (
    r"^[^a-z]*(tota|(ins)?gesamt|sub-?tota|grand tota)|合计|总计|Итого|итого|ИТОГО|(^|[^a-z])"
    rf"(total|aggregated|{_SUM_WORDS}|{_MEAN_WORDS}|{_EITHER}|{_OTHER_STATISTICS}|cv|bigo)"
    r"[^a-z]*$"
)
# Every such label in ASCII has all the letters of one of these. They share their first
# letters, since it takes a whole pass to find that one is absent.
_LETTERS = (
    b"al smu smo amen agv agmt agdr amdn nmi amx sdt cv sgbr lwmt nymo opmd obg".split()
)

_LABEL_COLUMNS = 2
_MOST_SUSPECTS = 200  # beyond these, only a word that is certain adds more
_KEEPS_COMING = 3  # times that a label comes, to be a category
_KEEP = "or keep it with --skip-footer 0"


def label_columns(sample: list[list[str]], candidates: Sequence[int]) -> list[int]:
    """Where a summary's label would stand: the first column, and the first ones of text."""
    found = []
    for index in candidates[:100]:
        cells = [row[index] for row in sample[:50]]
        if index == candidates[0] or 2 * sum(map(is_word, cells)) >= len(cells):
            found.append(index)
    return found[: _LABEL_COLUMNS + 1]


def may_hold_summary(text: bytes) -> bool:
    """A quick way to rule one out: most large files lack the very letters."""
    if np.frombuffer(text, np.uint8).max() < ord("A"):
        return False
    if not text.isascii():
        return True

    @cache
    def has(letter: int) -> bool:
        return letter in text or ord(chr(letter).upper()) in text

    return any(all(map(has, letters)) for letters in _LETTERS)


class _Tally(NamedTuple):
    rows: int
    sums: Array  # for each number column
    counts: Array  # of the values present

    def plus(self, other: "_Tally", sign: int = 1) -> "_Tally":
        return _Tally(
            self.rows + sign * other.rows,
            self.sums + sign * other.sums,
            self.counts + sign * other.counts,
        )


def _tally(numbers: Numbers, stop: int | None = None, start: int = 0) -> _Tally:
    if isinstance(numbers, np.ndarray):
        block = numbers[:, start:stop]
        known = ~np.isnan(block)
        return _Tally(block.shape[1], block.sum(axis=1, where=known), known.sum(axis=1))
    parts = [values[start:stop] for values in numbers]
    sums = np.array([part.sum() for part in parts])
    counts = np.full(len(parts), parts[0].size)
    for index in np.flatnonzero(np.isnan(sums)):
        present = ~np.isnan(parts[index])
        sums[index], counts[index] = parts[index].sum(where=present), present.sum()
    return _Tally(parts[0].size, sums, counts)


class _Suspect(NamedTuple):
    place: str
    column: int
    label: str
    own: _Tally
    before: _Tally  # of all the rows above it


def _label(rows: Rows, row: int, column: int) -> str:
    at_hand = column in rows.texts
    return tidy_label(
        str(rows.texts[column].at(row)) if at_hand else rows.text_at(row, column)
    )


def _is(kind: str, label: str) -> bool:
    return re.fullmatch(rf"\W*({kind})\W*", label, re.IGNORECASE) is not None


def _is_aggregate(label: str, above: str) -> bool:
    """pack_mean under pack, or under pack_median."""
    if not (aggregate := re.fullmatch(_AGGREGATE, label)):
        return False
    sibling = re.fullmatch(_AGGREGATE, above) if above != label else None
    under = sibling["of"] if sibling else above
    return aggregate["of"] == under or label.endswith("_BigO")


def _agrees(label: str, own: _Tally, others: _Tally) -> bool:
    """Whether a value of the row is the sum or the mean that its label names."""
    certain = _is(_CERTAIN, label)
    as_sum = certain or not label or _is(f"{_SUMS}|{_EITHER}", label)
    as_mean = _is(f"{_MEANS}|{_EITHER}", label)
    # Two rows are often equal by chance, above all where a value is 0 or 1.
    enough = others.counts >= np.where(certain & (own.sums != 1), 1, 2)
    if as_sum and (enough & _adds_up(own, others)).any():
        return True
    return as_mean and any(
        abs(own.sums[at] - others.sums[at] / others.counts[at])
        <= _rounding(own.sums[at])
        for at in np.flatnonzero(enough & (own.counts > 0))
    )


def _adds_up(own: _Tally, others: _Tally) -> Array:
    """For each column. A printed total may be rounded, or be the sum of values that were."""
    close = np.isclose(others.sums, own.sums, rtol=1e-3, atol=0)
    return np.asarray(close & (own.sums != 0))


def _rounding(value: float) -> float:
    """How far a number may be from this one, if it was printed to two figures or more."""
    digits, _, power = np.format_float_scientific(value).partition("e")
    last_place = min(int(power) - max(len(digits.partition(".")[2]), 1), 0)
    return max(0.6 * 10.0**last_place, 1e-6 * abs(value)) if value else 0.0


class Summaries:
    """Some labels say so alone, unless they keep coming. Others need the numbers to agree.

    `footer_flag` gives the flag that drops the row at a place with all below it, if any does.
    """

    def __init__(
        self,
        names: list[str],
        columns: list[int],
        sample: list[list[str]],
        width: int,
        footer_flag: Callable[[str], str | None],
        live: bool,
        of_counts: bool,
    ) -> None:
        self._footer_flag, self._live, self._of_counts = footer_flag, live, of_counts
        self._names, self._columns, self._sample = names, columns, sample
        self._total = _Tally(0, np.zeros(width), np.zeros(width, dtype=int))
        self._suspects: list[_Suspect] = []
        self._times_seen = Counter[str]()
        self._positive, self._negative = np.zeros((2, width), dtype=int)
        self._latest = deque[tuple[Rows, int]](maxlen=2)
        self._earliest: list[tuple[Rows, int]] = []
        self._first_values = self._last_values = self._total

    def first_certain(self, rows: Rows) -> tuple[int, InputError] | None:
        """The first row whose label alone makes it a summary."""
        found = []
        for column, texts, matches in self._matches(rows):
            cells, first_rows, _ = texts[matches].distinct
            for label, row in zip(
                map(str, cells), matches[first_rows].tolist(), strict=True
            ):
                if error := self._if_certain(tidy_label(label), rows, row, column):
                    found.append((row, error))
                    break
        return min(found, key=lambda one: one[0], default=None)

    def _if_certain(
        self, label: str, rows: Rows, row: int, column: int
    ) -> InputError | None:
        above = ""
        if row or self._latest:
            above = _label(*((rows, row - 1) if row else self._latest[-1]), column)
        if _is_aggregate(label, above):
            return self._refusal(rows.place_of(row), column, [label])
        if (above, label) == ("mean", "std"):
            return InputError(
                f"{rows.place_of(row)} is labelled 'std' under 'mean', as in a summary by "
                f"describe(); give the rows that it describes, {_KEEP}"
            )
        return None

    def behind_fault(self, rows: Rows, row: int) -> InputError | None:
        """The true cause, if a row whose value was refused is labelled as a summary."""
        for column in rows.texts.keys() & self._columns:
            if _is(_CERTAIN, label := _label(rows, row, column)):
                return self._refusal(rows.place_of(row), column, [label])
        return None

    def _new_suspects(self, rows: Rows) -> dict[int, tuple[int, str]]:
        """By row: the column of its label, and the label."""
        found: dict[int, tuple[int, str]] = {}
        for column, texts, matches in self._matches(rows):
            cells, _, indices = texts[matches].distinct
            for index, label in enumerate(tidy_label(str(cell)) for cell in cells):
                room = _MOST_SUSPECTS - self._times_seen.total()
                if _is(_CERTAIN, label):
                    room = _MOST_SUSPECTS - self._times_seen[label]
                if room > 0 and _is(_SUSPECT, label):
                    own = matches[indices == index][:room].tolist()
                    found = dict.fromkeys(own, (column, label)) | found
                    self._times_seen[label] += len(own)
        return found

    def take(self, rows: Rows, numbers: Numbers) -> None:
        labels = self._new_suspects(rows)
        for row in sorted(labels):
            own, before = (
                _tally(numbers, row + 1, row),
                self._total.plus(_tally(numbers, row)),
            )
            column, label = labels[row]
            # A stream cannot wait for its end, so a total of the rows above is refused now.
            if self._live and _is(_CERTAIN, label):
                total = _adds_up(own, before) & (before.counts > 1) & (own.sums != 1)
                if total.any():
                    raise RowError(row, column, "it is a total")
            self._suspects.append(
                _Suspect(rows.place_of(row), column, label, own, before)
            )
        if not self._earliest:
            self._first_values = _tally(numbers, 1)
        self._earliest += [
            (rows, row) for row in range(len(rows))[: 2 - len(self._earliest)]
        ]
        self._total = self._total.plus(_tally(numbers))
        self._positive += [np.count_nonzero(values > 0) for values in numbers]
        self._negative += [np.count_nonzero(values < 0) for values in numbers]
        self._latest += [(rows, row) for row in range(len(rows))[-2:]]
        self._last_values = _tally(numbers, None, -1)

    def finish(self) -> None:
        """Now that every row is known, refuse any whose label and numbers agree."""
        by_label = defaultdict(list)
        for index, suspect in enumerate(self._suspects):
            by_label[suspect.column, suspect.label].append(index)
        plain = self._total
        for suspect in self._suspects:
            plain = plain.plus(suspect.own, -1)
        for (column, label), members in by_label.items():
            if self._all_agree(members, plain):
                alone = [name for (_, name), own in by_label.items() if len(own) == 1]
                labels = list(dict.fromkeys([label, *alone]))
                raise self._refusal(self._suspects[members[0]].place, column, labels)
        if len(self._latest) == 2:
            self._refuse_footnote()
            self._judge_end(self._latest[1], self._latest[0], self._last_values)
            self._judge_end(self._earliest[0], self._earliest[1], self._first_values)

    def _matches(self, rows: Rows) -> list[tuple[int, Texts, Array]]:
        present = [(at, rows.texts[at]) for at in self._columns if at in rows.texts]
        found = [
            (at, texts, texts.rows_matching(SUMMARY_LIKE)) for at, texts in present
        ]
        return [match for match in found if match[2].size]

    def _all_agree(self, members: list[int], plain: _Tally) -> bool:
        first = self._suspects[members[0]]
        certain = _is(_CERTAIN, first.label)
        if certain and (
            len(members) < _KEEPS_COMING or self._another_column_agrees(first)
        ):
            return True
        if len(members) == 1:
            # A closing mean may be rounded or weighted past recognition.
            last = first.before.rows == self._total.rows - 1 > 1
            if last and _is(_CERTAIN_IF_LAST, first.label):
                return True
            rest = self._total.plus(first.own, -1)
            others = (rest, plain, first.before, *self._blocks_beside(members[0]))
            agreed = any(_agrees(first.label, first.own, rows) for rows in others)
            return agreed or self._another_column_agrees(first)
        own = [self._suspects[index].own for index in members]
        constant = all((one.sums == first.own.sums).all() for one in own)
        if constant and not certain and len(members) >= _KEEPS_COMING:
            return False  # so regular a label is a category, whatever agrees with it
        if any(
            _agrees(first.label, one, self._total.plus(one, -1))
            for one in (own[0], own[-1])
        ):
            return True
        beside = zip(*map(self._blocks_beside, members), strict=True)
        needed = len(own) // 2 + 1 if certain else len(own)
        return any(
            sum(map(_agrees, [first.label] * len(own), own, blocks)) >= needed
            for blocks in beside
        )

    def _blocks_beside(self, index: int) -> tuple[_Tally, _Tally]:
        """The rows back to the suspect before, and those down to the next one."""
        suspects = self._suspects
        above = suspects[index].before
        if index:
            above = above.plus(
                suspects[index - 1].before.plus(suspects[index - 1].own), -1
            )
        end = suspects[index + 1].before if index + 1 < len(suspects) else self._total
        return above, end.plus(suspects[index].before.plus(suspects[index].own), -1)

    def _another_column_agrees(self, suspect: _Suspect) -> bool:
        """In the head, the unused columns are known too: a count adds up where a rate does not."""
        labels = [tidy_label(row[suspect.column]) for row in self._sample]
        if suspect.label not in labels:
            return False
        rows = self._sample[: labels.index(suspect.label) + 1]
        for cells in list(zip(*rows, strict=True))[:100]:
            values = np.array(
                [spelling(cell).with_point for cell in cells], dtype=float
            )
            # A constant or a counter.
            uninformative = np.unique(np.diff(values)).size < 2
            own, above = _tally([values], None, -1), _tally([values], -1)
            if not uninformative and _agrees(suspect.label, own, above):
                return True
        return False

    def _refuse_footnote(self) -> None:
        rows, row = self._latest[1]
        if 0 not in self._columns or 0 not in rows.texts:
            return
        above, label = (_label(*one, 0) for one in self._latest)
        noted = [re.match(MARKED_NOTE, one, re.IGNORECASE) for one in (label, above)]
        if noted[0] and not noted[1]:
            raise self._end_refusal(rows.place_of(row), 0, label, "like a footnote")

    def _judge_end(
        self, end: tuple[Rows, int], neighbour: tuple[Rows, int], own: _Tally
    ) -> None:
        """The first or last row is a total, in any language, if it is the sum of the rest."""
        rest = self._total.plus(own, -1)
        adds_up = _adds_up(own, rest)
        # Beside SQL's subtotals, the rest add up to it once for each label that it lacks.
        lacking = sum(is_missing(_label(*end, column)) for column in self._columns)
        for times in (lacking, 2**lacking - 1) if lacking > 1 else ():
            adds_up |= _adds_up(own._replace(sums=times * own.sums), rest)
        # The counts include the row itself.
        of_two = adds_up & (self._positive + self._negative > 2)
        of_three = adds_up & (self._positive > 3) & (self._negative == 0)
        for column in self._columns if of_two.any() else ():
            label, beside = _label(*end, column), _label(*neighbour, column)
            if is_missing(label):
                total = not is_missing(beside)
            elif _is(f"{_CERTAIN}|{_SUMS}|{_EITHER}", label):
                total = self._times_seen[label] < _KEEPS_COMING or of_three.any()
            else:
                in_head = sum(tidy_label(row[column]) == label for row in self._sample)
                word = is_word(label) and not re.fullmatch("[a-zA-Z]", label)
                alone = word and label != beside and in_head <= 1
                # Of very many columns, one may add up by chance.
                total = alone and 2 * of_three.sum() >= own.counts.sum()
                # Counts all add up in a total, and two rows of them are usual.
                if self._of_counts:
                    every = (adds_up | (own.sums + rest.sums == 0)).all()
                    total = (
                        alone and every and (of_three.any() or end is self._latest[1])
                    )
            if total:
                cause = "and equals the total of the other rows"
                raise self._end_refusal(end[0].place_of(end[1]), column, label, cause)

    def _end_refusal(
        self, place: str, column: int, label: str, cause: str
    ) -> InputError:
        if flag := self._footer_flag(place):
            drop = f"drop it with {flag}"
        else:
            drop = f"drop every row so labelled with {self._filter(column, label)}"
        return InputError(
            f"{place} is labelled {quoted(label)}, {cause}; {drop}, {_KEEP}"
        )

    def _filter(self, column: int, label: str) -> str:
        import shlex

        return f"--where {shlex.quote(f'{self._names[column]}!={label}')}"

    def _refusal(self, place: str, column: int, labels: list[str]) -> InputError:
        kinds = [one for one in self._names if one.endswith("run_type")]
        if not re.fullmatch(_AGGREGATE, labels[0]):
            filters = (self._filter(column, label) for label in labels[:8])
            drop = f"drop every row so labelled with {' '.join(filters)}"
        elif kinds:
            drop = f"drop such rows with --where {kinds[0]}=iteration"
        else:
            drop = "drop such rows with grep -vE '_(mean|median|stddev|cv|BigO|RMS)\\b'"
        return InputError(
            f"{place} is labelled {quoted(labels[0])} and looks like a summary of other "
            f"rows, such as a total; {drop}, {_KEEP}"
        )
