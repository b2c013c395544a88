"""The public Python functions that take data, such as `mean_interval` and `Watcher`.

Each builds the same `Question` and row steps as the matching command, and calls the same
analysis, so both give the same numbers. `catoni_cli/api.py` exports them, and docs/python.md
describes them.
"""
