"""Choose the isolation level. Only the user can choose the one that confines nothing."""

import os

from hookproof.model.errors import Blocked, UsageError
from hookproof.sandbox.bubblewrap import namespace_obstacle
from hookproof.sandbox.canary import landlock_obstacle
from hookproof.sandbox.levels import LANDLOCK, LEVELS, NAMESPACE, PORTABLE

VARIABLE = "HOOKPROOF_ISOLATION"
_OBSTACLES = {NAMESPACE: namespace_obstacle, LANDLOCK: landlock_obstacle}
_CONSENT = f"to run plugin code with your own rights, pass --isolation portable or set {VARIABLE}=portable"


def choose_isolation(asked: str | None) -> str:
    """What is asked for, or else named in the environment, or else the strongest that confines here."""
    source, asked = ("isolation", asked) if asked else (VARIABLE, os.environ.get(VARIABLE))
    if asked and asked not in LEVELS:
        raise UsageError(f"{source} must be {', '.join(LEVELS[:-1])} or {LEVELS[-1]}, not {asked!r}")
    if asked == PORTABLE:
        return PORTABLE
    obstacles = []
    for level in [asked] if asked else _OBSTACLES:
        if not (obstacle := _OBSTACLES[level]()):
            return level
        obstacles.append(obstacle)
    if asked:
        raise obstacles[0]
    raise Blocked(f"Plugin code cannot be confined here ({'; '.join(map(str, obstacles))}).", _CONSENT)


def require_posix() -> None:
    if os.name != "posix" or not os.path.exists("/bin/sh"):
        raise Blocked("hooks need a POSIX system with /bin/sh", "run hookproof in WSL or a Linux container")
