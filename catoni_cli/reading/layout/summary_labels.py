"""Recognise the labels of summary rows, such as "Total", "macro avg" or "pack_mean".

A summary row holds a statistic of other rows. Its label is the text in one of its first
columns. This module looks at labels alone; `summaries.py` also weighs the numbers.
"""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from catoni_cli.reading.raw_rows import RawRows
from catoni_cli.reading.values.cells import is_word, normalize_label

# The kinds of label, as patterns for `is_labelled`. Each has some translations.
# "Total" or "Subtotal": a summary whatever the numbers are, unless it is a category.
TOTAL = r"(grand |sub-?)?total(e?s|e)?|totaal|aggregated|(ins)?gesamt|合计|总计|итого"
_SUM_WORDS = r"sum|summe|somme|suma|summa"
_MEAN_WORDS = r"mean|average|avg|mittelwert|moyenne|promedio"
_OVERALL = r"overall|ergebnis|总体"
# "Total sales", "East total" or "Sum": a summary if its value is a sum of other rows.
SUM = rf"total\W.*|.*\Wtotal|{_SUM_WORDS}|gesamt\w+"
# "Average" or "Class mean": a summary if its value is a mean of other rows.
MEAN = rf"(.*\W)?({_MEAN_WORDS})"
# "All" or "Overall": a summary if its value is either.
SUM_OR_MEAN = rf"all|{_OVERALL}"
# "weighted avg": a summary if it stands on the last row and on no other.
CLOSING_SUMMARY = rf"{_SUM_WORDS}|{_MEAN_WORDS}|{_OVERALL}|.*\Wavg"
# These are never compared with the numbers, but their rows are left out of the sums.
_OTHER_STATISTICS = r"median|min|max|std|stddev|stdev"
ANY_STATISTIC = f"{TOTAL}|{SUM}|{MEAN}|{SUM_OR_MEAN}|{_OTHER_STATISTICS}"
# Google Benchmark names the statistics of a benchmark "pack" as "pack_mean" and so on.
BENCHMARK_AGGREGATE = r"(?P<benchmark>.+)_(mean|median|stddev|cv|BigO|RMS)"

# A coarse filter for whole columns, which looks at how a label starts or ends.
# The search folds the case of ASCII letters only, so Russian is spelled in three ways.
SUMMARY_LIKE = (
    r"^[^a-z]*(tota|(ins)?gesamt|sub-?tota|grand tota)|合计|总计|Итого|итого|ИТОГО|(^|[^a-z])"
    rf"(total|aggregated|{_SUM_WORDS}|{_MEAN_WORDS}|{SUM_OR_MEAN}|{_OTHER_STATISTICS}|cv|bigo)"
    r"[^a-z]*$"
)
# A coarser filter for raw bytes. A summary's label in ASCII has all the letters of one
# of these sets: "total" has "al", and "sum" has "smu". The sets share their first
# letters, since it takes a whole pass over the bytes to find that a letter is absent.
_LETTER_SETS = (
    b"al smu smo amen agv agmt agdr amdn nmi amx sdt cv sgbr lwmt nymo opmd obg".split()
)

# A label that comes this often may be a category, as in "full", "partial", "total".
CATEGORY_MIN_ROWS = 3

# A longer text is prose, such as a test question that ends "how many are there in total?".
_MAX_LABEL_LENGTH = 80
_MAX_LABEL_COLUMNS = 3
_COLUMNS_INSPECTED = 100
_ROWS_INSPECTED = 50


def find_label_columns(sample: list[list[str]], candidates: Sequence[int]) -> list[int]:
    """Return the columns, among the candidates, where a summary's label would stand.

    They are the first ones that mostly hold words in `sample`, the table's first rows.
    The very first candidate always counts, since "Total" may follow 2021, 2022, 2023.
    """
    columns = []
    for column in candidates[:_COLUMNS_INSPECTED]:
        cells = [row[column] for row in sample[:_ROWS_INSPECTED]]
        if column == candidates[0] or 2 * sum(map(is_word, cells)) >= len(cells):
            columns.append(column)
    return columns[:_MAX_LABEL_COLUMNS]


def may_hold_summary(text: bytes) -> bool:
    """Return False if the text lacks the letters to spell any summary's label.

    Most large files do, and then their labels need not be parsed at all.
    """
    if np.frombuffer(text, np.uint8).max() < ord("A"):
        return False
    if not text.isascii():
        return True

    @cache
    def has_letter(letter: int) -> bool:
        return letter in text or ord(chr(letter).upper()) in text

    return any(all(map(has_letter, letters)) for letters in _LETTER_SETS)


def label_at(rows: RawRows, row: int, column: int) -> str:
    """Return a cell as a label, even if its column has not been parsed as text."""
    if column in rows.texts:
        return normalize_label(str(rows.texts[column].cell_at(row)))
    return normalize_label(rows.text_at(row, column))


def is_labelled(kind: str, label: str) -> bool:
    """Whether a label matches a pattern, ignoring case and marks such as **Total:**."""
    if len(label) > _MAX_LABEL_LENGTH:
        return False
    return re.fullmatch(rf"\W*({kind})\W*", label, re.IGNORECASE) is not None


def is_benchmark_aggregate(label: str, label_above: str) -> bool:
    """Whether a label names one of Google Benchmark's statistics of the rows above it."""
    aggregate = re.fullmatch(BENCHMARK_AGGREGATE, label)
    if not aggregate:
        return False
    # "pack_mean" is a statistic under "pack" or under "pack_median". Under another
    # "pack_mean" it is only the name of something that was measured twice.
    benchmark_above = label_above
    if label_above != label and (
        aggregate_above := re.fullmatch(BENCHMARK_AGGREGATE, label_above)
    ):
        benchmark_above = aggregate_above["benchmark"]
    # "pack_BigO" stands under "pack/1024", so the names need not agree.
    return aggregate["benchmark"] == benchmark_above or label.endswith("_BigO")
