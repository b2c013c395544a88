"""The nouns: level, assumptions, gate, quantity, interval and limits."""
