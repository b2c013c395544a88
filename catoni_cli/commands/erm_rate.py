"""catoni erm-rate"""

from dataclasses import MISSING, fields
from typing import Any

from catoni_cli.bounds.erm import Chaining, ExcessRisk, Fast, Margin, Slow, SlowTuned
from catoni_cli.bounds.heavy import HeavyBall, HeavyFinite, KMeansRate
from catoni_cli.commands.flags import chosen, variance_of
from catoni_cli.commands.options import Options, flag
from catoni_cli.commands.parameter_report import answer
from catoni_cli.errors import InputError
from catoni_cli.report.model import Report

_RATES: tuple[type[ExcessRisk], ...] = (
    Slow,
    SlowTuned,
    Chaining,
    Fast,
    Margin,
    HeavyBall,
    HeavyFinite,
    KMeansRate,
)
_NEEDS = "--dim and --lipschitz, or --classes and a variance, or --clusters, --dim and a variance"


def run(options: Options) -> Report:
    values: dict[str, Any] = vars(options) | {
        "variance": variance_of(options),
        "ball_radius": options.radius,
    }
    if options.clusters:
        options.refuse(
            "lipschitz loss_range smoothness curvature margin classes",
            "does not go with --clusters, which fixes the loss",
        )
    elif options.classes:
        options.refuse(
            "dim lipschitz radius",
            "describes a ball, and --classes a finite set; give one of them",
        )
    rates = []
    lacking: dict[str, list[str]] = {}
    for kind in _RATES:
        given = {
            field.name: values[field.name]
            for field in fields(kind)
            if values.get(field.name) is not None
        }
        absent = [
            flag(field.name).name
            for field in fields(kind)
            if field.default is MISSING and field.name not in given
        ]
        if absent:
            lacking.setdefault(kind.method, absent)
        else:
            rates.append(kind(**given))
    if options.method in lacking and all(
        rate.method != options.method for rate in rates
    ):
        raise InputError(
            f"--method {options.method} needs {' and '.join(lacking[options.method or ''])}"
        )
    rates = chosen(options, rates, _NEEDS) if options.method or not rates else rates
    claim = "the fitted model's true risk exceeds the best one by at most the deviation"
    return answer(options, rates, claim, tightest=options.method is None)
