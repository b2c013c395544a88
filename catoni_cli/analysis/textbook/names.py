"""List the values that a command's --method flag can take, for help and shell completion."""

from catoni_cli.analysis.textbook.excess_risk import RATES
from catoni_cli.analysis.textbook.methods import allowed_methods
from catoni_cli.bounds import FAMILIES
from catoni_cli.bounds.certificate import CERTIFICATES, KlBennettCertificate
from catoni_cli.bounds.exact import ExactTail
from catoni_cli.bounds.inequality import Inequality
from catoni_cli.bounds.uniform_deviation import CUMULANT_BASED_BOUNDS
from catoni_cli.model.assumptions import Assumptions

# The bounds that each command offers when it is given parameters, and no sample.
_BOUNDS_BY_COMMAND: dict[str, tuple[type[Inequality], ...]] = {
    **{str(family): bounds for family, bounds in FAMILIES.items()},
    "chernoff": (*FAMILIES["chernoff"], ExactTail),
    "compare": (
        *(bound for bounds in FAMILIES.values() for bound in bounds),
        ExactTail,
    ),
    "pacbayes": (*CERTIFICATES, KlBennettCertificate, *CUMULANT_BASED_BOUNDS),
    "erm-rate": RATES,
}


def method_names(command: str) -> list[str]:
    """Return the names of a command's methods: those for parameters, then those for a sample."""
    if command == "simulate":
        methods = allowed_methods(Assumptions(low=0, high=1, variance=0.1))
        return [*(method.method for method in methods), "student", "approximate"]
    for_parameters = [bound.method for bound in _BOUNDS_BY_COMMAND.get(command, ())]
    # The numbers are arbitrary. Stating both a range and a variance admits the methods of each.
    assumptions = Assumptions(low=0, high=1, variance=0.1)
    for_samples = [
        method.method if command == "compare" else method.name_in(method.family)
        for method in allowed_methods(assumptions)
        if command in (method.family, "compare")
    ]
    return list(dict.fromkeys(for_parameters + for_samples))
