"""catoni chernoff"""

from catoni_cli.bounds import (
    Assumptions,
    FiniteLaw,
    Law,
    allowed_bounds,
    cumulant_table,
)
from catoni_cli.bounds.inequality import NOTES
from catoni_cli.commands.flags import assumptions_of, chosen, has_sample, values_of
from catoni_cli.commands.options import GATES, QUESTION, Options
from catoni_cli.commands.parameter_report import answer, claim_about_mean
from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import Array
from catoni_cli.report.model import Column, Picture, Report, Series, records_of


def run(options: Options) -> Report:
    sample, known = has_sample(options), assumptions_of(options)
    if sample:
        from catoni_cli.commands.sample_report import intervals_report
        from catoni_cli.intervals.classical import KlInterval

        methods = [KlInterval(known)] if known.bounded else []
        return intervals_report(
            options,
            known,
            chosen(options, methods, "a --range with two finite ends for a sample"),
        )
    options.at_most_one("dist law")
    law = _own_law(options, options.law) if options.law else known.law
    if law is None:
        raise InputError(
            "chernoff needs a law, such as --dist poisson:rate=3 or --law FILE, or a sample with --range"
        )
    options.refuse("range", "is for a sample; a known law has its own")
    if options.cumulant:
        options.refuse(f"{QUESTION} tail method {GATES}", "does not go with --cumulant")
        return _cumulant_report(law, values_of(options.cumulant))
    bounds = chosen(
        options,
        allowed_bounds(Assumptions(law=law), options.tail or "both", "chernoff"),
        "a law",
    )
    return answer(
        options, bounds, claim_about_mean(bounds, f"the law's mean, {law.mean:.12g}")
    )


def _own_law(options: Options, path: str) -> Law:
    from catoni_cli.commands.loading import columns_of, matrix_of, table_of

    if len(options.column or ()) > 1:
        raise InputError("--law takes one column; give -c once")
    with table_of(options, path) as table:
        matrix = matrix_of(table, options, columns_of(table, options))
    (values,) = matrix.kept()
    name = f"the {values.size} values of {matrix.names[0]} themselves"
    return FiniteLaw(
        values,
        name=f"{name}; this is no claim about the population that they came from",
    )


def _cumulant_report(law: Law, tilts: Array) -> Report:
    records = records_of(cumulant_table(law, tilts))
    return Report(
        records=records,
        heading=[
            f"Cumulant function of {law.name}",
            "psi = log E exp(lambda X); dpsi and d2psi are the mean and variance of the tilted law; "
            "v_bar = 2 (psi - lambda m)/lambda^2, and v_sup is its supremum between 0 and lambda.",
        ],
        columns=[
            Column("lambda"),
            *(Column(name, "nearest") for name in list(records)[1:-1]),
            Column("v_sup", "up"),
        ],
        explain=lambda: [
            f"The mean is m = {law.mean:.12g} and the variance {law.variance:.12g}.",
            f"Source: {NOTES}, Propositions 1.2 to 1.4.",
        ],
        picture=lambda: Picture(
            [Series(name, tilts, records[name]) for name in ("v_bar", "v_sup")],
            "lambda",
            "V",
        ),
    )
