"""Targets, contracts and results. Nothing here knows a particular host."""
