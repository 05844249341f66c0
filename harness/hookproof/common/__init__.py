"""Plumbing that knows no host and no contract: documents, git, wording and signals."""
