"""Render a `Report` as text, in each output format.

- `formats.py`: the entry point, which chooses among the renderers below.
- `data_formats.py`: CSV, TSV, JSON and `--get`, straight from the records.
- `sheet.py`: rounds and lays out the table, for all the formats that people read.
- `text_table.py`: that table as plain text, or for a terminal. `rich_table.py` fits a short
  one to the terminal's width, and `cell_style.py` pads and colours the cells for both.
- `documents.py`: that table as Markdown or LaTeX. `mathematics.py` typesets its formulas.
- `explanation.py`: the paragraphs of `--explain`, as text, Markdown or LaTeX.
"""
