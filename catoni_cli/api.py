"""The public names of the Python library, gathered from the modules that define them.

Users import them from `catoni_cli` itself, and `docs/python.md` describes them. Any name
that is not in `__all__` may change between releases.
"""

from catoni_cli.analysis.simulating.named_populations import named_population
from catoni_cli.analysis.simulating.simulation import SimulationResult
from catoni_cli.analysis.textbook.methods import allowed_methods
from catoni_cli.bounds import allowed_bounds
from catoni_cli.bounds.bennett import Bennett, Bernstein, Explicit, HoeffdingKl
from catoni_cli.bounds.bentkus import Bentkus
from catoni_cli.bounds.catoni import Catoni, FixedScale, Sharp
from catoni_cli.bounds.certificate import (
    BennettCertificate,
    CatoniCertificate,
    CumulantCertificate,
    KlBennettCertificate,
    KlCertificate,
    Maurer,
    McAllester,
    Quadratic,
)
from catoni_cli.bounds.chebyshev import Chebyshev
from catoni_cli.bounds.chernoff import Legendre, VarianceForm, cumulant_table
from catoni_cli.bounds.distributions import FiniteLaw, Mixture, UnequalRates
from catoni_cli.bounds.dudley import dudley_bound
from catoni_cli.bounds.exact import ExactTail
from catoni_cli.bounds.excess_risk import (
    Chaining,
    Entropy,
    Fast,
    FiniteClass,
    Margin,
    Slow,
    SlowTuned,
)
from catoni_cli.bounds.gibbs import gibbs_posterior
from catoni_cli.bounds.heavy_tailed_risk import (
    HeavyBall,
    HeavyEntropy,
    HeavyFinite,
    KMeansRate,
)
from catoni_cli.bounds.hoeffding import Hoeffding, UnequalRanges, WithoutReplacement
from catoni_cli.bounds.inequality import Inequality
from catoni_cli.bounds.named_distributions import named_law
from catoni_cli.bounds.rademacher import Rademacher, VapnikChervonenkis
from catoni_cli.bounds.sub_gaussian import SubGamma, SubGaussian
from catoni_cli.bounds.uniform_deviation import UniformDeviation
from catoni_cli.errors import InputError
from catoni_cli.intervals.means.catoni import catoni_estimate
from catoni_cli.intervals.sample import Successes
from catoni_cli.intervals.streams.sequence import confidence_sequence
from catoni_cli.learn.engine import minimise_catoni
from catoni_cli.learn.kmeans import kmeans
from catoni_cli.learn.regress import regress
from catoni_cli.library.classifiers import (
    choose_threshold,
    choose_thresholds,
    metric_intervals,
)
from catoni_cli.library.intervals import (
    compare_means,
    compare_quantiles,
    mean_interval,
    mean_intervals,
    quantile_interval,
    quantile_intervals,
)
from catoni_cli.library.observations import Observations
from catoni_cli.library.plans import plan
from catoni_cli.library.ranking import select
from catoni_cli.library.simulation import simulate
from catoni_cli.library.streams import Alarm, Watcher
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.gate import Gate
from catoni_cli.model.interval import Interval, Intervals
from catoni_cli.model.plan import Plan
from catoni_cli.model.threshold import Threshold
from catoni_cli.numerics.special import kl_lower, kl_upper

__all__ = [
    "Alarm",
    "Assumptions",
    "Bennett",
    "BennettCertificate",
    "Bentkus",
    "Bernstein",
    "Catoni",
    "CatoniCertificate",
    "Chaining",
    "Chebyshev",
    "CumulantCertificate",
    "Entropy",
    "ExactTail",
    "Explicit",
    "Fast",
    "FiniteClass",
    "FiniteLaw",
    "FixedScale",
    "Gate",
    "HeavyBall",
    "HeavyEntropy",
    "HeavyFinite",
    "Hoeffding",
    "HoeffdingKl",
    "Inequality",
    "InputError",
    "Interval",
    "Intervals",
    "KMeansRate",
    "KlBennettCertificate",
    "KlCertificate",
    "Legendre",
    "Margin",
    "Maurer",
    "McAllester",
    "Mixture",
    "Observations",
    "Plan",
    "Quadratic",
    "Rademacher",
    "Sharp",
    "SimulationResult",
    "Slow",
    "SlowTuned",
    "SubGamma",
    "SubGaussian",
    "Successes",
    "Threshold",
    "UnequalRanges",
    "UnequalRates",
    "UniformDeviation",
    "VapnikChervonenkis",
    "VarianceForm",
    "Watcher",
    "WithoutReplacement",
    "allowed_bounds",
    "allowed_methods",
    "catoni_estimate",
    "choose_threshold",
    "choose_thresholds",
    "compare_means",
    "compare_quantiles",
    "confidence_sequence",
    "cumulant_table",
    "dudley_bound",
    "gibbs_posterior",
    "kl_lower",
    "kl_upper",
    "kmeans",
    "mean_interval",
    "mean_intervals",
    "metric_intervals",
    "minimise_catoni",
    "named_law",
    "named_population",
    "plan",
    "quantile_interval",
    "quantile_intervals",
    "regress",
    "select",
    "simulate",
]
