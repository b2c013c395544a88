"""Find and typeset the formulas of `--explain`, which the theorems write in ASCII.

- `finding.py`: splits a sentence into its prose and its formulas.
- `tokens.py`: the names, numbers and operators that a formula is made of.
- `unicode.py` and `latex.py`: one formula for a terminal, and for LaTeX or Markdown.

A theorem's `statement` needs no markup. It should put spaces around `=`, `<=`, `+` and `*`,
and use the notation that `tokens.py` describes.
"""
