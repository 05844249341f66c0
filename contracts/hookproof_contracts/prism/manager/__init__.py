"""Contracts for the manager. They use its command line, and watch the processes that it starts."""
