"""An index of a project's Python source, made by reading it and never by running it."""
