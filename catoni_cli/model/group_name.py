"""A group's name, such as `new / Oslo`, and the way back from it to its labels.

A group has a label for its file and for each --by column. Its name joins them, and is what the
records carry. A label may itself hold " / ", and then the name alone does not say where the
labels meet, so such names keep their labels with them.
"""

LABEL_SEPARATOR = " / "


class _NameWithLabels(str):
    """A group's name, together with the labels that it was made from."""

    labels: tuple[str, ...]


def name_groups(labels: list[list[str]]) -> list[str]:
    """Return each group's name. `labels` has a list for each column, with an entry for each group."""
    labels_by_group = zip(*labels, strict=True)
    # The spaces also catch a label such as "a /", which makes a separator once it is joined.
    if any(LABEL_SEPARATOR in f" {' '.join(column)} " for column in labels):
        return list(map(_name_with_labels, labels_by_group))
    # There may be millions of groups, and plain strings are much quicker to make and print.
    if len(labels) == 1:
        return labels[0]
    return list(map(LABEL_SEPARATOR.join, labels_by_group))


def _name_with_labels(labels: tuple[str, ...]) -> str:
    name = _NameWithLabels(LABEL_SEPARATOR.join(labels))
    name.labels = labels
    return name


def labels_of(name: str) -> tuple[str, ...]:
    """Return the labels from which `name_groups` made this name."""
    if isinstance(name, _NameWithLabels):
        return name.labels
    return tuple(name.split(LABEL_SEPARATOR))
