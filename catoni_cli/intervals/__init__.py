"""From a sample to an interval for its mean."""
