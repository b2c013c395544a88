"""The methods that give a confidence interval for a quantile.

`quantile.py` is for independent values. `cluster_shares.py` is for rows that come in clusters,
with its samples in `clustered.py` and its searches in `cuts.py`. `distant_rows.py` shrinks a
long sample before it is searched.
"""
