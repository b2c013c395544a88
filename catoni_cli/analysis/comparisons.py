"""Which group is compared with which."""

from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.gathering import Gathered
from catoni_cli.errors import InputError
from catoni_cli.model.wording import listed, quoted
from catoni_cli.numerics.arrays import Array, require

NO_BASELINE = -1
NO_BASELINE_NOTE = "it has no baseline to be compared with"


class Comparisons(NamedTuple):
    """Places among the groups, or among all the samples."""

    groups: Array
    baselines: Array
    notices: tuple[str, ...] = ()

    def in_each_column(self, columns: int, groups: int) -> "Comparisons":
        shifts = groups * np.arange(columns)[:, None]
        baselines = np.where(
            self.baselines == NO_BASELINE, NO_BASELINE, self.baselines + shifts
        )
        return Comparisons(
            (self.groups + shifts).ravel(), baselines.ravel(), self.notices
        )


def comparisons_of(labels: list[list[str]], versus: str) -> Comparisons:
    """Each other group, with the one that differs from it only in having the baseline's label."""
    require(bool(labels), "--versus needs groups: several files, or --by")
    holders = [place for place, names in enumerate(labels) if versus in names]
    if not holders:
        choices = listed(
            list(dict.fromkeys(name for names in labels for name in names))
        )
        raise InputError(
            f"--versus {quoted(versus)} is no file or label here; choose from {choices}"
        )
    require(
        len(holders) == 1,
        f"--versus {quoted(versus)} is a label in two of the --by columns",
    )
    deciding = labels[holders[0]]
    others = [names for place, names in enumerate(labels) if place != holders[0]]
    rests = list(zip(*others, strict=True)) or [()] * len(deciding)
    baselines = {
        rests[group]: group for group, name in enumerate(deciding) if name == versus
    }
    groups = [group for group, name in enumerate(deciding) if name != versus]
    require(
        bool(groups),
        f"every row is in {quoted(versus)}, so nothing can be compared with it",
    )
    compared = {rests[group] for group in groups}
    idle = [" / ".join(rest) for rest in baselines if rest not in compared]
    return Comparisons(
        np.array(groups),
        np.array([baselines.get(rests[group], NO_BASELINE) for group in groups]),
        (f"only the baseline has {listed(idle)}",) if idle else (),
    )


def refuse_shared_clusters(found: Gathered, comparisons: Comparisons) -> None:
    for part in found.columns:
        if part.units is None:
            continue
        units = np.split(part.units, np.cumsum(part.sizes)[:-1])
        for group, baseline in zip(
            comparisons.groups, comparisons.baselines, strict=True
        ):
            if baseline != NO_BASELINE and np.isin(units[group], units[baseline]).any():
                raise InputError(
                    f"a --cluster has rows in both groups, so they are not independent; "
                    f"use --pair {found.source.cluster} instead"
                )
