"""Sending results to the screen and to files, and messages to stderr."""
