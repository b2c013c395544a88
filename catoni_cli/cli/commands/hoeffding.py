"""catoni hoeffding"""

from typing import TYPE_CHECKING, Annotated

from catoni_cli.cli import modes, parsers
from catoni_cli.cli.app import TEXTBOOK
from catoni_cli.cli.options.flag import KNOWLEDGE, refuse
from catoni_cli.cli.options.knowledge import Binary, Population, Range, assumptions
from catoni_cli.cli.options.output import OutputOptions
from catoni_cli.cli.options.question import GateOptions, Observed, Sum, method_flag
from catoni_cli.cli.options.tables import Files, TableOptions
from catoni_cli.cli.parsers import TwoNumbers
from catoni_cli.cli.quick import command
from catoni_cli.cli.textbook import TextbookOptions
from catoni_cli.errors import InputError

if TYPE_CHECKING:
    from catoni_cli.numerics.arrays import Array


Ranges = Annotated[
    str | None,
    KNOWLEDGE.flag(
        "--ranges FILE", parsers.path, "A table with one a,b row for each variable."
    ),
]


@command(
    TEXTBOOK,
    "For values in a range.",
    [
        "catoni hoeffding -x 0.01 --get n",
        "catoni hoeffding -n 1e2..1e6 --eps 0.1,0.05,1e-3,1e-6",
        "catoni hoeffding -n 100 --observed 0.38 --range 0:1",
    ],
)
def hoeffding(
    *,
    files: Files = None,
    common: TextbookOptions,
    of_sum: Sum = False,
    observed: Observed = None,
    method: Annotated[str | None, method_flag("hoeffding")] = None,
    ends: Range = None,
    binary: Binary = False,
    ranges: Ranges = None,
    population: Population = None,
    gates: GateOptions,
    output: OutputOptions,
) -> None:
    """How far off the mean of bounded values can be, by Hoeffding's inequality.

    Give two of -n, --eps and -x to get the third; the range is then 0:1 by default. Or
    give a sample and its --range, for the textbook's interval. Methods: {methods}.
    """
    from catoni_cli.analysis.textbook.inequalities import solved_by, with_own_ranges
    from catoni_cli.cli.delivery import Delivery
    from catoni_cli.report.parameters import parameter_report

    paths = modes.tables_named(
        files, common.sizes, {"--ranges": ranges, "--observed": observed}
    )
    delivery = Delivery(output, [*paths, ranges])
    if paths or observed is not None:
        known = assumptions(ends, binary, population=population)
        refused = {"--ranges": ranges, "--sum": of_sum}
        delivery.send(
            common.report(paths, observed, known, "hoeffding", method, gates, refused)
        )
        return
    unit = None if ranges else TwoNumbers(0, 1)
    known = assumptions(ends or unit, binary, population=population)
    given = common.given(gates, known, of_sum=of_sum, reads_a_table=bool(ranges))
    tail = common.tail or "both"
    if ranges is None:
        solution = solved_by("hoeffding", method, [(known, {})], tail, given)
        delivery.send(parameter_report(solution))
        return
    others = {
        "-n": common.sizes.n,
        "--range": ends,
        "--binary": binary,
        "--population": population,
    }
    refuse("does not go with --ranges, which has a row for each variable", others)
    lows, highs, notices = _read_ranges(ranges, common.sample.table)
    delivery.send(
        parameter_report(with_own_ranges(lows, highs, tail, method, given)), notices
    )


def _read_ranges(
    path: str, options: TableOptions
) -> tuple["Array", "Array", list[str]]:
    from catoni_cli.cli.loading import Loader
    from catoni_cli.reading.settings import NumberRule, Request

    loader = Loader(options=options)
    with loader.table(path, several=True) as table:
        unnamed_pair = len(table.names) == 2 and not options.column
        columns = [0, 1] if unnamed_pair else loader.columns(table, several=True)
        if len(columns) != 2:
            raise InputError(
                "--ranges needs two columns of numbers, a and b; name them with -c a -c b"
            )
        rules = tuple(
            NumberRule(at, missing_remedy="each variable needs both ends")
            for at in columns
        )
        lows, highs = table.read(
            Request(numbers=rules, where=loader.conditions(table))
        ).numbers
        return lows, highs, table.notices
