"""When a cost is worth a warning, on any host. Each rule rests on a count, which no load changes."""

import os
import re
from collections import Counter
from collections.abc import Sequence

from hookproof.common.words import counted
from hookproof.model.cost import Cost

MANY_PROCESSES = 25
MANY_RUNTIMES = 6  # each takes some tens of milliseconds to start
LONG_SLEEP = 0.25  # seconds
LARGE_TEXT = 2000  # characters

PROCESSES_RULE = (
    f"A prompt or a tool call starts under {MANY_PROCESSES} programs, and under {MANY_RUNTIMES} interpreters."
)
SLEEP_RULE = "No hook sleeps on every prompt or tool call."
TEXT_RULE = f"The model does not get the same {LARGE_TEXT:,} characters on every prompt or tool call."
TEXT_FIX = "give it once, when the session starts and after a compaction"

_RUNTIME = re.compile(r"python[\d.]*|node|bun|deno|ruby|uvx?|npx|tsx|pwsh|java")


def too_many(programs: Sequence[str]) -> str | None:
    """Such as "14 programs (7 python3, 2 jq)", where those are too many for one call."""
    names = Counter(map(os.path.basename, programs))
    runtimes = sum(times for name, times in names.items() if _RUNTIME.fullmatch(name))
    if len(programs) < MANY_PROCESSES and runtimes < MANY_RUNTIMES:
        return None
    most = ", ".join(f"{times} {name}" for name, times in names.most_common(3))
    return f"{counted(len(programs), 'program')} ({most})"


def repeated_text(texts: Sequence[str]) -> str | None:
    """The end of a sentence, where several texts share a large part."""
    if len(texts) < 2:
        return None
    first, *others = (Counter(text.splitlines(keepends=True)) for text in texts)
    size = sum(len(line) * min(times, *(other[line] for other in others)) for line, times in first.items())
    shared = f"{size:,} characters, or about {Cost(characters=size).tokens:,} tokens"
    return (
        f"the model gets the same {shared}. Each copy stays in its context." if size >= LARGE_TEXT else None
    )
