"""catoni catoni-mean"""

from catoni_cli.bounds import FixedScale, allowed_bounds
from catoni_cli.commands.flags import assumptions_of, chosen, has_sample
from catoni_cli.commands.options import Options
from catoni_cli.commands.parameter_report import answer
from catoni_cli.report.model import Report

_NEEDS = "a sample (a FILE or a pipe), or a variance (--variance or --sigma)"


def run(options: Options) -> Report:
    sample, known, tail = (
        has_sample(options),
        assumptions_of(options),
        options.tail or "both",
    )
    options.at_most_one("alpha moment")
    bounds = allowed_bounds(known, tail, "catoni-mean")
    if options.alpha is not None:
        options.refuse(
            "method", "sets the scale, and so does --alpha; give one of them"
        )
        variance = known.implied_variance
        bounds = (
            []
            if variance is None
            else [FixedScale(variance=variance, scale=options.alpha, tail=tail)]
        )
    if not sample:
        options.refuse(
            "moment", "needs a sample, since its interval's width depends on the data"
        )
        return answer(options, chosen(options, bounds, _NEEDS))
    from catoni_cli.commands.sample_report import intervals_report
    from catoni_cli.intervals.approximate import PluginCatoni
    from catoni_cli.intervals.catoni import MomentInterval
    from catoni_cli.intervals.choice import from_bounds

    methods = [] if known.variance is None else from_bounds(known, bounds)
    methods += [MomentInterval(known)] if known.moment else []
    report = intervals_report(
        options,
        known,
        chosen(options, methods or [PluginCatoni(known, options.alpha)], _NEEDS),
    )
    if not methods:
        report.footer = [
            "For a guarantee, state what you know beforehand: --sigma S, --variance V or --moment P:V. "
            "catoni mean also takes --range A:B and --kurtosis K."
        ]
    return report
