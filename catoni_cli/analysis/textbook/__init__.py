"""The commands that apply a named inequality, such as `hoeffding`, `pacbayes` and `erm-rate`.

Most of their questions need no sample: two of n, eps and the deviation are given, and
`solving` finds the third. The other modules choose the bounds for each command.
"""
