"""Concentration bounds. The library is in `bounds`, `intervals` and `learn`."""

__version__ = "0.1.0"
