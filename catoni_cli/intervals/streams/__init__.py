"""Confidence sequences: intervals that hold at all times at once.

Each end comes from a mixture of bets with fixed stakes. At the true mean the mixture's
wealth is a non-negative supermartingale, so by Ville's inequality it ever reaches exp(L)
with probability at most exp(-L). The proofs are in docs/theorems.md.
"""
