"""Contracts for any host that starts a command with JSON on stdin. `suite.py` gives them its prefix."""
