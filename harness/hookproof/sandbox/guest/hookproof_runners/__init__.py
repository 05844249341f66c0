"""What stands before uv, uvx, npx and bunx in a sandbox, so that they use prepared packages and no network.

It runs without site-packages, and so imports only the standard library.
"""
