"""The public functions that take data. They ask what the command line asks."""
