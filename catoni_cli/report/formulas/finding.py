"""Split a sentence of `--explain` into prose and formulas.

A formula is a run of words that look like mathematics. A wrong guess changes only the font
or the line breaks, since the pieces always add up to the sentence.
"""

import re
from itertools import groupby
from typing import NamedTuple

from catoni_cli.report.formulas.tokens import (
    EXTREME,
    PHRASES,
    PREFIX_OPERATORS,
    RELATIONS,
    is_symbol,
    split_tokens,
)

_WORD = re.compile(rf"(?:{EXTREME.pattern}|{PHRASES.pattern}|\S)+")
_FORMULA_CHARACTERS = re.compile(r"[\w .,+*/^=<>~|()\[\]-]+", re.ASCII)
_INFIX_OPERATORS = (*RELATIONS, "+", "-", "*", "/", "||")
_PUNCTUATION = ",;:."
# "exp(-L)" and "L = log(1/eps)" stay in their sentence, and "x = t * S/sqrt(n)" does not.
_MIN_DISPLAYED_TOKENS = 10


class Piece(NamedTuple):
    """A part of a sentence: either one whole formula, or the prose between two formulas."""

    text: str
    is_formula: bool


class Block(NamedTuple):
    """A part of a sentence that starts on a new line.

    A `displayed` block is one formula, and any punctuation that follows it.
    """

    pieces: list[Piece]
    displayed: bool


def _names_in(text: str) -> list[str]:
    return [token for token in split_tokens(text) if token[0].isalpha()]


def _looks_mathematical(word: str) -> bool:
    """Whether a word is mathematics by itself, as "X_i", "0.5" and "floor(n/2)" are."""
    word = word.rstrip(_PUNCTUATION)
    # "a" is usually the article, and "--eps" is a flag.
    if word.lstrip("(") in ("a", "A", *PREFIX_OPERATORS) or word.startswith("--"):
        return False
    if not _FORMULA_CHARACTERS.fullmatch(word):
        return False
    if EXTREME.fullmatch(word) or re.search(r"\w\(|\^", word):
        return True
    return all(is_symbol(name) or name in PREFIX_OPERATORS for name in _names_in(word))


def _belongs_to_formula(previous: str, word: str, following: str) -> bool:
    """Whether a word is part of a formula, given the words on each side of it."""
    # Any word beside an operator is an operand, as "excess" is in "excess <= 2 eta".
    if previous in _INFIX_OPERATORS or following in _INFIX_OPERATORS:
        return True
    # "sum D_i" is mathematics, and "the sum of" is not.
    if word in PREFIX_OPERATORS:
        return _looks_mathematical(following)
    # The "O." of "O. Catoni" is an initial.
    if re.fullmatch(r"[A-Z]\. [A-Z][a-z]+\S*", f"{word} {following}"):
        return False
    return _looks_mathematical(word)


def _open_brackets(text: str) -> int:
    return sum(map(text.count, "([")) - sum(map(text.count, ")]"))


def _is_formula(text: str) -> bool:
    """Whether a run of words is worth typesetting. "(2013)" and "0/1" are ordinary text."""
    if _open_brackets(text) or not _FORMULA_CHARACTERS.fullmatch(text):
        return False
    return (
        any(map(is_symbol, _names_in(text)))
        or any(word in _INFIX_OPERATORS for word in text.split())
        or bool(re.search(r"\w\(", text))
    )


def _candidate_spans(sentence: str) -> list[tuple[int, int]]:
    """Return the start and end of each run of mathematical words, without its punctuation."""
    matches = list(_WORD.finditer(sentence))
    words = ["", *(match[0] for match in matches), ""]
    spans: list[tuple[int, int]] = []
    start = None  # of the run that the next word may continue
    for index, match in enumerate(matches):
        previous, word, following = words[index : index + 3]
        in_brackets = (
            start is not None and _open_brackets(sentence[start : match.start()]) > 0
        )
        if not (in_brackets or _belongs_to_formula(previous, word, following)):
            start = None
            continue
        if start is None:
            start = match.start()
        else:
            spans.pop()
        spans.append((start, match.start() + len(word.rstrip(_PUNCTUATION))))
        if (
            word[-1] in _PUNCTUATION
            and _open_brackets(sentence[start : match.end()]) <= 0
        ):
            start = None
    return spans


def find_formulas(sentence: str) -> list[Piece]:
    """Split a sentence into pieces that are in turn prose, which may be empty, and a formula."""
    pieces, position = [], 0
    for start, end in _candidate_spans(sentence):
        if _is_formula(formula := sentence[start:end]):
            pieces += [Piece(sentence[position:start], False), Piece(formula, True)]
            position = end
    return [*pieces, Piece(sentence[position:], False)]


def _deserves_a_line(formula: str, prose_before: str) -> bool:
    """Whether to display a formula: it is long, or is a relation that no word leads into.

    In "In symbols: excess <= 2 eta, ..., if s < 1", the first is displayed and the last is not.
    """
    tokens = [token for token in split_tokens(formula) if token != " "]
    stands_alone = prose_before == "" or prose_before.endswith(": ")
    is_relation = any(token in RELATIONS for token in tokens)
    return len(tokens) >= _MIN_DISPLAYED_TOKENS or (stands_alone and is_relation)


def split_blocks(sentence: str) -> list[Block]:
    """Split a sentence into displayed formulas and the runs of text between them."""
    first_prose, *rest = find_formulas(sentence)
    # Each piece is paired with the number of its block. Displayed blocks have odd numbers.
    numbered = [(0, first_prose)]
    for formula, prose in zip(rest[::2], rest[1::2], strict=True):
        number, prose_before = numbered[-1]
        if not _deserves_a_line(formula.text, prose_before.text):
            numbered += [(number, formula), (number, prose)]
            continue
        words = prose.text.lstrip(_PUNCTUATION)
        punctuation = prose.text.removesuffix(words)
        numbered += [
            (number + 1, formula),
            (number + 1, Piece(punctuation, False)),
            (number + 2, Piece(words.lstrip(), False)),
        ]
    blocks = (
        Block([piece for _, piece in group if piece.text], displayed=number % 2 == 1)
        for number, group in groupby(numbered, key=lambda pair: pair[0])
    )
    return [block for block in blocks if block.pieces]
