"""Experiments that a real host and its simulation must answer alike."""
