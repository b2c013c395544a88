"""Build the samples of each sampling design from the collected values, with their labels."""
