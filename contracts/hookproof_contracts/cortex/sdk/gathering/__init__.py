"""Runs a plugin under the reference host in a sandbox, and gives each faulty call one cause."""
