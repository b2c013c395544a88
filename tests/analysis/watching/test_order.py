"""The check on row order covers a whole stream, in bounded memory."""

import pickle

import numpy as np

from catoni_cli.analysis.rows.chunks.row_source import RowChunk
from catoni_cli.analysis.rows.chunks.transform import ChunkValues
from catoni_cli.analysis.rows.roles import ColumnRole
from catoni_cli.analysis.watching.order import OrderHistory
from tests.conftest import lines


def history_of(values, chunk, groups=1):
    history = OrderHistory()
    for start in range(0, values.size, chunk):
        part = values[start : start + chunk]
        places = (start + np.arange(part.size)) % groups
        history = history.with_rows(
            RowChunk({ColumnRole.VALUE: [part]}), [ChunkValues(part, part)], places
        )
    return history


def test_late_bursts_refuse_a_gate_that_they_could_change(catoni):
    random = np.random.default_rng(0)
    # The rate is 10% throughout, but from row 120,000 the failures come 20 at a time.
    values = np.r_[random.random(120_000) < 0.1, np.tile([1] * 20 + [0] * 180, 400)]
    values[120_000:] = random.permutation(values[120_000:].reshape(-1, 20)).ravel()
    line, rows = "watch --binary --every 1e6 --at-most 10.4%", lines(values)
    assert catoni(line, rows).refused("autocorrelated", "--independent")
    assert catoni(f"{line} --independent", rows).code == 0


def test_a_short_stream_of_two_sorted_values_is_not_exempt():
    outage, ratings = np.repeat([1.0, 0], [960, 40]), np.repeat([1.0, 2, 3], 50_000)
    assert history_of(outage, 100)._arm_factors() > 10
    assert history_of(ratings, 10_000)._arm_factors() == 1


def test_the_factors_do_not_depend_on_how_the_rows_arrive():
    values = np.random.default_rng(1).random(30_000).repeat(24)
    factors = [history_of(values, n, 8)._arm_factors() for n in (5003, 10**6)]
    assert factors[0].tolist() == factors[1].tolist()
    assert np.allclose(factors[0], 3, rtol=0.3)  # a group sees each value three times


def test_the_history_stays_small():
    values = np.random.default_rng(2).random(5_000_000)
    assert len(pickle.dumps(history_of(values, 50_000))) < 1_200_000
