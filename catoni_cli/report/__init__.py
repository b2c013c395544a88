"""Turn a computed answer into what the user sees: sentences, tables, data files and plots.

An answer first becomes a `Report`, which has no format yet. Every format is made from that.

- `model.py`: the `Report`, with its records, column headings and plot description.
- `builders/`: one file for each kind of answer, which turns it into a `Report`.
- `renderers/`: a `Report` as a text table, Markdown, LaTeX, CSV, TSV or JSON.
- `formulas/`: finds the formulas of `--explain`, and typesets them.
- `terminal_style.py`: the colours of a terminal, and when to use them.
- `plots/`: a report's `Picture`, drawn in the terminal or in an image file.
- `streaming/`: output that is updated while `catoni watch` reads a stream.
- `text.py` and `labels.py`: escaping, measuring and shortening the user's labels.
- `staged_files.py`: output files that are replaced only if the command succeeds.
"""
