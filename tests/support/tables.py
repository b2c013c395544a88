"""Read a table, and write or name the cases to read."""

from catoni_cli.reading.opening import open_table
from catoni_cli.reading.request import NumberRule, ReadRequest
from catoni_cli.reading.settings import ReadSettings


def short(value):
    return repr(value)[:40]


def times(*parts):
    return "".join(text * count for text, count in parts)


def read(path, **settings):
    with open_table(
        str(path), ReadSettings(named_columns=("value", "group"), **settings)
    ) as table:
        batch = table.read(
            ReadRequest(
                numbers=(NumberRule(table.find_column("value")),),
                labels=(table.find_column("group"),),
            )
        )
        return batch.numbers[0], table.labels[0].decode(batch.codes[0])
