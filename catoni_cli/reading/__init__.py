"""Read tables of any format into checked columns of numbers and labels.

A command describes its input with `settings.ReadSettings`, and gets a `table.Table` from
`opening.open_table`. It then asks that table for columns with a `request.ReadRequest`.

    text/        turns a file or a pipe into lines of UTF-8
    layout/      works out the delimiter, the header, and which lines are data
    formats/     has a kind of table for delimited text, JSON, Parquet and arrays; each
                 implements `raw_table.RawTable`, and yields unchecked `raw_rows.RawRows`
    filtering/   keeps the rows that meet --where
    values/      turns cells into numbers, label codes and matches
    scan.py      takes the raw rows of every format through those last two steps
    arrays.py    is the way in for arrays and data frames from the Python library
"""
