"""Compare the verdicts of this checkout with those of another revision."""
