"""Robust model fitting, by minimising Catoni's estimate of the mean loss.

That estimate gives little weight to unusually large losses, so a few outliers cannot
dominate a fit. `engine.py` has the descent, `scale.py` chooses the estimate's scale, and
`regress.py` and `kmeans.py` apply them. The fits come with no guarantee.
"""
