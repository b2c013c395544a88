"""One module for each command, which defines a command with the module's own name.

A command function's parameters are its flags, and its docstring is its help text.
Whatever needs NumPy is imported inside the function, so that help and completion start
quickly; `tests/test_project.py` checks this. Only help that lists `{methods}` loads
NumPy.
"""
