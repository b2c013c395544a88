"""Show the reports of `catoni watch` while the stream is still being read.

- `displays.py`: output that grows by a line for each record, for a file or a pipe.
- `redrawn_table.py`: a table that is redrawn in place, for a terminal.
"""
