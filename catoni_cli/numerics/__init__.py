"""Numerical building blocks that know nothing of the rest of the project.

They are special functions that keep their accuracy at extreme arguments, solvers that say on
which side of the exact answer they stopped, and routines that work on long arrays in blocks.
"""
