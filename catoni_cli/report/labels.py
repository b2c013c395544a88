"""Say once what all the labels share."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

PARTS = " / "  # between a group's file and its label in each --by column
_HOLE = "*"
_PART = f"({PARTS})"
# Punctuation, unless it is a decimal point, and the humps of CamelCase.
_WORD = rf"({PARTS}|(?!(?<=\d)\.\d)[\W_])|(?<=[a-z])(?=[A-Z])"
_SHORT = 30  # such a label is read at a glance, so only its whole parts are left out
_LEAST_SAVING = 12  # characters, for which a reader will look above the table
_SHORTEST_ANCHOR = 4
_MOST_LABELS, _LONGEST = 2000, 400


def factored(
    labels: list[str], title: str, compared: str | None = None
) -> tuple[list[str], list[str]]:
    """What is each label's own, and a line that gives the rest, if that is worth it.

    The group that is `compared` needs no line, since the sentences name it.
    """
    if len(labels) > _MOST_LABELS or max(map(len, labels)) > _LONGEST:
        return labels, []
    distinct = list(dict.fromkeys(labels))
    by_words = [(_WORD, _LEAST_SAVING)] if max(map(len, distinct)) > _SHORT else []
    for splitter, saving in [*by_words, (_PART, 1)]:
        words = [list(filter(None, re.split(splitter, one))) for one in distinct]
        pieces = list(_pieces(words))
        shared = "".join(piece for piece in pieces if isinstance(piece, str))
        holes = [piece for piece in pieces if not isinstance(piece, str)]
        own = list(map(", ".join, zip(*holes, strict=True)))
        clear = _HOLE not in shared and len(set(own)) == len(distinct)
        if clear and len(shared.replace(PARTS, "")) >= saving:
            pattern = "".join(one if isinstance(one, str) else _HOLE for one in pieces)
            shorter = dict(zip(distinct, own, strict=True))
            line = f"{title.capitalize()} names in full (a row fills in each {_HOLE}): {pattern}"
            rest = [part for part in pattern.split(PARTS) if part != _HOLE]
            lines = [] if rest == [compared] else [line]
            return [shorter[label] for label in labels], lines
    return labels, []


def _pieces(labels: Sequence[list[str]]) -> Iterator[str | list[str]]:
    """In order: a text that all have, or a text for each, which is never empty."""
    first, spare = labels[0], min(map(len, labels)) - 1
    if all(label == first for label in labels):
        yield "".join(first)
    elif spare > 0 and (start := _alike(labels, range(spare))):
        yield "".join(first[:start])
        yield from _pieces([label[start:] for label in labels])
    elif spare > 0 and (end := _alike(labels, range(-1, -1 - spare, -1))):
        yield from _pieces([label[:-end] for label in labels])
        yield "".join(first[-end:])
    elif anchor := _anchor(labels):
        cuts = [(label, label.index(anchor, 1)) for label in labels]
        yield from _pieces([label[:cut] for label, cut in cuts])
        yield from _pieces([label[cut:] for label, cut in cuts])
    else:
        yield list(map("".join, labels))


def _alike(labels: Sequence[list[str]], places: range) -> int:
    """How many of these places in a row hold the same word in every label."""
    same = (len({label[place] for label in labels}) == 1 for place in places)
    return sum(takewhile(bool, same))


def _anchor(labels: Sequence[list[str]]) -> str | None:
    """A word that is inside every label."""
    common = set.intersection(*(set(label[1:-1]) for label in labels))
    long = (
        word for word in labels[0] if len(word) >= _SHORTEST_ANCHOR or word == PARTS
    )
    return next((word for word in long if word in common), None)
