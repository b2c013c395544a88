"""The difference or ratio of two independent samples' true values."""
