"""The methods that compute confidence intervals from samples, pairs and streams.

`method.py` defines what every method provides, `sample.py` holds the data that most of them
take, and `registry.py` chooses one. The methods themselves are in the subpackages.
"""
