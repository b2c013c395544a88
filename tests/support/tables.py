"""Read a table, and write or name the cases to read."""

from catoni_cli.reading.opening import open_table
from catoni_cli.reading.settings import NumberRule, Request, Settings


def short(value):
    return repr(value)[:40]


def times(*parts):
    return "".join(text * count for text, count in parts)


def read(path, **settings):
    with open_table(
        str(path), Settings(wanted=("value", "group"), **settings)
    ) as table:
        batch = table.read(
            Request(
                numbers=(NumberRule(table.find("value")),),
                labels=(table.find("group"),),
            )
        )
        return batch.numbers[0], table.labels[0].names(batch.codes[0])
