"""catoni compare"""

from dataclasses import replace
from typing import Annotated

from catoni_cli.cli import modes
from catoni_cli.cli.app import PLANNING
from catoni_cli.cli.options.flag import refuse
from catoni_cli.cli.options.knowledge import (
    Bound,
    Dist,
    KnowledgeOptions,
    assumptions,
    law_of,
)
from catoni_cli.cli.options.output import OutputOptions
from catoni_cli.cli.options.question import Sum, method_flag
from catoni_cli.cli.options.tables import Files
from catoni_cli.cli.quick import command
from catoni_cli.cli.textbook import NO_GATES, TextbookOptions


@command(
    PLANNING,
    "Every bound that my assumptions allow, side by side.",
    [
        "catoni compare -n 1000 --range 0:1 --sigma 0.1",
        "catoni compare -n 30..1e5:15 --range 0:1 --method kl,hoeffding --plot",
        "seq 200 | catoni compare --range 0:1000",
    ],
)
def compare(
    *,
    files: Files = None,
    common: TextbookOptions,
    of_sum: Sum = False,
    method: Annotated[str | None, method_flag("compare", "the rows' names")] = None,
    knowledge: KnowledgeOptions,
    bound: Bound = None,
    dist: Dist = None,
    output: OutputOptions,
) -> None:
    """Every bound that the assumptions allow, the tightest first.

    With parameters, they stand beside the floor that no bound on the sample mean can beat,
    and the normal approximation. With a sample, they stand beside Student's interval.
    It takes no gate, since a method must be chosen before looking. To compare two samples,
    use mean --versus.
    """
    from catoni_cli.analysis.textbook.inequalities import compared
    from catoni_cli.bounds.yardsticks import Floor
    from catoni_cli.cli.delivery import Delivery
    from catoni_cli.report.textbook import ranking_report

    paths = modes.tables_named(files, common.sizes, {"--dist": dist})
    delivery = Delivery(output, paths)
    if paths:
        from catoni_cli.analysis.question import Choice
        from catoni_cli.report.intervals import comparison_report

        known = replace(knowledge.assumptions(), bound=bound)
        found = common.intervals(
            paths, None, known, Choice("compare", method), NO_GATES, {"--sum": of_sum}
        )
        delivery.send(comparison_report(found))
        return
    others = {"--moment": knowledge.moment, "--kurtosis": knowledge.kurtosis}
    refuse("needs a sample, since its interval's width depends on the data", others)
    law, tail = law_of(dist), common.tail or "both"
    ends, binary = knowledge.range, knowledge.binary
    sweep = [
        (assumptions(ends, binary, variance, bound=bound, law=law), swept)
        for variance, swept in knowledge.spread.sweep()
    ]
    known = sweep[0][0]
    given = common.given(NO_GATES, known, of_sum=of_sum)
    solution, floor = compared(sweep, tail, method, given), Floor.given(known, tail)
    delivery.send(
        ranking_report(
            solution, floor, named=bool(method), caption=not output.no_caption
        )
    )
