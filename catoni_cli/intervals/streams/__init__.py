"""Confidence sequences: confidence intervals for a stream's mean that are anytime-valid.

Each candidate mean is tested by betting against it, with a mixture of fixed betting fractions.
At the true mean, the mixture's value is a test martingale: a non-negative supermartingale that
starts at 1. By Ville's inequality, it ever reaches exp(L) with probability at most exp(-L).
So the means at which it has reached exp(L) can be ruled out, however often one looks.

- `bets.py` defines the bets, and `rules.py` chooses them from the assumptions.
- `tallies.py` counts the values on a grid, and `martingale.py` turns the counts into limits.
- `advancing.py` feeds new values to many streams, and `sequence.py` wraps one for Python users.
- `rejection.py` checks a stated variance, and `detector.py` raises an alarm when a mean changes.

The proofs are under "Streams" in docs/theorems/streams.md.
"""
