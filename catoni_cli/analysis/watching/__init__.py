"""A stream of rows, as a confidence sequence for each column and group."""
