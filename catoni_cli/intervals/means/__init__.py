"""The methods that give a confidence interval for the mean of one sample.

Each rests on its own assumption, such as a range or a bound on the variance. `tightest.py` lists
those that the `mean` command uses, and chooses among them.
"""
