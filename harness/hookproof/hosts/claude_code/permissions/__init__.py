"""The `deny`, `ask` and `allow` rules of a project's settings, as recorded in permissions.json."""
