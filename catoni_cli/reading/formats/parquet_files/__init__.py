"""Read a Parquet file, or a folder of them. Start at `table.py`."""
