"""Turn each kind of answer into a `Report`: its records, sentences, table columns and plot.

- `intervals.py`: confidence intervals (`mean`, `quantile`, `metrics`). `percent.py` and `wide.py`
  have what `--percent` and `--wide` change in it.
- `streams.py`: confidence sequences and alarms (`watch`).
- `plans.py`: sample sizes and power (`plan`).
- `simulations.py`: real miss rates and deviations (`simulate`).
- `selection.py`: the best of several candidates (`fit select`).
- `fits.py`: regressions and clusterings (`fit regress`, `fit kmeans`).
- `thresholds.py`: where to cut a classifier's score (`threshold`).
- `parameters.py`: an inequality solved for n, eps or the deviation (`hoeffding` and the like).
  `parameter_plots.py` makes its curves, `swept_assumptions.py` words its assumptions, and
  `textbook.py` has what particular commands add to it.
- `wording.py`: the sentences that several of these share.
"""
