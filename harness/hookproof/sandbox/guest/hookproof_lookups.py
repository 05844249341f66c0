"""Notes the paths that a plugin's Python looks for and does not find.

It runs on whichever Python 3 the plugin uses.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NOTES = os.path.join(os.environ.get("HOOKPROOF_NOTES", ""), "sought.lines")
MOST_PATHS = 500
stat = os.stat
seen = {NOTES}


def look(path: object, ending: str = "") -> None:
    if not isinstance(path, (str, os.PathLike)) or len(seen) > MOST_PATHS:
        return
    try:
        whole = os.path.abspath(os.fsdecode(path))
        if whole in seen or "/lib/python" in whole or whole.endswith(".pyc"):
            return
        seen.add(whole)
        if not os.access(whole, os.F_OK):
            with open(NOTES, "a") as notes:
                notes.write(whole + ending + "\n")
    except (OSError, ValueError):
        pass


def noting_stat(path: Any, *args: Any, **options: Any) -> Any:
    look(path)
    return stat(path, *args, **options)


def audit(event: str, args: tuple[Any, ...]) -> None:
    if (event == "open" and str(args[1]).startswith("r")) or event == "glob.glob":
        look(args[0])
    elif event in ("os.listdir", "os.scandir"):
        look(args[0], "/")


for abilities in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
    abilities.add(noting_stat)
os.stat = noting_stat
if hasattr(sys, "addaudithook"):
    sys.addaudithook(audit)
