"""The packages that a plugin declares: finding them, fetching them, and giving them to a sandbox."""
