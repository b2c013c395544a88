"""Which of several candidates is best, and which are ruled out."""
