"""Typer: the flags, and a file for each command. It holds no statistics."""
