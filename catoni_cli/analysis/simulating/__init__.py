"""Estimate how interval methods really do, by drawing many samples from a known population.

- `population.py`: what a simulation needs of a population, and the check of any assumptions.
- `named_populations.py`: the distributions that --dist offers.
- `sampled_population.py`: a column of data as a population.
- `simulation.py`: the draws, and each method's miss rate, width and error.
"""
