"""The command line, built on Typer. It holds no statistics.

commands/   one file for each command
options/    the flags that several commands share
parsing/    from the text of a flag to its value
inputs/     from flags to tables, samples and parameters
outputs/    from a report to the screen, files and stderr
framework/  the machinery that builds commands, help, completion and man pages

Help and completion import the commands, so whatever needs NumPy, PyArrow or SciPy is
imported inside the function that uses it.
"""
