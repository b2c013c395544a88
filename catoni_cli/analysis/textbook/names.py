"""Everything that a command's --method can be, for help and completion."""

from catoni_cli.analysis.textbook.excess_risk import RATES
from catoni_cli.analysis.textbook.methods import allowed_methods
from catoni_cli.bounds import FAMILIES
from catoni_cli.bounds.certificate import CERTIFICATES
from catoni_cli.bounds.exact import ExactTail
from catoni_cli.bounds.inequality import Inequality
from catoni_cli.bounds.uniform import FROM_CUMULANTS
from catoni_cli.model.assumptions import Assumptions

_BY_COMMAND: dict[str, tuple[type[Inequality], ...]] = {
    **{str(family): kinds for family, kinds in FAMILIES.items()},
    "chernoff": (*FAMILIES["chernoff"], ExactTail),
    "compare": (*(kind for kinds in FAMILIES.values() for kind in kinds), ExactTail),
    "pacbayes": (*CERTIFICATES, *FROM_CUMULANTS),
    "erm-rate": RATES,
}


def method_names(command: str) -> list[str]:
    for_parameters = [kind.method for kind in _BY_COMMAND.get(command, ())]
    known = Assumptions(low=0, high=1, variance=0.1)
    for_samples = [
        one.method if command == "compare" else one.name_in(one.family)
        for one in allowed_methods(known)
        if command in (one.family, "compare")
    ]
    return list(dict.fromkeys(for_parameters + for_samples))
