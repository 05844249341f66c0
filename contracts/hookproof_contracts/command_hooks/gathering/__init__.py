"""Choose scenarios, run them, and work out the cause of whatever went wrong. Contracts only read this."""
