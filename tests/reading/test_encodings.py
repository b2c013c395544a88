"""A file has one encoding, however its bytes arrive."""

import pytest

from catoni_cli.reading.text import decoding
from tests.support.tables import read

READ = "mean --format json -c value"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"]
)
@pytest.mark.parametrize(("size", "block"), [(2, 1), (2, 5), (9000, 50_000)])
def test_labels_read_as_written(tmp_path, monkeypatch, encoding, size, block):
    labels = ["ROMA"] * size + ["CITTÀ", "Müller €"] * size
    path = tmp_path / "table"
    path.write_bytes("\n1,".join(["value,group", *labels]).encode(encoding))
    monkeypatch.setattr(decoding, "BLOCK_BYTES", block)
    for live in (False, True):
        assert read(path, live=live)[1] == labels


def test_a_short_minus_sign(catoni):
    assert catoni(READ, "value\n−3\n1").record["mean"] == -1


@pytest.mark.parametrize("size", [1, 9000])
@pytest.mark.parametrize("row", ["café,1\n", '{"k":"café","value":1}\n'])
def test_bytes_that_do_not_fit_are_refused(catoni, row, size):
    table = b"k,value\n" * ("{" not in row) + row.encode() * size + row.encode("cp1252")
    assert catoni(READ, table).refused("--encoding")
    assert catoni(f"{READ} --encoding cp1252", table).record["n"] == size + 1


# In UTF-16, the first two emoji hold the byte of a newline and of a carriage return.
@pytest.mark.parametrize("name", ["😊", "how 😍", "🚀", "上", "x" * 1998 + "😀" * 4])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_byte_order_mark_decides(catoni, name, encoding):
    table = f"\ufeff{name},value\r\na,1\r\nb,3\r\n".encode(encoding)
    assert catoni(READ, table).record["mean"] == 2
