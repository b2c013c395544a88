"""The command line: flags in, a report out."""
