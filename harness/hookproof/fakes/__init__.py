"""Stand-ins for what a plugin talks to: an HTTP service and programs."""
