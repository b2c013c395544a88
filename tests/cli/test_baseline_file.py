"""--versus names a label in a --by column, or else a file, which need not be among the FILEs."""

from pathlib import Path

import pytest

from tests.conftest import shell

JSON = "-c x --range 0:20 --format json"
OLD = "arm,x\n" + "a,1\nb,2\na,3\nb,4\n" * 5
NEW = "arm,x\n" + "a,5\nb,9\na,7\nb,11\n" * 5


@pytest.fixture(autouse=True)
def files(catoni):
    Path("old.csv").write_text(OLD)
    Path("new.csv").write_text(NEW)


@pytest.mark.parametrize(
    "command", ["mean", "quantile", "mean --by arm", "plan -n 500"]
)
def test_the_baseline_need_not_be_listed(catoni, command):
    Path("link.csv").symlink_to("old.csv")
    Path("hard.csv").hardlink_to("old.csv")
    line = f"{command} {JSON} --versus old.csv new.csv"
    listed = catoni(f"{line} old.csv").records
    for other_path in "", "./old.csv", "link.csv", "hard.csv":
        assert catoni(f"{line} {other_path}").records == listed


def test_the_difference_is_from_the_baseline_file(catoni):
    record = catoni(f"mean new.csv --versus old.csv {JSON}").record
    assert (record["group"], record["baseline"]) == ("new.csv", "old.csv")
    assert record["estimate"] == 8 - 2.5


@pytest.mark.parametrize("name", ["a", "A"])
def test_a_label_wins(catoni, name):
    Path(name).write_text("not a table")
    record = catoni(f"mean new.csv --by arm --versus {name} {JSON}").record
    assert (record["baseline"], record["estimate"]) == ("a", 4)
    Path(name).write_text(OLD)
    records = catoni(f"mean new.csv {name} --by arm --versus {name} {JSON}").records
    assert sorted(record["estimate"] for record in records) == [1, 4]


def test_a_pipe_is_searched_for_the_label_and_still_read(tmp_path):
    line = "catoni mean -c x --range 0:20 --by arm --versus old.csv --get estimate"
    assert [*map(float, shell(line, NEW.encode(), tmp_path).out.split())] == [4, 7]


def test_one_file_is_not_two_samples(catoni):
    assert catoni("mean old.csv ./old.csv -c x").refused("same file")
    assert catoni("mean ./old.csv --versus old.csv -c x").refused("needs groups")
    assert catoni("mean new.csv --versus odl.csv -c x").refused("'odl.csv'", "--by")


@pytest.mark.parametrize("command", ["mean", "quantile", "plan -n 500"])
def test_the_baseline_is_not_overwritten(catoni, command):
    line = f"{command} new.csv --versus old.csv -c x --range 0:20 -o ./old.csv"
    assert catoni(line).refused("overwritten")
    assert Path("old.csv").read_text() == OLD
