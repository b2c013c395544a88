"""What the commands named after an inequality share: they take parameters, or a sample."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from catoni_cli.cli import grids, modes, parsers
from catoni_cli.cli.options.flag import refuse
from catoni_cli.cli.options.question import (
    ClaimOptions,
    GateOptions,
    Joint,
    LevelOptions,
    SideOption,
    SizeOptions,
    Tail,
)
from catoni_cli.cli.options.tables import SampleOptions
from catoni_cli.cli.parsers import Threshold
from catoni_cli.errors import InputError
from catoni_cli.model.choices import Family

if TYPE_CHECKING:
    from catoni_cli.analysis.question import Choice
    from catoni_cli.analysis.textbook.solving import Given
    from catoni_cli.model.assumptions import Assumptions
    from catoni_cli.model.interval import Intervals
    from catoni_cli.report.model import Report

NO_GATES = GateOptions()
_SIDE_IS_FOR_A_SAMPLE = (
    "is for a sample; with parameters, --tail picks the sample mean's deviation "
    "(they point opposite ways: the upper side comes from the lower tail)"
)
_TAIL_IS_FOR_PARAMETERS = (
    "is for parameters; with a sample, --side picks the end of the interval for the true "
    "mean (they point opposite ways: the upper tail gives the lower side)"
)


def are_shares(known: "Assumptions") -> bool:
    """Whether a question about parameters is about proportions, so that it may use %."""
    known.refuse_percentages()
    return known.law.of_shares if known.law else (known.low, known.high) == (0, 1)


def given_of(
    sizes: SizeOptions,
    level: LevelOptions,
    gates: GateOptions,
    *,
    of_shares: bool = False,
) -> "Given":
    """With `of_shares`, the deviation and its gate may be typed with %."""
    from catoni_cli.analysis.textbook.solving import Given
    from catoni_cli.model.checks import require_few_records

    gate = gates.gate
    gate.refuse_fail_on("needs a sample")
    parsers.require_share("-x", sizes.deviation, of_shares)
    parsers.require_share("--at-most", gates.at_most, of_shares)
    refuse(
        "needs a sample: a bound or a deviation can only be gated with --at-most",
        {"--at-least": gate.at_least},
    )
    grids = (sizes.n, level.grid, sizes.deviation)
    require_few_records(math.prod(grid.points for grid in grids if grid))
    n, eps, deviations = (grid.values() if grid else None for grid in grids)
    return Given(sizes=n, eps=eps, deviations=deviations, at_most=gate.at_most)


@dataclass(frozen=True)
class TextbookOptions:
    sizes: SizeOptions
    level: LevelOptions
    sample: SampleOptions
    tail: Tail = None
    side: SideOption = None
    joint: Joint = False

    def given(
        self,
        gates: GateOptions,
        known: "Assumptions",
        *,
        of_sum: bool = False,
        relative: bool = False,
        reads_a_table: bool = False,
    ) -> "Given":
        """With parameters. `reads_a_table` allows the flags that say how."""
        refuse(_SIDE_IS_FOR_A_SAMPLE, {"--side": self.side})
        unread = () if reads_a_table else (self.sample.table,)
        modes.refuse_without_table(
            self.sample.rows, self.sample.tallies, {"--joint": self.joint}, *unread
        )
        of_shares = (are_shares(known) and not of_sum) or relative
        return replace(
            given_of(self.sizes, self.level, gates, of_shares=of_shares),
            of_sum=of_sum,
            relative_to=known.law.mean if relative and known.law else None,
        )

    def report(
        self,
        paths: list[str],
        observed: Threshold | None,
        known: "Assumptions",
        family: Family,
        method: str | None,
        gates: GateOptions,
        *parameters: Any,
        alpha: float | None = None,
    ) -> "Report":
        from catoni_cli.analysis.question import Choice
        from catoni_cli.report.intervals import interval_report

        choice = Choice(family, method, alpha)
        return interval_report(
            self.intervals(paths, observed, known, choice, gates, *parameters)
        )

    def intervals(
        self,
        paths: list[str],
        observed: Threshold | None,
        known: "Assumptions",
        choice: "Choice",
        gates: GateOptions,
        *parameters: Any,
    ) -> "Intervals":
        """With tables, or with an observed mean. The flags in `parameters` are refused."""
        from catoni_cli.analysis.answer import answer
        from catoni_cli.analysis.sampling import from_figures
        from catoni_cli.cli import samples
        from catoni_cli.intervals.sample import Summary
        from catoni_cli.model.quantity import Mean

        if known.variance is None:
            refuse("needs a variance (--variance or --sigma)", {"--bound": known.bound})
        refuse(_TAIL_IS_FOR_PARAMETERS, {"--tail": self.tail})
        unused = {"--deviation": self.sizes.deviation}, *parameters
        refuse("is for parameters, and does not go with a sample", *unused)
        claim = ClaimOptions(self.level, gates, self.side, self.joint)
        question = replace(claim.question((Mean(),), known), choice=choice)
        if observed is None:
            return samples.from_files(paths, self.sample, question)
        modes.refuse_without_table(self.sample, {"--joint": self.joint})
        if not self.sizes.n:
            raise InputError("--observed needs -n, the size of the sample")
        parsers.require_share("--observed", observed, are_shares(known))
        figures = [Summary(n, observed.value) for n in grids.short_list(self.sizes.n)]
        return answer(from_figures([*figures], question), question)
