"""Follow-ups on what hooks keep in files. Each has one sandbox, whose files it saves and puts back."""
