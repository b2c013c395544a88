"""An alarm over many groups treats each one as an alarm of its own would."""

import numpy as np
import pytest

from catoni_cli import Alarm, Assumptions, Observations

UNIT = Assumptions(low=0, high=1)


@pytest.mark.parametrize("missing", ["skip", "worst"])
@pytest.mark.parametrize("batch_size", [6000, 97])
def test_each_group_matches_a_separate_alarm(missing, batch_size):
    random = np.random.default_rng(3)
    # The groups' sizes differ widely, and group 2 is above the limit.
    groups = (30 * random.random(6000) ** 2).astype(int)
    values = random.random(6000) * np.where(groups == 2, 1, 0.7)
    values[random.random(6000) < 0.1] = np.nan

    alarm = Alarm(UNIT, above=0.36)
    for start in range(0, 6000, batch_size):
        batch = slice(start, start + batch_size)
        labels = groups[batch].astype(str)
        together = alarm.extend(Observations(values[batch], by=labels, missing=missing))
        if alarm.stopped:
            break
    assert together.group[together.alarm].tolist() == ["2"]

    rows_read = int(together.n.sum() + (missing == "skip") * together.missing.sum())
    for index, name in enumerate(together.group):
        # Group 2 is given all its rows, so it must find the alarm's row for itself.
        stop = None if name == "2" else rows_read
        rows = Observations(values[:stop][groups[:stop] == int(name)], missing=missing)
        eps = 0.05 / ((index + 1) * (index + 2))
        alone = Alarm(UNIT, above=0.36, eps=eps).extend(rows)
        for field in "n", "missing", "mean", "alarm":
            assert getattr(alone, field).item() == getattr(together, field)[index]
