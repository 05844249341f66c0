"""The names and sources that the Cortex suites share."""

NAME = "cortex-memory"
SPECIFICATION = "Cortex's plugin specification."
WIRE_FORMAT = "Cortex's HTTP interface, and the checks of its own test harness."
TOKEN_VARIABLE = "CORTEX_HTTP_TOKEN"
PROFILE_VARIABLE = "CORTEX_MCP_PROFILE"
