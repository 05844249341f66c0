"""The names of this surface's files, targets and sources."""

SERVED = "cortex-ref:serve"
FAKES = {"cortex-ref:memory": "local", "cortex-ref:memory-server": "server"}  # each target with its mode
OWN = (*FAKES, SERVED)
