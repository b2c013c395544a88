"""One reader for each input format, in a folder of its own.

Each folder's `table.py` has a subclass of `Table`, which finds the column names and yields
the cells that a command asks for as `RawRows`. Checking those cells, and parsing numbers
such as "1,234.5" or "12 ms", is done afterwards by code that is the same for all formats.
"""
