"""Partitioned folders of Parquet files, and versioned tables."""

from pathlib import Path

import polars as pl
import pytest

from tests.reading.test_parquet import write

READ = "mean --format json -c v"
LOGS = {
    "Delta Lake": "_delta_log/00000000000000000000.json",
    "Hudi": ".hoodie/hoodie.properties",
    "Iceberg": "metadata/v1.metadata.json",
}


def group_means(outcome):
    return {record["group"]: record["mean"] for record in outcome.records}


@pytest.mark.parametrize("folder", ["t", "./t/", "t/../t"])
def test_partition_keys_are_text(catoni, folder):
    write("t/my%20id=007/0.parquet", v=[1])
    write("t/my%20id=7/a=b.parquet", v=[3])
    assert group_means(catoni(f"{READ} {folder} --by 2")) == {"007": 1, "7": 3}
    assert catoni(f"{READ} {folder} --where 'my id=007'").record["mean"] == 1


def test_a_key_serves_as_a_number_and_a_null_key_is_missing(catoni):
    for year, value in (2019, 1), (2021, 3), ("__HIVE_DEFAULT_PARTITION__", 8):
        write(f"t/year={year}/0.parquet", v=[value])
    assert catoni(f"{READ} t --where 'year>=2020'").record["mean"] == 3
    record = catoni("mean --format json t -c year --missing skip").record
    assert (record["mean"], record["missing"]) == (2020, 1)


def test_a_folder_that_polars_partitioned(catoni):
    columns = {"id": ["007", "7", None], "year": [2019, 2020, 2021], "v": [1, 3, 8]}
    pl.DataFrame(columns).write_parquet("t", partition_by=["id", "year"])
    assert group_means(catoni(f"{READ} t --by id")) == {"007": 1, "7": 3, "": 8}
    assert catoni(f"{READ} t --where 'year>=2020'").record["mean"] == 5.5


@pytest.mark.parametrize("kind", LOGS)
@pytest.mark.parametrize("given", ["lake", "lake/db/t", "lake/db/t/data/k=1", "link"])
def test_a_versioned_table_is_refused_at_any_depth(catoni, kind, given):
    part = write("lake/db/t/data/k=1/0.parquet", v=[1, 2])
    Path("link").symlink_to(part.parent)
    log = Path("lake/db/t", LOGS[kind])
    log.parent.mkdir()
    log.write_text("{}")
    assert catoni(f"{READ} {given}").refused(kind, "export")
    write("lake/db/t/export.parquet", v=[1, 2])
    assert catoni(f"{READ} lake/db/t/export.parquet").record["mean"] == 1.5


def test_a_folder_beside_a_versioned_table_is_read(catoni):
    write("lake/plain/metadata/0.parquet", v=[1, 2])
    Path("lake/t/_delta_log").mkdir(parents=True)
    Path("lake/_build").mkdir()
    assert catoni(f"{READ} lake/plain").record["mean"] == 1.5


def test_rows_are_not_skipped_silently(catoni):
    write("t/a/0.parquet", v=[1])
    write("t/b/_k=1/0.parquet", v=[2])
    assert catoni(f"{READ} t").refused("_k=1")
    write("hidden/.copy/0.parquet", v=[2])
    assert catoni(f"{READ} hidden").refused("no data rows")
