"""From records to tables, data files and pictures."""
