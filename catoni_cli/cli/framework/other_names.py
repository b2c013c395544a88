"""Names that people try as commands, such as `catoni azuma`, and the command to use instead."""

from typing import NamedTuple

import typer

from catoni_cli.cli.options.flag import Refusal


class Suggestion(NamedTuple):
    """What the suggested command computes, and its arguments, which run as they are."""

    purpose: str
    arguments: str


SUGGESTIONS = {
    "azuma": Suggestion(
        "Azuma's inequality, with 100 martingale steps that are each in [-1, 1]",
        "hoeffding --sum --range -1:1 -n 100",
    ),
    "mcdiarmid": Suggestion(
        "McDiarmid's inequality, with 100 inputs that each change the function by at most 1",
        "hoeffding --sum --range 0:1 -n 100",
    ),
    "dkw": Suggestion(
        "the half-width of the DKW band around an empirical CDF, which equals Hoeffding's bound",
        "hoeffding -n 1000",
    ),
    "bernstein": Suggestion(
        "Bernstein's inequality",
        "bennett --method bernstein --variance 0.01 --bound 1 -n 1000",
    ),
    "chebyshev": Suggestion(
        "Chebyshev's inequality", "compare --method chebyshev --variance 1 -n 1000"
    ),
    "vc": Suggestion("a bound from a VC dimension", "erm-rate --vc 10 -n 1e4"),
    "rademacher": Suggestion(
        "a bound from a Rademacher complexity",
        "erm-rate --rademacher 0.02 --loss-range 1 -n 1e4",
    ),
    "rank": Suggestion(
        "confidence intervals for the ranks of a FILE's columns of losses in [0, 1]",
        "fit select FILE --ranks --range 0:1",
    ),
}


def add_suggestion(app: typer.Typer, name: str) -> None:
    """If `name` has a suggestion, add a command that gives it, whatever flags follow."""
    if not (suggestion := SUGGESTIONS.get(name.lower())):
        return

    @app.command(
        name,
        hidden=True,
        add_help_option=False,
        context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    )
    def suggest() -> None:
        raise Refusal(
            f"{name} is not a command; for {suggestion.purpose}, "
            f"run: catoni {suggestion.arguments}"
        )
