"""What each command has in common: flags in groups, given once, and help that can be scanned."""

import inspect
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, is_dataclass
from functools import wraps
from typing import Any

from typer.core import TyperCommand

from catoni_cli.cli.options.flag import EVERYDAY, PANELS, Refusal
from catoni_cli.errors import InputError

_TERM_WIDTH = 18
_BRIEF_FLAGS = 12
_NO_GATE = "takes no gate, since a method must be chosen before looking; use mean"
_NO_TALLY = "takes rows in arrival order, which tallies are not; use mean"
_NO_CLUSTERS = "needs independent rows; keep one row of each cluster"
_TAKES_SIDE = "takes a sample, so use --side (the upper tail gives the lower side)"
_ONE_SAMPLE = "has no theorem for a weighted sum of several samples' means; use mean"
_ONLY_FOR_MEAN = dict.fromkeys(("--strata", "--sizes", "--proxy"), _ONE_SAMPLE)
# Flags that a user may well try, and why a command has none.
_ABSENT = {
    "mean": {"--tail": _TAKES_SIDE, "--average": "averages each --cluster already"},
    "quantile": {
        "--tail": _TAKES_SIDE,
        "--pair": "compares quantiles; for a quantile of differences, use --minus",
    },
    "watch": {
        "--tail": _TAKES_SIDE,
        "--count": _NO_TALLY,
        "--cluster": _NO_TALLY,
        "--block": _NO_TALLY,
    },
    "metrics": dict.fromkeys(("--cluster", "--block"), _NO_CLUSTERS),
    "threshold": dict.fromkeys(("--cluster", "--block"), _NO_CLUSTERS),
    "compare": {
        "--at-least": _NO_GATE,
        "--at-most": _NO_GATE,
        "--versus": "compares bounds; use mean",
    },
}


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a parameter that is a dataclass as a flag of its own."""

    def flags(name: str, annotation: Any, default: Any) -> Iterator[inspect.Parameter]:
        if not is_dataclass(annotation):
            kind = inspect.Parameter.KEYWORD_ONLY
            yield inspect.Parameter(name, kind, default=default, annotation=annotation)
            return
        for field in fields(annotation):
            yield from flags(field.name, field.type, field.default)

    def value(name: str, annotation: Any, given: dict[str, Any]) -> Any:
        if not (is_dataclass(annotation) and isinstance(annotation, type)):
            return given[name]
        return annotation(
            **{one.name: value(one.name, one.type, given) for one in fields(annotation)}
        )

    own = inspect.signature(command).parameters.values()

    @wraps(command)
    def run(**given: Any) -> None:
        try:
            command(**{one.name: value(one.name, one.annotation, given) for one in own})
        except InputError as error:
            raise Refusal(error.message) from None

    flat = [
        flag for one in own for flag in flags(one.name, one.annotation, one.default)
    ]
    vars(run)["__signature__"] = inspect.Signature(flat)
    run.__annotations__ = {}
    return run


class Command(TyperCommand):
    """Its epilog is its examples, one to a line."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            self.split(ctx, args)
        return super().parse_args(ctx, args)

    def split(self, ctx: Any, args: list[str]) -> tuple[dict[str, Any], list[str]]:
        """Each flag's text, and any words left over. Typer would keep the last of a repeated flag."""
        absent = _ABSENT.get(self.name or "", {})
        if self.name != "mean":
            absent = absent | _ONLY_FOR_MEAN
        for name, reason in absent.items():
            if name in (word.partition("=")[0] for word in args):
                raise Refusal(f"{name}: {self.name} {reason}")
        texts, extra, order = self.make_parser(ctx).parse_args(list(args))
        for flag, times in Counter(order).items():
            if times > 1 and not flag.multiple and flag.name != "help":
                names = "/".join([flag.opts[-1], *flag.secondary_opts])
                raise Refusal(
                    f"{names} takes one value, and is given {times} times; keep one"
                )
        return texts, extra

    def description(self) -> str:
        """With the methods that the registry has for this command."""
        text = self.help or ""
        if "{methods}" not in text:
            return text
        from catoni_cli.analysis.textbook.names import method_names

        return text.replace("{methods}", ", ".join(method_names(self.name or "")))

    def panels(self, ctx: Any) -> Iterator[tuple[str, list[tuple[str, str]]]]:
        for (panel,) in PANELS:
            own = [
                flag
                for flag in self.params
                if getattr(flag, "rich_help_panel", None) == panel
            ]
            if own:
                yield panel, [(flag_term(one), getattr(one, "help", "")) for one in own]

    def everyday_flags(self, ctx: Any) -> list[tuple[str, str]]:
        """The FILE and the examples' flags, made up to a dozen with those that most people need."""
        terms = {name: flag_term(flag) for flag in self.params for name in flag.opts}
        typed = " ".join(re.findall(r"catoni [^|\n]*", self.epilog or ""))
        used = {terms[word] for word in re.split("[ =]", typed) if word in terms}
        for name in EVERYDAY:
            if name in terms and len(used) < _BRIEF_FLAGS:
                used.add(terms[name])
        rows = (row for _, own in self.panels(ctx) for row in own)
        return [row for row in rows if row[0] in used or row[0][0] != "-"]

    def format_help(self, ctx: Any, formatter: Any, *, brief: bool = False) -> None:
        files = [
            flag_term(flag)
            for flag in self.params
            if flag.param_type_name == "argument"
        ]
        formatter.write_usage(
            ctx.command_path, " ".join([*(f"[{name}]" for name in files), "[OPTIONS]"])
        )
        formatter.write_paragraph()
        text, panels = self.description(), list(self.panels(ctx))
        if brief:
            text = text.split("\n\n")[0]
            panels = [("Usual options", self.everyday_flags(ctx))]
        with formatter.indentation():
            formatter.write_text(text)
        write_examples(formatter, (self.epilog or "").splitlines())
        for panel, rows in panels:
            with formatter.section(panel):
                terms = [(term.ljust(_TERM_WIDTH), text) for term, text in rows]
                formatter.write_dl(terms, _TERM_WIDTH)


def help_of(ctx: Any, *, brief: bool) -> str:
    """What -h shows, on one screen, or else --help."""
    formatter = ctx.make_formatter()
    ctx.command.format_help(ctx, formatter, brief=brief)
    more = f"\n\nThere is more in {ctx.command_path} --help." if brief else ""
    return f"{formatter.getvalue().rstrip()}{more}"


def write_examples(formatter: Any, lines: Sequence[str]) -> None:
    with formatter.section("Examples"):
        formatter.write("".join(f"  {line}\n" for line in lines))


def flag_term(flag: Any) -> str:
    if flag.param_type_name == "argument":
        return str(flag.metavar)
    return (
        f"{', '.join([*flag.opts, *flag.secondary_opts])} {flag.metavar or ''}".strip()
    )
