"""Sample-size planning: how many values a confidence interval or a gate will need.

A gate is a pass/fail test on a confidence limit, and its power is the chance that it
passes. A plan rests on what is supposed of data not yet collected, so it is never a
guarantee. See docs/plans.md.

`scenarios` and `pilot` say what is supposed of the data, and `plans` turns each such
scenario into plans. The power comes from `rates` for one rate, from `two_rates` for two,
and from `design` for everything else. `gaffke_verdicts` and `lockstep` make that quicker,
and `two_sided` has `--side both` for one threshold.
"""
