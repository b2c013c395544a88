"""From a command's flags to what it analyses: tables, samples or parameters."""
