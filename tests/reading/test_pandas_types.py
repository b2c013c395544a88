"""pandas's periods and intervals in Parquet files.

Most tests start a new process, in which pandas has not yet registered its Arrow types.
"""

import pandas as pd
import pytest

from tests.conftest import shell

READ = "catoni mean --format json"
FRAME = pd.DataFrame(
    {
        "month": pd.PeriodIndex(["2020-01", "2020-02", None], freq="M"),
        "band": pd.interval_range(0, 3, closed="left"),
        "span": pd.interval_range(pd.Timestamp("2020-01-01"), periods=3),
        "v": [1.0, 2.0, 6.0],
    }
)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "t").mkdir()
    FRAME.to_parquet(tmp_path / "t/0.parquet")
    return tmp_path / "t"


@pytest.mark.parametrize("file", ["0.parquet", ""])
@pytest.mark.parametrize("column", ["month", "band", "span"])
def test_labels_are_those_that_pandas_prints(catoni, folder, file, column):
    labels = ["" if pd.isna(cell) else str(cell) for cell in FRAME[column]]
    line = f"{READ} {folder / file} --by {column}"
    for outcome in shell(line), catoni(line.removeprefix("catoni ")):
        means = {record["group"]: record["mean"] for record in outcome.records}
        assert means == dict(zip(labels, FRAME.v, strict=True))


def test_a_period_is_not_a_number(folder):
    assert shell(f"{READ} {folder} -c month").refused("pandas.period", "not numbers")


def test_a_period_is_matched_by_its_label(folder):
    line = f"{READ} {folder} -c month --equals 2020-02 --missing skip"
    assert shell(line).record["mean"] == 0.5


def test_parts_must_have_the_same_frequency(folder):
    FRAME.assign(month=FRAME.month.dt.asfreq("D")).to_parquet(folder / "1.parquet")
    assert shell(f"{READ} {folder} --by month").refused("differ")


def test_without_pandas_only_the_labels_are_refused(folder, tmp_path):
    (tmp_path / "pandas.py").write_text("raise ModuleNotFoundError('pandas')")
    line = f"export PYTHONPATH={tmp_path}:$PYTHONPATH; {READ} {folder}/0.parquet"
    assert shell(line).record["mean"] == 3
    assert shell(f"{line} --by month").refused("'month'", ".astype(str)")
    FRAME.astype({"month": str}).to_parquet(folder / "0.parquet")
    assert shell(f"{line} --where month=2020-02").record["mean"] == 2
