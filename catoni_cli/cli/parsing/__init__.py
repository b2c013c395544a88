"""From the text of a flag to its value: single values, lists and ranges."""
