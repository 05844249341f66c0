"""ruff, ShellCheck and oxlint, with only their rules for certain errors. None runs the code that it reads."""
