"""Authors' own scenarios, played in a host of command hooks."""
