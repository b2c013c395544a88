"""catoni hoeffding"""

from catoni_cli.bounds import Hoeffding, Tail, UnequalRanges, WithoutReplacement
from catoni_cli.commands.flags import assumptions_of, chosen, has_sample
from catoni_cli.commands.options import Options
from catoni_cli.commands.parameter_report import answer
from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import floats
from catoni_cli.report.model import Report

_NEEDS = "a --range with two finite ends, such as 0:1, known before seeing the data"


def run(options: Options) -> Report:
    sample, tail = has_sample(options), options.tail or "both"
    if options.ranges:
        options.refuse(
            "n range population",
            "does not go with --ranges, which has a row for each variable",
        )
        unequal = _from_table(options, options.ranges, tail)
        return answer(
            options, chosen(options, [unequal], _NEEDS), sizes=floats([unequal.count])
        )
    known = assumptions_of(options) if sample else assumptions_of(options, (0, 1))
    bound = Hoeffding.given(known, tail)
    if bound and options.population:
        options.refuse(
            "by", "does not go with --population, since each group has its own"
        )
        bound = WithoutReplacement(
            low=known.low, high=known.high, population=options.population, tail=tail
        )
    bounds = chosen(options, [bound] if bound else [], _NEEDS)
    if not sample:
        return answer(options, bounds)
    from catoni_cli.commands.sample_report import intervals_report
    from catoni_cli.intervals.classical import FromInequality

    return intervals_report(options, known, [FromInequality(known, bounds[0])])


def _from_table(options: Options, path: str, tail: Tail) -> UnequalRanges:
    from catoni_cli.commands.loading import conditions_of, table_of
    from catoni_cli.reading.settings import NumberRule, Request

    with table_of(options, path, several=True) as table:
        columns = list(map(table.find, options.column or ())) or (
            [0, 1] if len(table.names) == 2 else table.numeric()
        )
        if len(columns) != 2:
            raise InputError(
                "--ranges needs two columns of numbers, a and b; name them with -c a -c b"
            )
        lows, highs = table.read(
            Request(
                numbers=tuple(
                    NumberRule(at, missing_remedy="each variable needs both ends")
                    for at in columns
                ),
                where=conditions_of(table, options),
            )
        ).numbers
    if (lows >= highs).all():  # the columns came as b, a
        lows, highs = highs, lows
    if (lows > highs).any():
        raise InputError(
            f"--ranges: data row {(lows > highs).argmax() + 1} has its high end first; swap the two"
        )
    return UnequalRanges.of(lows, highs, tail)
