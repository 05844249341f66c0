"""The isolation levels, strongest first."""

NAMESPACE = "namespace"
LANDLOCK = "landlock"
PORTABLE = "portable"  # confines nothing
LEVELS = (NAMESPACE, LANDLOCK, PORTABLE)
