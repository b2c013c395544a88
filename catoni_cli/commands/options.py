"""Every flag, declared once. This module stays free of NumPy, so that help is instant."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, Literal, TypeVar, cast, overload

from catoni_cli.commands import parsers
from catoni_cli.errors import InputError

Value = TypeVar("Value")
Direction = Literal["upper", "lower", "both"]

FORMATS = ("table", "csv", "tsv", "json", "markdown", "latex")
_DIRECTIONS = ("upper", "lower", "both")


class Flag(Generic[Value]):
    """On the class, a declaration; on an `Options`, the parsed value, or None if it was not given."""

    def __init__(
        self,
        names: str,
        metavar: str,
        parse: Callable[[Any], Value],
        help: str,
        choices: tuple[str, ...] = (),
    ) -> None:
        self.names, self.metavar, self.parse, self.help, self.choices = (
            names.split(),
            metavar,
            parse,
            help,
            choices,
        )
        self.name = (
            self.names[-1] if self.names[0] not in ("-n", "-k") else self.names[0]
        )

    @overload
    def __get__(self, options: None, owner: type) -> "Flag[Value]": ...
    @overload
    def __get__(self, options: "Options", owner: type) -> Value | None: ...
    def __get__(
        self, options: "Options | None", owner: type
    ) -> "Flag[Value] | Value | None":
        return self if options is None else None


class Repeatable(Flag[list[Value]]):
    def __init__(
        self, names: str, metavar: str, parse: Callable[[str], Value], help: str
    ) -> None:
        super().__init__(names, metavar, lambda texts: list(map(parse, texts)), help)


def _switch(names: str, help: str) -> Flag[bool]:
    return Flag(names, "", bool, help)


def _choice(names: str, choices: tuple[str, ...], help: str) -> Flag[str]:
    return Flag(names, "|".join(choices), parsers.one_of(*choices), help, choices)


_positive, _size = parsers.size(), parsers.size(zero=True)
_eps = parsers.grid(parsers.failure_probability)


class Options:
    file = Flag(
        "FILE", "FILE", parsers.path, "A table of values, or - for standard input."
    )

    n = Flag(
        "-n --n",
        "N",
        parsers.grid(parsers.whole()),
        "Sample size: 1e6, a list 100,1e3, or a log range 1e2..1e6 (add :9 for nine points).",
    )
    eps = Flag(
        "-e --eps",
        "P",
        _eps,
        "Total failure probability, such as 0.05 (the default) or 5%; also a list or a range.",
    )
    delta = Flag("--delta", "P", _eps, "Another name for --eps.")
    confidence = Flag(
        "--confidence",
        "P",
        parsers.grid(parsers.confidence),
        "1 - eps, such as 95% or 0.95.",
    )
    deviation = Flag(
        "-x --deviation",
        "X",
        parsers.grid(_positive),
        "How far the estimate may be from the truth; also a list or a range.",
    )
    tail = cast(
        "Flag[Direction]",
        _choice(
            "--tail",
            _DIRECTIONS,
            "With parameters: bound a sample mean too high (upper), too low (lower), or either (the default).",
        ),
    )
    side = cast(
        "Flag[Direction]",
        _choice(
            "--side",
            _DIRECTIONS,
            "With a sample: which end of the interval for the true mean; both by default.",
        ),
    )
    method = Flag("--method", "NAME", str.lower, "One of the methods above, or all.")
    observed = Flag(
        "--observed",
        "M",
        parsers.number,
        "With -n: the interval around this sample mean.",
    )
    successes = Flag(
        "--successes",
        "K",
        parsers.whole(0),
        "With -n: K of the N values are 1, and the rest 0.",
    )

    range = Flag(
        "--range",
        "A:B",
        parsers.value_range,
        "Every possible value lies in [A, B]; 0:inf is half-open. Never take it from the data.",
    )
    variance = Flag(
        "--variance",
        "V",
        parsers.size(zero=True, power=2),
        "A known upper bound on the variance.",
    )
    sigma = Flag(
        "--sigma", "S", _size, "A known upper bound on the standard deviation."
    )
    bound = Flag(
        "--bound",
        "B",
        _size,
        "|X - EX| <= B; with a single --tail, on that side only. Defaults to the width of --range.",
    )
    moment = Flag(
        "--moment", "P:V", parsers.pair("1.5:10"), "E|X - EX|^P <= V, for 1 < P <= 2."
    )
    kurtosis = Flag(
        "--kurtosis", "K", _positive, "E(X - EX)^4 <= K sigma^4; a normal law has 3."
    )
    dist = Repeatable(
        "--dist",
        "NAME:KEY=V,...",
        parsers.law,
        "The law is known, such as poisson:rate=3. Repeat it for equal shares of unlike laws.",
    )
    law = Flag(
        "--law", "FILE", parsers.path, "Draws from the values in a column of this file."
    )
    ranges = Flag(
        "--ranges", "FILE", parsers.path, "A table with one a,b row per variable."
    )
    population = Flag(
        "--population",
        "N",
        parsers.whole(),
        "The values are drawn without replacement from N.",
    )
    cumulant = Flag(
        "--cumulant",
        "LAMBDAS",
        parsers.grid(parsers.number),
        "Tabulate the cumulant function at these points.",
    )
    alpha = Flag(
        "--alpha",
        "A",
        _positive,
        "Set the estimator's scale by hand, before seeing the data.",
    )

    risk = Flag(
        "--risk",
        "R",
        parsers.number,
        "The posterior's empirical risk: asks for a certificate.",
    )
    kl = Flag("--kl", "K", _size, "KL(posterior || prior), in nats.")
    classes = Flag(
        "--classes",
        "K",
        parsers.count,
        "The number of hypotheses, fixed before the data.",
    )
    tilt = Flag(
        "--lambda",
        "L",
        _positive,
        "For method catoni: a lambda chosen before seeing the risk and KL.",
    )
    mc_draws = Flag(
        "--mc-draws",
        "N",
        parsers.whole(),
        "The risk is an average over N draws from the posterior.",
    )
    expected = _switch(
        "--expected", "Bound the expected supremum, in place of a quantile."
    )
    prior = Flag(
        "--prior",
        "W1,W2,...",
        parsers.numbers,
        "Prior weights, one per column; equal by default.",
    )
    weights = Flag(
        "--weights", "OUT", parsers.path, "Write the posterior's weights to this file."
    )

    dim = Flag(
        "--dim",
        "D",
        parsers.whole(),
        "The dimension of the parameter (of the points, for kmeans).",
    )
    lipschitz = Flag(
        "--lipschitz", "G", _positive, "The loss is G-Lipschitz in the parameter."
    )
    loss_range = Flag(
        "--loss-range",
        "B",
        _positive,
        "For each parameter, the losses differ by at most B.",
    )
    radius = Flag(
        "--radius",
        "R",
        _positive,
        "The parameter lies in a ball of this radius; 1 by default.",
    )
    smoothness = Flag(
        "--smoothness",
        "H",
        _positive,
        "The loss is within H/2 distance^2 of its tangent.",
    )
    curvature = Flag(
        "--curvature",
        "H",
        _positive,
        "The excess risk is at least H/2 distance^2 - chi.",
    )
    chi = Flag("--chi", "C", _size, "The slack in --curvature; 0 by default.")
    margin = Flag(
        "--margin",
        "C:A",
        parsers.pair("1:3"),
        "The excess risk is at least C distance^A, for A > 2.",
    )
    clusters = Flag(
        "--clusters", "K", parsers.whole(), "The number of k-means centres."
    )

    column = Repeatable(
        "-c --column",
        "COLUMN",
        parsers.name,
        "A column's name, or its position from 1. Repeatable.",
    )
    minus = Flag(
        "--minus",
        "COLUMN",
        parsers.name,
        "Subtract this column, row by row. --range describes each column; a variance, the difference.",
    )
    by = Flag("--by", "COLUMN", parsers.name, "A record for each group in this column.")
    joint = _switch(
        "--joint", "Share eps among the records, so that they all hold at once."
    )
    at_least = Flag(
        "--at-least",
        "V",
        parsers.number,
        "Gate: exit 0 only if the mean is shown to be at least V.",
    )
    at_most = Flag(
        "--at-most",
        "V",
        parsers.number,
        "Gate: exit 0 only if the mean, bound or deviation is shown to be at most V.",
    )
    missing = _choice(
        "--missing",
        ("skip", "error", "worst"),
        "What to do with missing cells: skip by default, error under a gate; worst fills in the range's ends.",
    )
    every = Flag(
        "--every", "N", parsers.whole(), "Print a record every N values; 1 by default."
    )

    maximize = _switch("--maximize", "The columns are scores: choose the largest mean.")
    target = Flag("--target", "COLUMN", parsers.name, "The column to predict.")
    loss = Flag("--loss", "NAME", str.lower, "The loss, as above; squared by default.")
    predictions = Flag(
        "--predictions",
        "OUT",
        parsers.path,
        "Write a prediction, residual and weight for each input row.",
    )
    k = Flag("-k --k", "K", parsers.whole(), "The number of clusters.")
    seed = Flag(
        "--seed", "S", parsers.whole(0), "The seed of the random starts; 0 by default."
    )
    standardize = _switch(
        "--standardize",
        "Divide each column by its standard deviation (with the extremes clipped).",
    )
    labels = Flag(
        "--labels", "OUT", parsers.path, "Write the cluster of each input row."
    )

    delimiter = Flag(
        "--delimiter",
        "CHAR",
        parsers.delimiter,
        "The separator, or tab or space; worked out by default.",
    )
    quote = _choice(
        "--quote", ('"', "none"), "Whether quotes enclose cells, or are plain text."
    )
    where = Repeatable(
        "--where",
        "COL=TEXT",
        parsers.condition,
        "Keep only the rows with this text, or with COL!=TEXT the others. Repeatable.",
    )
    decimal = _choice("--decimal", (".", ","), "The decimal mark.")
    encoding = Flag(
        "--encoding",
        "NAME",
        parsers.encoding,
        "The text encoding, if not UTF-8, UTF-16 or Windows-1252.",
    )
    header = _switch("--header/--no-header", "Whether the table has a row of names.")
    skip = Flag("--skip", "N", parsers.whole(0), "Skip the first N lines.")
    skip_footer = Flag(
        "--skip-footer",
        "N",
        parsers.whole(0),
        "Skip the last N lines; 0 keeps a row that looks like a total.",
    )
    na = Repeatable(
        "--na",
        "TOKEN",
        parsers.name,
        "Another spelling of a missing value. Repeatable.",
    )

    format = _choice("--format", FORMATS, "A table by default.")
    get = Flag("--get", "FIELD", str, "Print this field alone, a line per record.")
    output = Flag(
        "-o --output",
        "FILE",
        parsers.path,
        "Write here, in the extension's format, and only on exit 0.",
    )
    explain = _switch(
        "--explain", "Also print the theorem with your numbers in it, and its source."
    )
    plot = _switch("--plot", "Also draw the result in the terminal.")
    plot_file = Flag(
        "--plot-file",
        "FILE",
        parsers.path,
        "Draw the result in an .svg, .png or .pdf file.",
    )

    def __init__(self, command: str, texts: Mapping[str, Any]) -> None:
        self.command = command
        self.notices: list[
            str
        ] = []  # of what was skipped; held back, so that an error stays the only line
        for key, text in texts.items():
            if text is None or text in ((), []):
                continue
            try:
                vars(self)[key] = flag(key).parse(text)
            except InputError as error:
                typed = text if isinstance(text, str) else " ".join(text)
                raise InputError(f"{flag(key).name} {typed[:60]}: {error}") from None

    def given(self, keys: str) -> list[str]:
        """The names, as typed, of those of these flags that were given."""
        return [flag(key).name for key in keys.split() if key in vars(self)]

    def refuse(self, keys: str, reason: str) -> None:
        if names := self.given(keys):
            raise InputError(f"{names[0]} {reason}")

    def at_most_one(self, keys: str) -> None:
        if len(names := self.given(keys)) > 1:
            raise InputError(
                f"{names[0]} and {names[1]} do not go together; give one of them"
            )


def flag(key: str) -> Flag[Any]:
    return cast("Flag[Any]", vars(Options)[key])


# Flags that travel together, by their keys above.
LEVEL = "eps delta confidence"
QUESTION = f"n {LEVEL} deviation"
VARIANCE = "variance sigma"
GATES = "at_least at_most"
GROUPING = "minus by joint"
READING = "where delimiter decimal quote encoding header skip skip_footer na"
SAMPLE = f"column {GROUPING} {GATES} missing {READING}"
OUTPUT = "format get output explain plot plot_file"
