"""The nouns: quantity, sampling, assumptions, level, gate and interval."""
