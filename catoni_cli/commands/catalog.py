"""The commands: what each is for, and which flags it takes."""

from typing import NamedTuple

from catoni_cli.commands.options import (
    GATES,
    GROUPING,
    LEVEL,
    OUTPUT,
    QUESTION,
    READING,
    SAMPLE,
    VARIANCE,
)


class Command(NamedTuple):
    name: str
    summary: str  # the question that it answers
    description: str
    flags: str
    examples: tuple[str, ...]
    methods: tuple[str, ...] = ()

    @property
    def module(self) -> str:
        return "catoni_cli.commands." + self.name.replace("-", "_").replace(" ", "_")


OVERVIEW = (
    "How far a mean can be from the truth, how sure that is, and how many samples it takes. "
    "Give two of -n, --eps and -x to get the third, or give a table to get an interval. "
    "Every number shown as a guarantee is a theorem under the assumptions printed beside it."
)
EXAMPLES = (
    "catoni hoeffding -x 0.01 --get n",
    "catoni mean -n 1000 --successes 950",
    "catoni mean examples/claims.csv --sigma 10",
)
FIT_SUMMARY = "Which model is best, when losses have heavy tails?"
_SPREAD = f"range {VARIANCE} moment kurtosis"

COMMANDS = (
    Command(
        "mean",
        "Where is my sample's true mean? (the tightest answer)",
        "The method follows from the assumptions alone: gaffke for a --range or --successes, catoni-gaffke for "
        "a variance, then moment and kurtosis. With no assumption the interval is only approximate. "
        "For the textbook's interval around Catoni's estimate, see catoni catoni-mean.",
        f"file n successes {LEVEL} side tail {_SPREAD} {SAMPLE} {OUTPUT}",
        (
            "catoni mean -n 1000 --successes 950 --at-least 0.93",
            "catoni mean examples/scores.csv -c new --minus old --range 0:1",
            "catoni mean examples/claims.csv --by class --sigma 15 --joint",
        ),
    ),
    Command(
        "watch",
        "Where is a stream's mean, however often I look?",
        "Intervals that hold at all times at once, printed as the lines arrive. It needs a --range or a variance, "
        "and values in arrival order. With a gate it exits as soon as the gate is decided.",
        f"file {LEVEL} side tail range {VARIANCE} every {SAMPLE} format get output explain",
        (
            "cat examples/latency.csv | catoni watch --range 0:1000 --every 500 --at-most 150",
        ),
    ),
    Command(
        "compare",
        "Which bound is best for my assumptions?",
        "With parameters: every bound that the assumptions allow, tightest first, beside the floor that no bound "
        "on the sample mean can beat and the normal approximation. With a sample: every interval, beside Student's.",
        f"file {QUESTION} tail side {_SPREAD} bound dist column {GROUPING} {GATES} missing {READING} {OUTPUT}",
        (
            "catoni compare -n 1000 --range 0:1 --sigma 0.1",
            "catoni compare examples/scores.csv -c new --range 0:1",
        ),
    ),
    Command(
        "hoeffding",
        "How far off is the mean of bounded values?",
        "Hoeffding's inequality. With parameters the range is 0:1 by default; a sample needs --range.",
        f"file {QUESTION} tail side method range ranges population observed {SAMPLE} {OUTPUT}",
        (
            "catoni hoeffding -n 1e2..1e6 --eps 0.1,0.05,1e-3,1e-6",
            "catoni hoeffding -n 100 --observed 0.38 --range 0:1",
        ),
        ("hoeffding",),
    ),
    Command(
        "bennett",
        "... of bounded values with a small variance?",
        "Bennett's inequality and its relatives, from a variance and a bound. A sample with only a --range gets "
        "the empirical Bernstein interval.",
        f"file {QUESTION} tail side method {VARIANCE} bound range observed {SAMPLE} {OUTPUT}",
        ("catoni bennett --variance 0.01 --bound 1 --deviation 0.005 --get n",),
        ("bennett", "bernstein", "explicit", "kl", "bentkus", "empirical-bernstein"),
    ),
    Command(
        "chernoff",
        "... of draws from a known law?",
        "Chernoff's bound. The laws are bernoulli:p, binomial:trials,p, rademacher, poisson:rate, geometric:p, "
        "uniform:low,high, normal:mean,sigma, exponential:rate, gamma:shape,scale, chi2:df and laplace:mean,scale. "
        "A sample needs --range, and gets the kl interval.",
        f"file {QUESTION} tail side method dist law cumulant range observed {SAMPLE} {OUTPUT}",
        (
            "catoni chernoff --dist poisson:rate=3 -n 50 -x 1",
            "catoni chernoff --dist bernoulli:p=0.1 --cumulant 0,1,5",
        ),
        ("legendre", "variance", "kl"),
    ),
    Command(
        "catoni-mean",
        "... of heavy-tailed values, by Catoni's estimator?",
        "Catoni's estimate and its interval, from a variance or a --moment. With no assumption the interval is "
        "only approximate.",
        f"file {QUESTION} tail side method {VARIANCE} moment range alpha {SAMPLE} {OUTPUT}",
        (
            "cat examples/claims.csv | catoni catoni-mean --sigma 10",
            "catoni catoni-mean -x 0.5 --sigma 9",
        ),
        ("catoni", "sharp"),
    ),
    Command(
        "pacbayes",
        "How high can a trained predictor's true risk be?",
        "With --risk: a PAC-Bayes certificate (kl, maurer, mcallester, quadratic, catoni). Without it: a deviation "
        "that holds for all posteriors within the KL budget (legendre, variance, bennett, bernstein, kl, hoeffding). "
        "With a column of losses per hypothesis: the best posterior, and its certificate.",
        f"file {QUESTION} tail method risk kl classes tilt mc_draws expected range {VARIANCE} bound dist prior "
        f"weights column {GATES} missing {READING} {OUTPUT}",
        (
            "catoni pacbayes --risk 0.03 --kl 5000 -n 60000 --method all",
            "catoni pacbayes -n 1000 --classes 100 --range 0:1",
            "catoni pacbayes examples/losses.csv --range 0:1",
        ),
        (
            "kl",
            "maurer",
            "mcallester",
            "quadratic",
            "catoni",
            "legendre",
            "variance",
            "bennett",
            "bernstein",
            "hoeffding",
        ),
    ),
    Command(
        "erm-rate",
        "How far from the best model is the one I fit?",
        "The excess risk of the empirical minimiser; by default, the tightest rate that the flags allow. chaining "
        "needs --dim and --lipschitz; slow and slow-tuned add --loss-range; fast adds --smoothness and --curvature; "
        "margin adds --smoothness and --margin; heavy adds a variance (or takes --classes and a variance). "
        "kmeans needs --clusters, --dim and a variance.",
        f"{QUESTION} method dim lipschitz loss_range radius smoothness curvature chi margin classes clusters "
        f"{VARIANCE} {GATES} {OUTPUT}",
        ("catoni erm-rate --dim 10 --lipschitz 1 --loss-range 1 -n 1e3..1e7",),
        ("slow", "slow-tuned", "chaining", "fast", "margin", "heavy", "kmeans"),
    ),
    Command(
        "fit select",
        "Which column has the smallest expected loss?",
        "Intervals that hold together, the rivals that they rule out, and a bound on the excess over the best. "
        "A row with a missing cell is dropped from every column.",
        f"file {LEVEL} {_SPREAD} maximize column missing {READING} {OUTPUT}",
        ("catoni fit select examples/losses.csv --range 0:1",),
    ),
    Command(
        "fit regress",
        "Which line fits, despite outliers?",
        "Linear regression that minimises Catoni's estimate of the loss (squared or absolute), beside least "
        "squares. An estimate, with no guarantee. A variance, if given, is that of the loss.",
        f"file target column loss predictions {LEVEL} {VARIANCE} missing {READING} {OUTPUT}",
        ("catoni fit regress examples/houses.csv --target price",),
    ),
    Command(
        "fit kmeans",
        "Where are the clusters, despite outliers?",
        "k-means that minimises Catoni's estimate of the loss (squared or distance). An estimate, with no "
        "guarantee. A variance, if given, is that of the loss.",
        f"file k column loss seed standardize labels {LEVEL} {VARIANCE} missing {READING} {OUTPUT}",
        ("catoni fit kmeans examples/points.csv -k 3",),
    ),
)
