"""From tables, in files or in memory, to chunks of checked rows and their values."""
