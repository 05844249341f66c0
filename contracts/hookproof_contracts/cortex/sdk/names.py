"""The names of this surface's files, targets and sources."""

MANIFEST = "manifest.toml"
README = "The README of cortex-sdk 1.5.4"
UPSTREAM = "The source of Cortex 1.5.6"
HOST = "the reference Cortex plugin host"
