"""From a table's rows to samples of independent observations, for files and arrays alike.

`steps`, `roles`, `missing` and `expressions` say what the user asked for. Then `chunks` reads the
rows and computes their values, `grouping` collects those by group, and `designs` builds the
samples of each sampling design. `independence` has the checks that can cast doubt on an answer.
"""
