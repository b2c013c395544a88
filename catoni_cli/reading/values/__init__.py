"""Interpret cells: as numbers with a unit, as labels, or as matches of a text or a column."""
