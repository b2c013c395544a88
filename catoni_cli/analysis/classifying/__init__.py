"""A classifier's metrics, and a threshold for its scores."""
