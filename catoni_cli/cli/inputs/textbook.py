"""What the commands that are named after an inequality share, such as `hoeffding`.

Each can be asked in two ways. With parameters, two of the sample size (-n), the failure
probability (--eps) and the deviation (-x) give the third. With a sample, or its
--observed mean, the answer is a confidence interval for the true mean. This module turns
the flags into either question, and refuses those that belong to the other.

The analysis is imported inside the functions, so that help does not load NumPy.
"""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from catoni_cli.cli.inputs import modes
from catoni_cli.cli.options.flag import refuse
from catoni_cli.cli.options.question import (
    ClaimOptions,
    GateOptions,
    JointFlag,
    LevelOptions,
    SideFlag,
    SizeOptions,
    TailFlag,
)
from catoni_cli.cli.options.tables import SampleOptions
from catoni_cli.cli.parsing import grids
from catoni_cli.cli.parsing.parsers import ComparisonValue
from catoni_cli.cli.parsing.percent_signs import check_percent_sign
from catoni_cli.errors import InputError
from catoni_cli.model.choices import MethodFamily

if TYPE_CHECKING:
    from catoni_cli.analysis.question import MethodChoice
    from catoni_cli.analysis.textbook.solving import GivenValues
    from catoni_cli.model.assumptions import Assumptions
    from catoni_cli.model.interval import Intervals
    from catoni_cli.report.model import Report

NO_GATES = GateOptions()
_SIDE_IS_FOR_A_SAMPLE = (
    "is for a sample; without data, use --tail lower to bound how far the sample mean can "
    "fall below the true mean, or --tail upper to bound how far it can rise above it"
)
_TAIL_IS_FOR_PARAMETERS = (
    "is for a calculation without data; with a sample, use --side lower for a lower "
    "confidence limit on the true mean, or --side upper for an upper one"
)


def is_about_proportions(assumptions: "Assumptions") -> bool:
    """Whether a question about parameters is about proportions, so that it may use %."""
    assumptions.refuse_percentages()
    return (
        assumptions.law.is_zero_one
        if assumptions.law
        else (assumptions.low, assumptions.high) == (0, 1)
    )


def build_parameters(
    sizes: SizeOptions,
    level: LevelOptions,
    gates: GateOptions,
    *,
    allows_percent: bool = False,
) -> "GivenValues":
    """Return the values of -n, --eps, -x and --at-most, for a question about parameters.

    With `allows_percent`, the deviation and its gate may be typed with %.
    """
    from catoni_cli.analysis.textbook.solving import GivenValues
    from catoni_cli.model.checks import require_few_records

    gate = gates.gate
    gate.refuse_fail_on("needs a sample")
    check_percent_sign("-x", sizes.deviation, allows_percent)
    check_percent_sign("--at-most", gates.at_most, allows_percent)
    refuse(
        "needs a sample: a bound or a deviation can only be gated with --at-most",
        {"--at-least": gate.at_least},
    )
    typed_grids = (sizes.n, level.grid, sizes.deviation)
    require_few_records(math.prod(grid.points for grid in typed_grids if grid))
    n, eps, deviations = (grid.values() if grid else None for grid in typed_grids)
    return GivenValues(sizes=n, eps=eps, deviations=deviations, at_most=gate.at_most)


@dataclass(frozen=True)
class TextbookOptions:
    """The flags that all these commands have, and the two kinds of question that they ask."""

    sizes: SizeOptions
    level: LevelOptions
    sample: SampleOptions
    tail: TailFlag = None
    side: SideFlag = None
    joint: JointFlag = False

    def parameters(
        self,
        gates: GateOptions,
        assumptions: "Assumptions",
        *,
        of_sum: bool = False,
        relative: bool = False,
        reads_a_table: bool = False,
    ) -> "GivenValues":
        """Return the parameters to solve with, refusing any flag that needs a sample.

        `of_sum` and `relative` are --sum and --relative. `reads_a_table` allows the flags
        for reading a file, when the parameters themselves come from one, as with
        --ranges.
        """
        refuse(_SIDE_IS_FOR_A_SAMPLE, {"--side": self.side})
        table_flags = () if reads_a_table else (self.sample.table,)
        modes.refuse_without_table(
            self.sample.rows,
            self.sample.independence,
            {"--joint": self.joint},
            *table_flags,
        )
        allows_percent = (is_about_proportions(assumptions) and not of_sum) or relative
        return replace(
            build_parameters(
                self.sizes, self.level, gates, allows_percent=allows_percent
            ),
            of_sum=of_sum,
            relative_to=assumptions.law.mean if relative and assumptions.law else None,
        )

    def refuse_flags_that_need_a_range(self, substitute: str) -> None:
        """Refuse --clip and --missing worst beside a flag that takes the place of --range."""
        rows = self.sample.rows
        # These turn the values into zeros and ones, which have a range of their own.
        makes_binary = rows.above is not None or rows.equals or rows.matches
        refuse(
            f"needs a --range, which does not go with {substitute}; drop it, or give "
            f"--range in place of {substitute}",
            {
                "--clip": rows.clip,
                "--missing worst": rows.missing == "worst" and not makes_binary,
            },
        )

    def sample_report(
        self,
        paths: list[str],
        observed: ComparisonValue | None,
        assumptions: "Assumptions",
        family: MethodFamily,
        method: str | None,
        gates: GateOptions,
        *parameter_flags: Any,
    ) -> "Report":
        """Return the report of `sample_intervals`, by a `method` of the command `family`."""
        from catoni_cli.analysis.question import MethodChoice
        from catoni_cli.report.builders.intervals import interval_report

        choice = MethodChoice(family, method)
        return interval_report(
            self.sample_intervals(
                paths, observed, assumptions, choice, gates, *parameter_flags
            )
        )

    def sample_intervals(
        self,
        paths: list[str],
        observed: ComparisonValue | None,
        assumptions: "Assumptions",
        choice: "MethodChoice",
        gates: GateOptions,
        *parameter_flags: Any,
    ) -> "Intervals":
        """Return confidence intervals for the mean of the files at `paths`, or around `observed`.

        Any of the `parameter_flags` that was typed is refused.
        """
        from catoni_cli.analysis.answer import answer
        from catoni_cli.analysis.sampling import samples_from_figures
        from catoni_cli.cli.inputs import samples
        from catoni_cli.intervals.sample import SizeAndMean
        from catoni_cli.model.quantity import Mean

        if assumptions.variance is None:
            refuse(
                "needs a variance (--variance or --sigma)",
                {"--bound": assumptions.bound},
            )
        refuse(_TAIL_IS_FOR_PARAMETERS, {"--tail": self.tail})
        unused_flags = {"--deviation": self.sizes.deviation}, *parameter_flags
        sample = "a sample" if observed is None else "--observed"
        refuse(
            f"is for a calculation without data, so it does not go with {sample}; drop it",
            *unused_flags,
        )
        claim = ClaimOptions(self.level, gates, self.side, self.joint)
        question = replace(claim.question((Mean(),), assumptions), choice=choice)
        if observed is None:
            return samples.answer_from_files(paths, self.sample, question)
        modes.refuse_without_table(self.sample, {"--joint": self.joint})
        if not self.sizes.n:
            raise InputError("--observed needs -n, the size of the sample")
        check_percent_sign("--observed", observed, is_about_proportions(assumptions))
        summaries = [
            SizeAndMean(n, observed.value) for n in grids.sweep_values(self.sizes.n)
        ]
        return answer(samples_from_figures([*summaries], question), question)
