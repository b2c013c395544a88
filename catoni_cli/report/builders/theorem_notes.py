"""What `--explain` adds to a theorem: the meaning of its symbols, and how its source differs.

A letter means different things in different theorems, so most meanings are listed by method.
A symbol that is in none of these tables is left to the statement itself to explain.
"""

import re

from catoni_cli.model.applied_theorem import Theorem
from catoni_cli.report.formulas.finding import find_formulas

# In these tables, a name that ends in "(" is a function.
_COMMON_MEANINGS = {
    "M": "M is the sample mean",
    "m": "m is the true mean",
    "n": "n is the sample size",
    "n1": "n1 is the first sample's size",
    "n2": "n2 is the second sample's size",
    "S": "S is the sample's standard deviation",
    "S1": "S1 is the first sample's spread",
    "S2": "S2 is the second sample's spread",
    "x": "x is the deviation",
    "N": "N is the size of the population",
    "kl": "kl is the limit on the Kullback-Leibler divergence from the prior",
    "kl(": "kl(q || p) is the Kullback-Leibler divergence between two coins",
    "Phi(": "Phi is the standard normal distribution function",
    "eps1": "eps1 is the failure probability of one confidence limit",
    "L": "L = log(1/eps), where eps is this bound's failure probability, halved if it is two-sided",
}
_VARIANCE = {"v": "v is the variance, or the limit assumed on it"}
_RANGE = {"a": "a is the least possible value", "b": "b is the greatest possible value"}
_QUANTILE = {"q": "q is the level of the quantile"}
_PHI = {"phi(": "phi is Catoni's influence function"}
_MEANINGS_BY_METHOD: dict[tuple[str, ...], dict[str, str]] = {
    ("hoeffding",): {"w": "w is the width of the range"},
    ("bennett", "bernstein", "explicit", "kl", "bentkus"): _VARIANCE
    | {"b": "b is the most that a value can exceed its mean"},
    ("chebyshev", "variance", "catoni-gaffke"): _VARIANCE,
    ("catoni", "sharp", "fixed-alpha", "catoni-sequence"): _VARIANCE
    | _PHI
    | {"alpha": "alpha is the scale of Catoni's estimator"},
    ("gaffke", "gaffke-ratio", "chernoff-kl", "empirical-bernstein"): _RANGE,
    ("without-replacement",): _RANGE,
    ("kl", "maurer", "mcallester", "quadratic", "catoni"): {
        "r": "r is the empirical risk, with the loss rescaled to [0, 1]"
    },
    ("cumulant", "bennett"): {
        "r": "r is the empirical risk",
        "Psi(": "Psi bounds the cumulant function of the loss",
    },
    ("variance", "legendre"): {"psi(": "psi is the cumulant function of one value"},
    ("slow", "slow-tuned", "chaining", "fast", "margin", "heavy", "kmeans"): {
        "d": "d is the number of parameters",
        "g": "g is the Lipschitz constant of the loss",
        "R": "R is the radius of the ball of parameters",
        "H": "H is the smoothness of the loss",
    },
    ("finite", "heavy", "kmeans"): {"K": "K is the number of losses that are compared"},
    ("fast",): {
        "h": "h is the curvature of the risk",
        "chi": "chi is the most by which the risk falls short of that curvature",
    },
    ("margin",): {
        "c": "c and a are the constant and the exponent of the margin condition"
    },
    ("entropy",): {
        "C": "C and P are the constant and the exponent of the entropy bound"
    },
    ("sub-gaussian",): {"s": "s is the sub-Gaussian scale"},
    ("sub-gamma",): {"v": "v is the variance factor", "c": "c is the scale"},
    ("rademacher",): {"R": "R is the Rademacher complexity"},
    ("vc",): {"d": "d is the VC dimension"},
    ("kl+bennett",): {
        "r": "r is the empirical risk",
        "q": "q is the empirical risk with the loss rescaled to [0, 1]",
        "a": "a is the least possible loss",
        "w": "w is the width of the range of the loss",
    },
    ("moment",): {"v": "v is the limit assumed on the central moment of order p"},
    ("kurtosis",): {"kappa": "kappa is the limit assumed on the kurtosis"},
    ("clopper-pearson",): {"k": "k is the number of successes"},
    ("order-statistics", "combined, by exact counts"): _QUANTILE,
    ("cluster-shares",): _QUANTILE | {"n": "n is the number of clusters", "x": ""},
    ("combined", "combined, by exact counts"): {
        "d1": "d1 and d2 are offsets that depend on the sample sizes, and affect only the width"
    },
    ("combined",): {
        "r": "r is the length that a standard normal pair exceeds with probability eps1, "
        "once the offsets are added and negative parts are set to 0"
    },
    ("pooled",): {"m_k": "m_k is the true mean of sample k"},
    ("overlap",): {"K": "K is the number of candidates"},
    ("alarm",): {
        "V": "V is the limit",
        "a": "a is the far endpoint of the range",
        "L": "L = log(1/eps)",
    },
}
# Several commands have a method "kl", "bennett" or "approximate", so these are told apart by
# a phrase of their statement. They override the tables above, and "" defines nothing.
_MEANINGS_BY_PHRASE = {
    "true risk": {
        "KL": "KL is the Kullback-Leibler divergence of the posterior from the prior",
        "V": "V is the limit assumed on the variance of the loss",
        "b": "b is the most that a loss can fall below its mean",
        "L": "L = log(1/eps)",
    },
    "excess": {
        "B": "B is the width of the range of the loss",
        "v": "v is the limit assumed on the variance of the loss",
        "L": "L = log(1/eps)",
    },
    "Satterthwaite": {"S": "S is the standard error"},
    "the spread is": {"S": "S is that spread"},
}

_ONE_TAIL = (
    "These lecture notes bound only the upper tail. A two-sided result here adds the lower tail, so "
    "its deviation is larger than theirs at the same eps."
)
_SLIDES_RADIUS = (
    "E. Joly's slides (2014) give the smaller radius sqrt(2 v L/n), which is not valid at "
    "every n. They also write the confidence as 1 - 2 eps, so their eps is half of a "
    "two-sided eps here."
)
_SLIDES_MAIN_THEOREM = (
    "The slides' main theorem has an unnamed constant and a remainder term, so it gives no "
    "number. This bound has explicit constants."
)
_ONE_LAMBDA = "These lecture notes fix one lambda. Choosing the best of G values adds the term log G."
_UNIT_BALL = "These lecture notes state it for a ball of radius 1."
# How the source's own formula differs, by the method and a part of its citation. The evidence
# is under "Where the sources are wrong" in docs/theorems/errata.md.
_SOURCE_DIFFERENCES = {
    ("hoeffding", "Proposition 1.6"): _ONE_TAIL,
    ("bennett", "Proposition 1.5"): _ONE_TAIL,
    ("bernstein", "Proposition 1.5"): _ONE_TAIL,
    ("explicit", "Proposition 1.5"): f"{_ONE_TAIL} They omit the condition on n.",
    ("legendre", "Proposition 1.1"): _ONE_TAIL,
    ("chernoff-kl", "Proposition 1.1"): _ONE_TAIL,
    ("variance", "Proposition 1.4"): (
        f"{_ONE_TAIL} They print V outside the square root, and that form can fail."
    ),
    ("catoni", "Challenging the empirical mean"): _SLIDES_RADIUS,
    ("sharp", ""): _SLIDES_RADIUS,
    ("slow", "Proposition 2.4"): _UNIT_BALL,
    ("slow-tuned", "Proposition 2.4"): f"{_UNIT_BALL} They fix t, which is tuned here.",
    ("fast", "Proposition 2.5"): _UNIT_BALL,
    ("margin", "Proposition 2.5"): _UNIT_BALL,
    ("heavy", "slides"): _SLIDES_MAIN_THEOREM,
    ("kmeans", "slides"): (
        f"{_SLIDES_MAIN_THEOREM} Their rate for k-means covers one ball, while this one "
        "covers a ball for each centre."
    ),
    ("cumulant", "Proposition 2.1"): _ONE_LAMBDA,
    ("bennett", "Proposition 2.1"): _ONE_LAMBDA,
}
# Any method can be made uniform over a class of hypotheses, and then cites these.
_UNIFORM_CITATION = "Propositions 2.2 and 2.3"
_UNIFORM_DIFFERENCE = (
    "These lecture notes bound only the upper tail, and do not say which hypothesis the variance term "
    "belongs to. Here it is the largest over all the hypotheses."
)
# A name with any subscript, or with a "(" that follows it: "S_i" is not the symbol "S".
_SYMBOL = re.compile(r"(?<!\w)[A-Za-z]\w*\(?")


def define_symbols(theorem: Theorem, in_symbols: str) -> str:
    """Return a sentence that defines the symbols of the statement `in_symbols`, or ""."""
    meanings = dict(_COMMON_MEANINGS)
    for methods, method_meanings in _MEANINGS_BY_METHOD.items():
        if theorem.method in methods:
            meanings |= method_meanings
    for phrase, phrase_meanings in _MEANINGS_BY_PHRASE.items():
        if phrase in in_symbols:
            meanings |= phrase_meanings
    formulas = [piece.text for piece in find_formulas(in_symbols) if piece.is_formula]
    # A lone "a" in a sentence is read as the article, so the template's fields count too.
    fields = re.findall(r"\{(\w+)\}", theorem.statement)
    used = dict.fromkeys([*_SYMBOL.findall(" ".join(formulas)), *fields])
    # L comes last, since its definition is the longest.
    in_order = sorted(used, key=lambda symbol: symbol == "L")
    definitions = [meanings[symbol] for symbol in in_order if meanings.get(symbol)]
    if len(definitions) > 1:
        definitions[-1] = f"and {definitions[-1]}"
    return f"Here {'; '.join(definitions)}." if definitions else ""


def source_difference(theorem: Theorem) -> str:
    """Return the sentences that say how the source's own formula differs, or ""."""
    if _UNIFORM_CITATION in theorem.source:
        return _UNIFORM_DIFFERENCE
    for (method, citation), difference in _SOURCE_DIFFERENCES.items():
        if method == theorem.method and citation in theorem.source:
            return difference
    return ""
