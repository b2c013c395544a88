"""Parquet's checksums, labels and folders."""

from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet

READ = "mean --format json -c v"


def write(path, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    options = {
        "compression": "none",
        "use_dictionary": False,
        "write_statistics": False,
    }
    parquet.write_table(pa.table(columns), path, write_page_checksum=True, **options)
    return Path(path)


@pytest.mark.parametrize("given", ["t/a.parquet", "t"])
def test_a_changed_page_is_refused(catoni, given):
    path = write("t/a.parquet", v=[1, 0x4242, 3])
    path.write_bytes(path.read_bytes().replace(b"BB", b"BC", 1))
    assert catoni(f"{READ} {given}").refused("damaged", "checksum")


def test_only_a_damaged_file_is_called_so(catoni):
    whole = write("a.parquet", v=[1, 2]).read_bytes()
    assert catoni(READ, whole[:-9]).refused("damaged")
    encrypted = catoni(READ, whole[:-4] + b"PARE")
    assert encrypted.refused("cannot read")
    assert "damaged" not in encrypted.err


def test_a_float32_label(catoni):
    write("a.parquet", v=[1, 2, 3], rate=pa.array([0.1, 0.1, 0.3], pa.float32()))
    records = catoni(f"{READ} a.parquet --by rate").records
    assert [record["group"] for record in records] == ["0.1", "0.3"]
    assert catoni(f"{READ} a.parquet --where rate=0.1").record["mean"] == 1.5


def test_a_folder_is_one_table(catoni):
    write("t/m=a/0.parquet", v=pa.array([], pa.int64()))
    write("t/m=a/1.parquet", v=[1, 2])
    write("t/m=b/0.parquet", v=[4.5])
    Path("t/_SUCCESS").touch()
    assert catoni(f"{READ} t").record["mean"] == 2.5
    records = catoni(f"{READ} t --by m").records
    assert [(one["group"], one["mean"]) for one in records] == [("a", 1.5), ("b", 4.5)]


@pytest.mark.parametrize("other", [{"w": [1.0]}, {"v": pa.array([0.3], pa.float32())}])
def test_parts_must_have_the_same_columns(catoni, other):
    write("t/0.parquet", v=[1.0, 2.0])
    write("t/1.parquet", **other)
    assert catoni(f"{READ} t").refused("1.parquet", "differ")
