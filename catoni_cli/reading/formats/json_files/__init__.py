"""Read JSON Lines and JSON documents. Start at `table.py`."""
