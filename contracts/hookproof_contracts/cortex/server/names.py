"""The names of this surface's files, targets and sources."""

IN_MEMORY, SERVED = "cortex-ref:memory", "cortex-ref:serve"
