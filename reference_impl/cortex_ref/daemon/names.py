"""The names under which things from many plugins are served side by side."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import count

_LONGEST = 64  # model APIs take no more, and no other characters than those of `_plain`


def served_names(wanted: Sequence[tuple[str, str]]) -> list[str]:
    """For each `(plugin, name)`: that name, or `PLUGIN__NAME` if another wants it too.

    Nobody keeps a contested name, so a call that was meant for one plugin never reaches another.
    """
    claims = Counter(_plain(name) for _, name in wanted)
    taken, names = set(claims), []
    for plugin, name in wanted:
        if claims[served := _plain(name)] > 1:
            endings = (f"_{number}" if number > 1 else "" for number in count(1))
            longer = (_plain(f"{plugin}__{name}")[: _LONGEST - len(end)] + end for end in endings)
            taken.add(served := next(each for each in longer if each not in taken))
        names.append(served)
    return names


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:_LONGEST] or "_"
