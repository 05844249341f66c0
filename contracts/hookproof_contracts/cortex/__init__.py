"""The suites for Cortex: its memory plugins, server, tools and cortex-sdk plugins."""
