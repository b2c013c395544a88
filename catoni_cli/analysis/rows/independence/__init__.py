"""Checks that the rows could be independent. They only ever withhold an answer."""
