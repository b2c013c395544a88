"""Work out which character separates the cells of a text table.

The head (the first lines) is split with each candidate, and also left as one column. The
trial that finds the names the user asked for, and explains the most rows, is chosen.
In the examples, " / " separates lines.
"""

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.reading.layout.dialect import ONE_COLUMN, with_plain_bars
from catoni_cli.reading.layout.splits import HeaderFit, TrialSplit, split_head
from catoni_cli.reading.settings import ReadSettings
from catoni_cli.reading.text.lines import TextPiece
from catoni_cli.reading.values.cells import has_decimal_comma, is_number, is_word

_CANDIDATES = "\t;|, "  # likeliest first, among those that fit equally well
# A trial stays in the running if it finds this proportion of the best one's data rows.
_NEARLY_ALL = 0.7


def choose_split(head: TextPiece, settings: ReadSettings) -> TrialSplit:
    """Return the head as split by the user's delimiter, or else by the likeliest one."""
    if settings.delimiter:
        return split_head(head, settings.delimiter, settings)
    wanted = settings.named_columns
    one_column = split_head(head, ONE_COLUMN, settings)
    splits = [
        split_head(head, delimiter, settings, min_width=2)
        for delimiter in _delimiters_present(head)
    ]
    if spaced := _spaced_decimal_commas(splits, settings):
        return spaced
    splits = _without_splits_of_free_text(splits, wanted)
    if named := [split for split in splits if split.find_names(wanted) is not None]:
        splits = named
        if one_column.find_names(wanted) is None:
            return _best_fitting(named)
    if not splits:
        return one_column
    best = _best_fitting(splits)
    # In "Ann,pass / Bo,took 3 tries", spaces find only a number inside prose. With no
    # better number in sight, rows of equal width are the only clue.
    may_be_prose = best.dialect.delimiter == " " and best.header_fit == HeaderFit.NONE
    if may_be_prose or not best.data_rows:
        even_splits = [split for split in splits if _has_even_rows(split, settings)]
        if even_splits and not one_column.data_rows:
            return even_splits[0]
    if not best.data_rows:
        return one_column
    return _split_or_one_column(best, one_column, settings)


def _delimiters_present(head: TextPiece) -> list[str]:
    """Return the candidates that occur in the head. " " stands for any run of blanks."""
    text = with_plain_bars(head.data)
    present = [delimiter for delimiter in _CANDIDATES if delimiter.encode() in text]
    # Columns may be aligned with runs of tabs: "a<tab><tab>1 / longer<tab>2".
    if "\t" in present and " " not in present:
        present.append(" ")
    return present


def _spaced_decimal_commas(
    splits: list[TrialSplit], settings: ReadSettings
) -> TrialSplit | None:
    """Return the split at spaces if every line is like "1,5 2,5", with decimal commas.

    Commas give such lines one width too, but leave cells such as "5 2". If those are numbers
    as well, as the "5 200" of "1,5 200,5" is, only the user can tell.
    """
    by_delimiter = {split.dialect.delimiter: split for split in splits}
    spaced, at_commas = by_delimiter.get(" "), by_delimiter.get(",")
    # Tabs count as spaces in that trial, but have a trial of their own.
    if not spaced or not at_commas or "\t" in by_delimiter or settings.decimal == ".":
        return None
    cells = [cell for row in spaced.rows for cell in row.cells]
    if spaced.evenness < 1 or not all(map(is_number, cells)):
        return None
    if not any(map(has_decimal_comma, cells)):
        return None
    comma_cells = (cell for row in at_commas.rows for cell in row.cells)
    commas_fit = at_commas.evenness == 1 and all(map(is_number, comma_cells))
    if commas_fit and settings.decimal is None:
        example = spaced.rows[0]
        raise InputError(
            f"line {example.line}: {quoted(example.text)} may be split at its spaces or at "
            "its commas; pass --delimiter space or --delimiter ,"
        )
    return spaced


def _without_splits_of_free_text(
    splits: list[TrialSplit], wanted: tuple[str, ...]
) -> list[TrialSplit]:
    """Drop the candidates that only cut up the text inside another delimiter's cells.

    Under "name,result,note", spaces find the name in "Ann,pass,good result here" and
    a number in "Bo,fail,took 3 tries". But commas give every line the same width.
    """
    splits = [split for split in splits if not _names_too_late(split, splits, wanted)]
    if not any(_is_rectangular(split, wanted) for split in splits):
        return splits
    return [
        split
        for split in splits
        if _is_rectangular(split, wanted)
        # A header such as "name x<tab>y" is split by both spaces and tabs.
        or (split.evenness == 1 and split.find_names(wanted) == 0)
    ]


def _is_rectangular(split: TrialSplit, wanted: tuple[str, ...]) -> bool:
    """Whether a delimiter other than spaces gives every line below the titles one width."""
    rows = split.rows[split.find_names(wanted) or 0 :]
    same_width = all(len(row.cells) == split.width for row in rows)
    return same_width and _is_mostly_delimited(split)


def _is_mostly_delimited(split: TrialSplit) -> bool:
    """Whether a delimiter other than spaces gives most rows the same width."""
    return split.dialect.delimiter != " " and split.evenness > 0.5


def _names_too_late(
    split: TrialSplit, rivals: list[TrialSplit], wanted: tuple[str, ...]
) -> bool:
    """Whether a trial finds the names only below the header that a rival finds.

    Unlike the test of widths, this still works if there is a footnote or a broken row.
    """
    if (index := split.find_names(wanted)) is None:
        return False
    return any(
        rival.rows[rival_index].line < split.rows[index].line
        for rival in filter(_is_mostly_delimited, rivals)
        if (rival_index := rival.find_names(wanted)) is not None
    )


def _has_even_rows(split: TrialSplit, settings: ReadSettings) -> bool:
    """Whether the rows are even enough in width to show the delimiter without numbers."""
    if split.dialect.delimiter == " ":
        # Any prose has spaces. "not ok / all good" is split only if words are values and
        # the user asks for a later column, as with -c 2.
        later_positions = {str(column + 1) for column in range(1, split.width)}
        asked_for = bool(set(settings.named_columns) & later_positions)
        return settings.words_are_values and asked_for and split.evenness == 1
    return split.evenness > 0.5 if settings.words_are_values else split.evenness == 1


def _best_fitting(splits: list[TrialSplit]) -> TrialSplit:
    """Return the trial that explains the head best, or the earliest of several that tie."""
    most_data_rows = max(len(split.data_rows) for split in splits)

    def merit(split: TrialSplit) -> tuple[bool, int, int, bool]:
        """The criteria, most important first."""
        rows = split.data_rows
        explains_most = len(rows) >= _NEARLY_ALL * most_data_rows
        # In "Title / 1,5 2,5 / 3,5 4,5", spaces give numbers where commas give "5 2".
        only_numbers = bool(rows) and all(map(is_number, rows[0].cells))
        return explains_most, split.header_fit, len(rows), only_numbers

    return max(splits, key=merit)


def _split_or_one_column(
    split: TrialSplit, one_column: TrialSplit, settings: ReadSettings
) -> TrialSplit:
    """Choose between the best delimiter and none, or refuse if a guess would matter."""
    delimiter = split.dialect.delimiter
    if len(one_column.data_rows) < len(split.data_rows):
        return split
    # "a,b / 1,5" has two columns. But "wait time / 12 ms" may have one.
    if split.header_fit == HeaderFit.EXACT and delimiter != " ":
        return split
    if len(one_column.data_rows) > len(split.data_rows):
        return one_column
    if any(map(is_word, split.data_rows[0].cells)):  # the "ms" of "12 ms"
        return one_column

    # Every row is like "1,5" or "1 500": one number, or else two.
    if delimiter == settings.decimal:
        return one_column
    needs_two_columns = settings.needs_several_columns or "2" in settings.named_columns
    if split.header_fit != HeaderFit.NONE or needs_two_columns:
        return split
    if split.has_pandas_default_header:
        return split
    # "time / 1,5 / 1,7" has one name, and its first cells cannot be the names of rows.
    first_cells = [row.cells[0] for row in split.data_rows]
    could_be_row_names = len(set(first_cells)) == len(first_cells)
    if settings.decimal or (split.cells_above_numbers and not could_be_row_names):
        return one_column
    example = one_column.data_rows[0]
    raise InputError(
        f"line {example.line}: {quoted(example.cells[0])} may be one number or several "
        "cells; pass --decimal , (or --decimal .) for one number, "
        f"or --delimiter {delimiter!r} for cells"
    )
