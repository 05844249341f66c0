"""Read a plugin's shell, Python, JavaScript and jq without running it."""
