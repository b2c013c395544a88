"""Stable functions and safe-side solvers."""
