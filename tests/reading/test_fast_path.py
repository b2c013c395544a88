"""Long and wide tables read as small ones do."""

import numpy as np
import pytest

from catoni_cli.errors import InputError
from catoni_cli.reading.formats.delimited_text import pieces
from catoni_cli.reading.layout.dialect import Dialect
from catoni_cli.reading.text import decoding
from tests.conftest import lines
from tests.support.tables import read, short

READ = "mean --format json"
PASS = "--equals PASS"
CATONI_MEAN = "catoni-mean --format json"


@pytest.mark.parametrize(
    "flags", [f"-c s {PASS}", "-c s --equals None", "-c v --where g=a"]
)
@pytest.mark.parametrize(
    "line",
    [
        "===,,,", "-,-,-,-", "---,---,---,---", ",,,", "```,,,", "", "k,g,s,v", "K , G,s,v",
        "g,k,v,s", "k,b,c,d", "\nw,x,y,z", "# x,a,PASS,1", "x,a,None,1", "x,b,???,oops",
        "x,a,FAIL,oops", "x,a,,", 'x, "a",  "PASS",2.5', '5" disk, "a",PASS,1', "Note: x,,,",
    ],
)  # fmt: skip
def test_the_fast_path_agrees_with_the_ledger(catoni, monkeypatch, flags, line):
    rows = [f"r{row},a,PASS,{row}.5\nr,b,FAIL,none yet" for row in range(1500)]
    table = lines(["k,g,s,v", *rows[:700], line, *rows[700:]])
    quick = catoni(f"{READ} {flags}", table)
    monkeypatch.setattr(pieces, "SMALL_PIECE_BYTES", 1 << 30)
    assert quick == catoni(f"{READ} {flags}", table)


@pytest.mark.parametrize(
    ("table", "flags"),
    [
        ("status\n" + "PASS\nnot ok\n" * 30_000, PASS),
        ("k,v\n" + "a,0.5\nb,timeout\n" * 30_000, "-c v --where k=a"),
        ("v,k\n" + '0.5, "a"\n' * 60_000, "--by k"),
    ],
    ids=short,
)
def test_words_and_padded_quotes_take_the_fast_path(catoni, monkeypatch, table, flags):
    slow, to_columns = [], pieces.PieceReader._to_columns
    monkeypatch.setattr(
        pieces.PieceReader,
        "_to_columns",
        lambda reader, rows: slow.extend(rows) or to_columns(reader, rows),
    )
    assert catoni(f"{READ} {flags}", table).record
    assert len(slow) < 2000


@pytest.mark.parametrize("cell", ["0.25", "NA", "25%", "7", "1_0", "nan(1)", "inf", ""])
def test_many_columns_read_as_few_do(catoni, cell):
    def outcome(width):
        rows = [[f"c{at}" for at in range(width)], *([["0.5"] * width] * 3)]
        rows.insert(3, [cell, *["0.5"] * (width - 1)])
        table = lines(
            f"{label},{','.join(row)}" for label, row in zip("kabcd", rows, strict=True)
        )
        done = catoni("fit select --range 0:1 --missing skip --format json", table)
        return done.code, done.err.split(" is ")[0].replace(
            "'", ""
        ) if done.code else ""

    assert outcome(1200) == outcome(3)


@pytest.mark.parametrize("row", [2, 20_000, 39_999])
@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2.5", 2.5),
        ("2,5", 2.5),
        ("NA", np.nan),
        (" n/a ", np.nan),
        ("True", 1),
        ("−4", -4),
        ("oops", None),
        ("inf", None),
        ("0x1F", None),
        ("1;2", None),
    ],
)
def test_a_surprise_far_down_is_handled_like_one_at_the_top(
    tmp_path, monkeypatch, row, cell, expected
):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 50_000)
    rows = ['"a\nb";7'] + ["c;7"] * 39_999
    rows[row] = f"c;{cell}"
    (tmp_path / "table").write_text("group;value\n" + lines(rows))
    if expected is None:
        with pytest.raises(InputError, match=f"line {row + 3}[,:]"):
            read(tmp_path / "table")
    else:
        np.testing.assert_array_equal(
            read(tmp_path / "table")[0], np.where(np.arange(40_000) == row, expected, 7)
        )


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_blank_lines_in_a_long_single_column(catoni, monkeypatch, end):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 40_000)
    cells = ["1.5", *np.random.default_rng(0).choice(["1.5", ""], 200_000), "1.5"]
    table = end.join(["x", *cells, *[""] * 50_000])
    record = catoni(CATONI_MEAN, table).record
    assert (record["n"], record["missing"]) == (cells.count("1.5"), cells.count(""))
    assert catoni(f"{CATONI_MEAN} --missing error", table).refused(
        f"line {cells.index('') + 2},"
    )


@pytest.mark.parametrize(
    ("last_line", "is_refused"),
    [(",10000", True), ("Yhteensä,10000", True), ("20001,7", False)],
)
def test_the_last_label_is_read_without_splitting_the_whole_piece(
    catoni, monkeypatch, last_line, is_refused
):
    piece_sizes, split_rows = [], Dialect.split_rows
    monkeypatch.setattr(
        Dialect,
        "split_rows",
        lambda dialect, piece: (
            piece_sizes.append(len(piece.data)) or split_rows(dialect, piece)
        ),
    )
    rows = (f"{row},0.5" for row in range(1, 20_001))
    done = catoni(f"{READ} -c v", lines(["k,v", *rows, last_line]))
    if is_refused:
        assert done.refused("equals the total of the other rows")
    else:
        assert done.record["n"] == 20_001
        assert max(piece_sizes) <= pieces.FIRST_PIECE_BYTES
