"""The suite for loader authors: packages with a known outcome, given to an adapter command."""
