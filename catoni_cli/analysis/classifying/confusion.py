"""Read each row's group, predicted class and true class, for `catoni metrics`.

The result holds all that a confusion matrix would, but keeps the rows apart and in order,
because the check for independence needs that. Columns that cannot be a classifier's predictions
and truth are refused here. A "stray" is a predicted class that never occurs in the truth.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.classifying import mistakes
from catoni_cli.analysis.classifying.class_codes import (
    ClassEncoder,
    ClassKey,
    class_key,
    recode,
)
from catoni_cli.analysis.classifying.independence import (
    ClassifierRows,
    largest_variance_factors,
)
from catoni_cli.analysis.rows.chunks.row_source import RowSource
from catoni_cli.analysis.rows.designs.labelled_samples import locate_message
from catoni_cli.analysis.rows.grouping.groups import (
    GroupCoder,
    group_names,
    natural_order,
)
from catoni_cli.analysis.rows.roles import ColumnRole
from catoni_cli.errors import InputError
from catoni_cli.model.wording import count_with_noun, join_with_and, quote_list
from catoni_cli.numerics.arrays import Array, require

_MAX_CLASSES = 100_000
_MAX_MERGES_NAMED = 3  # in the stated assumptions; any more are only counted
# With several groups, fewer stray rows than this in one of them may be mere chance.
_MIN_STRAY_ROWS_IN_A_GROUP = 10


@dataclass(frozen=True, kw_only=True)
class ClassifiedRows:
    """The rows that have both a prediction and a truth, as integer codes in the file's order.

    Class codes below `true_classes` occur in the truth. Any higher ones are strays.
    """

    group_codes: Array  # shape (rows,); indices into `group_names`
    predicted: Array  # shape (rows,); indices into `class_names`
    truth: Array  # likewise
    group_names: Array  # shape (groups,), in natural order
    missing: Array  # shape (groups,); the number of rows that were skipped
    class_codes: dict[ClassKey, int]  # in the order of the codes
    class_names: list[str]
    true_classes: int
    # The spellings of each word that the truth spells in several ways.
    merged_true_spellings: list[list[str]]
    merges_spellings: bool  # some class is spelled in several ways, in either column

    @property
    def stray_names(self) -> list[str]:
        """The predicted classes that never occur in the truth."""
        return self.class_names[self.true_classes :]

    @property
    def caveat(self) -> str:
        """A clause for the stated assumptions on which spellings were merged, if any were."""
        clauses = [
            f"{quote_list(spellings, 3)} are one class"
            for spellings in self.merged_true_spellings
        ]
        if unnamed := clauses[_MAX_MERGES_NAMED:]:
            clauses[_MAX_MERGES_NAMED:] = [f"likewise for {len(unnamed)} more"]
        return f", where {join_with_and(clauses)}" if clauses else ""

    @property
    def notices(self) -> list[str]:
        """A notice that stray predictions were counted as wrong, if there are any."""
        if not self.stray_names:
            return []
        stray_rows = int(np.count_nonzero(self.predicted >= self.true_classes))
        predictions = count_with_noun(stray_rows, "prediction")
        strays = quote_list(self.stray_names, 3)
        return [f"counted {predictions} as wrong, since the truth is never {strays}"]

    def group_sizes(self) -> Array:
        """Return each group's number of rows, without those that were skipped."""
        return np.bincount(self.group_codes, minlength=self.group_names.size)

    def variance_factors(self, *, gated: bool) -> Array:
        """Return a factor for each group, which is above 1 if its rows look autocorrelated."""
        order = np.argsort(self.group_codes, kind="stable")
        boundaries = np.cumsum(self.group_sizes())[:-1]
        columns = self.predicted, self.truth, self.predicted == self.truth
        split_columns = (np.split(column[order], boundaries) for column in columns)
        groups = list(map(ClassifierRows, *split_columns))
        return largest_variance_factors(groups, gated=gated)


class _LabelCodes(NamedTuple):
    """The rows before their labels are merged into classes; see `ClassifiedRows` for the fields.

    `predicted` and `truth` each have their own codes, one for each spelling.
    """

    group_codes: Array
    predicted: Array
    truth: Array
    group_names: Array
    missing: Array


def read_classified_rows(source: RowSource) -> ClassifiedRows:
    """Read all the rows, merge their labels into classes, and refuse likely mistakes."""
    require(
        len(source.value_names) == 1,
        "metrics are for one column of predictions; give one",
    )
    labels = _read_label_codes(source)
    decode_prediction, decode_truth = source.label_decoders[-2:]
    look_for_mistakes = not source.steps.literal
    predicted_proportions = mistakes.label_proportions(
        labels.predicted, decode_prediction
    )
    if look_for_mistakes:
        true_proportions = mistakes.label_proportions(labels.truth, decode_truth)
        mistakes.refuse_swapped_columns(predicted_proportions, true_proportions)

    # Until the predictions are encoded, the encoder knows only the true classes.
    encoder = ClassEncoder(source)
    truth = encoder.encode(labels.truth, decode_truth)
    true_classes = len(encoder.names)
    merged_true_spellings = encoder.check_merged_spellings()
    if look_for_mistakes:
        stray_proportions = {
            label: proportion
            for label, proportion in predicted_proportions.items()
            if class_key(label, source) not in encoder.codes
        }
        mistakes.refuse_scores_as_predictions(stray_proportions, true_classes)
        mistakes.refuse_totals_row(truth, encoder.codes)
    predicted = encoder.encode(labels.predicted, decode_prediction)

    rows = ClassifiedRows(
        group_codes=labels.group_codes,
        predicted=predicted,
        truth=truth,
        group_names=labels.group_names,
        missing=labels.missing,
        class_codes=encoder.codes,
        class_names=encoder.names,
        true_classes=true_classes,
        merged_true_spellings=merged_true_spellings,
        merges_spellings=encoder.merges_spellings(),
    )
    _refuse_mismatched_labels(rows)
    return rows


def _read_label_codes(source: RowSource) -> _LabelCodes:
    """Read the rows, number their groups in natural order, and drop those with a missing cell."""
    # The last two columns of labels are the predictions and the truth. The others make groups.
    groups = GroupCoder(source.label_decoders[:-2])
    group_codes, predicted, truth, is_missing = _concatenate_chunks(source, groups)
    used_codes = np.flatnonzero(np.bincount(group_codes))
    group_labels = groups.labels(used_codes)
    order = natural_order(group_labels)
    group_codes = recode(group_codes, used_codes[order], np.arange(used_codes.size))
    missing = np.bincount(group_codes[is_missing], minlength=used_codes.size)
    if missing.any():
        is_complete = ~is_missing
        group_codes = group_codes[is_complete]
        predicted = predicted[is_complete]
        truth = truth[is_complete]
    require(group_codes.size > 0, "no row has both a prediction and a label")
    names = group_names(group_labels)[order]
    return _LabelCodes(group_codes, predicted, truth, names, missing)


def _concatenate_chunks(source: RowSource, groups: GroupCoder) -> list[Array]:
    """Return each row's group, prediction and truth as codes, and whether it lacks a cell."""
    chunks = []
    for chunk in source.chunks:
        *group_keys, predicted, truth = chunk.label_codes
        require(
            max(predicted.max(), truth.max()) < _MAX_CLASSES,
            f"there are more than {_MAX_CLASSES:,} classes, the limit; {mistakes.USE_THRESHOLD}",
        )
        group_codes = groups.codes(chunk._replace(label_codes=tuple(group_keys)))
        # A missing cell is NaN, so the sum is NaN if either is missing.
        is_missing = np.isnan(chunk.value_columns[0] + chunk.cells[ColumnRole.LABEL][0])
        if group_codes is None:  # all the rows are one group
            group_codes = np.zeros(is_missing.size, np.int8)
        chunks.append((group_codes, predicted, truth, is_missing))
    return [np.concatenate(column) for column in zip(*chunks, strict=True)]


def _refuse_mismatched_labels(rows: ClassifiedRows) -> None:
    """Refuse a group whose predictions seem to name the classes differently from the truth.

    Such predictions would count as wrong, whatever the model did.
    """
    true_classes, all_classes = rows.true_classes, len(rows.class_names)
    # With one true class, a stray may just be a class that the sample lacks.
    if true_classes == 1 or true_classes == all_classes:
        return
    # The distinct (group, predicted class) pairs, found by packing each into one integer.
    pairs = np.unique(rows.group_codes.astype(int) * all_classes + rows.predicted)
    pair_groups, pair_classes = np.divmod(pairs, all_classes)

    # From here on, each array has one entry for each group.
    predicted_classes = np.bincount(pair_groups)
    stray_classes = np.bincount(pair_groups, weights=pair_classes >= true_classes)
    stray_rows = np.bincount(rows.group_codes, weights=rows.predicted >= true_classes)
    has_groups = predicted_classes.size > 1
    strays_are_common = stray_rows >= (_MIN_STRAY_ROWS_IN_A_GROUP if has_groups else 1)
    # For example, predictions of cat and dog against a truth of 0 and 1.
    only_strays = stray_classes == predicted_classes
    # For example, predictions of -1 and 1 against a truth of 0 and 1.
    renames_a_class = strays_are_common & (predicted_classes == 2) & (true_classes == 2)
    # A model that only ever says ERROR is just wrong.
    is_mismatched = (predicted_classes > 1) & (only_strays | renames_a_class)
    if not is_mismatched.any():
        return

    group = is_mismatched.argmax()
    predictions = [
        rows.class_names[code] for code in pair_classes[pair_groups == group]
    ]
    true_names = rows.class_names[:true_classes]
    cause = (
        f"the predictions are {quote_list(predictions)}, but the truth is {quote_list(true_names)}; "
        "write both with the same labels"
    )
    raise InputError(
        locate_message(None, rows.group_names[group], cause) if has_groups else cause
    )
