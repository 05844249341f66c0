"""What the contracts for guards share on every host: the trials, and the wording of their findings."""
