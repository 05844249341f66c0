"""Fakes, and Python hooks, inside the test's own process."""
