"""Read CSV and other delimited text. Start at `table.py`."""
