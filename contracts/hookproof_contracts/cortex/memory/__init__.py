"""The `cortex-memory` suite, for each host."""
