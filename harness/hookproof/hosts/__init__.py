"""Simulated hosts, one folder each."""
