"""Isolation, processes and the scratch world that a plugin runs in."""
