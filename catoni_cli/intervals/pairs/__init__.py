"""The difference or ratio of matched values' means."""
