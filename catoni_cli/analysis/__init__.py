"""The rules that keep a claim true: from a typed question to an answer."""
