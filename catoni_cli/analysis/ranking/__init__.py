"""`catoni fit select`: which of several candidates has the best mean, and which are ruled out.

`candidates` gathers their values, and `selection` is the entry point. `standings` bounds
each candidate's distance from the best, and `ranks` bounds its rank.
"""
