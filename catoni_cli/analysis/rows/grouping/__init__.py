"""Collect the values of each column by group, average clusters, and line up pairs."""
