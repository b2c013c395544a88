"""Tables that could be read in two ways, of which only one is right."""

import pytest

MEAN = "mean --format json -c 2"


def test_two_tables_with_years_for_names(catoni):
    first, second = "name,2020,2021\na,1,2\nb,1,2\n", "name,2022,2023\nc,1,2\nd,3,4\n"
    assert catoni(MEAN, first + second).refused("line 4", "another table", "--skip 3")
    assert catoni(f"{MEAN} --skip 3", first + second).record["mean"] == 2


@pytest.mark.parametrize(
    ("table", "mean"),
    [
        ("a,2020,2021\na,2022,2023\n", 2021),
        ("a,2020,2021\nb,2018,2019\na,2022,2023\n", 2020),
        ("1,5 2,5\n3,5 4,5\n", 3.5),
        ("1,5 2\n3,5 4\n", 3),
        ("1, 5\n3, 7\n", 6),
    ],
)
def test_rows_without_a_header(catoni, table, mean):
    assert catoni(MEAN, table).record["mean"] == mean


def test_decimal_commas_or_spaces_between_thousands(catoni):
    table = "1,5 200,5\n3,5 400,5\n"
    assert catoni(MEAN, table).refused("--delimiter space", "--delimiter ,")
    assert catoni(f"{MEAN} --delimiter space", table).record["mean"] == 300.5
    assert catoni(f"{MEAN} --decimal ,", table).record["mean"] == 300.5
    assert catoni(f"{MEAN} --delimiter ,", table).record["mean"] == 5300
