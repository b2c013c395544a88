"""Read the lists, arrays and data frames given to the Python API. Start at `table.py`."""
