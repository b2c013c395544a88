"""The analysis behind `catoni watch`, which answers while the rows are still arriving.

docs/watch.md describes the feature, and "Streams" in docs/theorems/streams.md gives the proofs. The
test martingales themselves are in `catoni_cli.intervals.streams`.

An *arm* is one column of one `--by` group. A *comparison* is an arm's mean minus that of its
baseline, which `--versus` names. A *series* is what gets output records: each comparison if
there is a `--versus`, and otherwise each arm. A *gate* is a pass/fail test on the true mean.

The entry points:
    monitor.py           The interface that the command and the Python library call.
    interval_monitor.py  Implements it with a confidence sequence for each series.
    alarm.py             Implements it with an alarm for a mean that may change.

What happens to a chunk of rows on its way to a confidence sequence:
    group_registry.py    Gives each group an index, a baseline and its part of eps.
    state.py             Holds the fixed settings, and what is remembered between chunks.
    transition.py        Computes the next state, and the confidence limits at any row.
    arms.py              Keeps the running sums of one arm.
    pairing.py           Turns the values of two arms into independent differences.
    snapshots.py         Holds the statistics of some series at some rows.
    stopping.py          Finds the row at which a gate is decided.
    records.py           Turns snapshots into output records.

The alarm advances all of a chunk's groups together:
    group_runs.py        Arranges the rows into tables with a line for each group.

Before a gate's verdict is given:
    verdict_checks.py    Refuses a verdict that later rows or a failed assumption undermine.
    order.py             Measures the autocorrelation of each arm, in bounded memory.
"""
