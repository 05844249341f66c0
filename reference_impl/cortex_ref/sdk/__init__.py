"""Cortex plugins of both boundaries, process JSON and the native ABI: host, scaffold, pack and install."""
