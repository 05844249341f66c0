"""Experiments on the files that a plugin keeps between runs. Nothing here knows a host."""
