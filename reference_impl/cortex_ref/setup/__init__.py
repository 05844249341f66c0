"""Installs the memory plugins in their hosts."""
