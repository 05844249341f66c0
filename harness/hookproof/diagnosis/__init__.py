"""Why a run went wrong, by what it printed and a few plain facts. Nothing here knows a host."""
