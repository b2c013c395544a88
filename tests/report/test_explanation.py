"""--explain: its layout, its notation, and every theorem's statement in the project."""

import pkgutil
import re
import shutil
import subprocess
from importlib import import_module
from pathlib import Path
from string import Formatter
from types import SimpleNamespace

import pytest

import catoni_cli
from catoni_cli.model.applied_theorem import AppliedTheorem
from catoni_cli.report.builders import theorem_notes
from catoni_cli.report.builders.wording import explain_theorem
from catoni_cli.report.formulas.finding import find_formulas
from catoni_cli.report.formulas.latex import formula_in_latex
from catoni_cli.report.formulas.unicode import formula_in_unicode
from catoni_cli.report.renderers.explanation import (
    explanation_as_latex,
    explanation_as_text,
)

TEXTS = ("method", "idea", "statement", "source")


@pytest.fixture(scope="module")
def theorems():
    """The texts of every class or constant that has a statement."""
    distinct_texts = set()
    for package in ("bounds", "intervals", "analysis"):
        folder = Path(catoni_cli.__file__).with_name(package)
        for module in pkgutil.walk_packages([str(folder)], f"catoni_cli.{package}."):
            for value in vars(import_module(module.name)).values():
                texts = tuple(getattr(value, name, None) for name in TEXTS)
                if isinstance(texts[2], str):
                    distinct_texts.add(
                        tuple(text if isinstance(text, str) else "x" for text in texts)
                    )
    assert len(distinct_texts) > 50
    return [
        SimpleNamespace(**dict(zip(TEXTS, texts, strict=True)))
        for texts in sorted(distinct_texts)
    ]


def explained(theorem, value):
    """The paragraphs of --explain, with every field of the statement set to one value."""
    fields = [field for _, field, _, _ in Formatter().parse(theorem.statement) if field]
    return explain_theorem(AppliedTheorem(theorem, dict.fromkeys(fields, value)))


@pytest.mark.parametrize("value", [0.25, -2e-7])
def test_every_statement_is_typeset_whole(theorems, value):
    for theorem in theorems:
        paragraphs = explained(theorem, value)
        text = explanation_as_text(paragraphs)
        assert "".join(text.split()) == "".join("".join(paragraphs).split())
        for piece in (piece for line in paragraphs for piece in find_formulas(line)):
            if piece.is_formula:
                assert piece.text in text  # and so on one line
                assert not re.search(r"sqrt|[<>]=|\*", formula_in_unicode(piece.text))
            else:
                assert not re.search(r"[=^*_<>]|\w\(", piece.text), theorem.statement


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_statement_compiles_with_no_package(theorems, tmp_path):
    body = "\n".join(
        explanation_as_latex(explained(theorem, value))
        for theorem in theorems
        for value in (0.25, -2e-7)
    )
    (tmp_path / "t.tex").write_text(
        f"\\documentclass{{article}}\\begin{{document}}\n{body}\\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"],
        cwd=tmp_path,
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    assert done.returncode == 0, done.stdout[-1000:]


def test_every_note_belongs_to_a_theorem(theorems):
    """The tables name methods and quote phrases, which a rewording would leave behind."""
    for method, citation in theorem_notes._SOURCE_DIFFERENCES:
        assert any(
            theorem.method == method and citation in theorem.source
            for theorem in theorems
        ), method
    for phrase in theorem_notes._MEANINGS_BY_PHRASE:
        assert any(phrase in theorem.statement for theorem in theorems), phrase
    for methods in theorem_notes._MEANINGS_BY_METHOD:
        assert set(methods) <= {theorem.method for theorem in theorems}


@pytest.mark.parametrize(
    ("formula", "in_unicode", "in_latex"),
    [
        ("x <= sqrt(eps)", "x ≤ √ε", r"x \le \sqrt{\varepsilon}"),
        ("n * v/b^2 * h", "n · v/b² · h", r"n \cdot \frac{v}{b^{2}} \cdot h"),
        ("1 - a/(b + c)/d", "1 - a/(b + c)/d", r"1 - \frac{\frac{a}{b + c}}{d}"),
        ("(a + b)^2/h(u)", "(a + b)²/h(u)", r"\frac{(a + b)^{2}}{h(u)}"),
        ("alpha^2.5 + x^20", "α^2.5 + x^20", r"\alpha^{2.5} + x^{20}"),
        ("2e-05^2", "2e-05²", r"(2 \times 10^{-5})^{2}"),
        ("|x|/n1", "|x|/n₁", "| x | / {n_{1}}"),
        ("(B - h)+^2", "(B - h)₊²", "(B - h)_{+}^{2}"),
        ("2 3/5", "2 3/5", r"2 \cdot \frac{3}{5}"),
        ("sqrt(n)/2", "√(n)/2", r"\frac{\sqrt{n}}{2}"),
        ("C^(P/2)", "C^(P/2)", "C^{P / 2}"),
        ("sup over t >= 0 of t", "sup over t ≥ 0 of t", r"\sup_{t \ge 0} t"),
    ],
)
def test_notation_keeps_the_meaning(formula, in_unicode, in_latex):
    assert formula_in_unicode(formula) == in_unicode
    assert formula_in_latex(formula, displayed=True) == in_latex


def test_a_symbol_with_a_subscript_is_another_symbol():
    theorem = SimpleNamespace(method="any", statement="sum S_i(t)/n_k <= M")
    definitions = theorem_notes.define_symbols(theorem, theorem.statement)
    assert definitions == "Here M is the sample mean."


def test_prose_is_no_formula():
    sentence = (
        "A rule (a test) of O. Catoni (1963, Theorem 4) for the sum of 0/1 data: --eps."
    )
    assert find_formulas(sentence) == [(sentence, False)]


@pytest.mark.parametrize(
    ("line", "present", "absent"),
    [
        ("hoeffding -n 9", ["w is the width", "only the upper tail"], ["L =", "S is"]),
        (
            "catoni-mean -n 99 --sigma 1 --method catoni",
            ["L = log(1/eps)", "smaller radius sqrt(2 v L/n)"],
            ["M is"],
        ),
        (
            "pacbayes --risk 0.1 --kl 5 -n 100 --method catoni",
            ["r is the empirical risk"],
            ["slides", "halved"],
        ),
    ],
)
def test_only_what_applies_is_said(catoni, line, present, absent):
    text = " ".join(catoni(f"{line} --explain").out.split())
    assert [words for words in present + absent if words in text] == present


@pytest.mark.parametrize(
    ("name", "displayed"),
    [
        ("latex", "\n\\[ P(M - m \\ge x) \\le"),
        ("markdown", "\n$$\nP(M - m \\ge x) \\le"),
    ],
)
def test_a_document_holds_its_explanation(catoni, name, displayed):
    outcome = catoni(f"hoeffding -n 9 --explain --format {name}")
    assert displayed in outcome.out and not outcome.err
    catoni(f"hoeffding -n 9 --explain --format {name} -o saved")
    assert Path("saved").read_text() == outcome.out


def test_a_comparison_defines_its_offsets_and_radius(catoni):
    rows = [f"{'ab'[index % 2]},{index * 37 % 100 / 100}" for index in range(200)]
    line = "mean -c v --by g --versus a --range 0:1 --independent --explain"
    text = " ".join(catoni(line, "\n".join(["g,v", *rows])).out.split())
    assert "d1 and d2 are offsets" in text and "r is the length" in text
