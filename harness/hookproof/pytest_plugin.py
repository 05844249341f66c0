"""Contracts as pytest items."""
