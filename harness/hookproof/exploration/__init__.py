"""Reach the lines that no run has: make up the worlds that the code asks for, and keep those that help."""
