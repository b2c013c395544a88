"""Turn a file or a pipe into numbered lines of UTF-8 text. Nothing here knows of cells.

pipes.py     lets `watch` read only what has already arrived in a pipe
decoding.py  opens the input, decompresses it, and settles its encoding and line ends
lines.py     cuts the text at line ends: its head, its footer, and pieces of whole rows
"""
