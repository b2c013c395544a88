"""From a question and the columns of a table to an answer.

This layer turns rows into independent units, divides the failure probability eps among the
claims, runs the chosen methods, and refuses what the data cast doubt on. `answer.py` is the
place to start. Nothing here prints.
"""
