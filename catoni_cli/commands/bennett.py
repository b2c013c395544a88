"""catoni bennett"""

from catoni_cli.bounds import allowed_bounds
from catoni_cli.commands.flags import assumptions_of, chosen, has_sample
from catoni_cli.commands.options import Options
from catoni_cli.commands.parameter_report import answer
from catoni_cli.report.model import Report

_NEEDS = "a variance (--variance or --sigma) and a --bound or --range"


def run(options: Options) -> Report:
    sample, known = has_sample(options), assumptions_of(options)
    bounds = allowed_bounds(known, options.tail or "both", "bennett")
    if not sample:
        return answer(options, chosen(options, bounds, _NEEDS))
    from catoni_cli.commands.sample_report import intervals_report
    from catoni_cli.intervals.choice import from_bounds
    from catoni_cli.intervals.classical import EmpiricalBernstein

    methods = [] if known.variance is None else from_bounds(known, bounds)
    if known.bounded and options.observed is None:
        methods.append(EmpiricalBernstein(known))
    needs = _NEEDS if options.observed is not None else f"a --range, or {_NEEDS}"
    return intervals_report(options, known, chosen(options, methods, needs))
