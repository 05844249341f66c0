"""Programs that run inside the sandbox. They need the standard library alone."""
