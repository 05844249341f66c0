"""What the tracers noted of the files that ran. A plugin can write there too, so misfits are passed over."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from hookproof.sandbox.notes import read_note

_MOST_BYTES = 16 * 1024**2

Range = tuple[int, int, int]  # start and end in UTF-16 units, and how often it ran


@dataclass
class Hits:
    """Of one file that an interpreter took up."""

    lines: set[int] = field(default_factory=set)
    commands: set[tuple[int, str]] = field(default_factory=set)  # bash's line, and the start of the command
    in_traps: set[tuple[int, str]] = field(default_factory=set)  # bash's line, and the function
    takes: list[tuple[Range, ...]] = field(default_factory=list)  # of V8's block coverage
    added: int = 0  # the most that Node has put after the file's text


def read_hits(notes: Path) -> dict[str, Hits]:
    """By absolute path."""
    hits: dict[str, Hits] = defaultdict(Hits)
    paths: dict[tuple[str, str], str] = {}
    folders: dict[str, dict[str, None]] = defaultdict(dict)  # where each shell has been
    commands = set()
    for record in _records(notes / "bash.lines"):
        with suppress(ValueError):
            shell, folder, name, line, function, command = record.split("\0")
            folders[shell][folder] = None
            if (shell, name) not in paths:  # a relative name stays the same after `cd`
                tries = (os.path.join(each, name) for each in (folder, *reversed(folders[shell])))
                paths[shell, name] = next(filter(os.path.isfile, tries), "/")
            path = paths[shell, name]
            hits[path].commands.add((int(line), command))
            if command in commands:  # while a trap runs, bash goes on naming the command before it
                hits[path].in_traps.add((int(line), function))
            commands.add(command)
    for record in _records(notes / "numbered.lines"):
        with suppress(ValueError):
            line, path = record.split(" ", 1)
            hits[path].lines.add(int(line))
    for record in _records(notes / "v8.lines"):
        with suppress(ValueError, KeyError, TypeError, RecursionError, OverflowError):
            note = json.loads(record)
            found = hits[str(note["file"])]
            found.added = int(note["added"])
            if ranges := tuple((int(start), int(end), int(count)) for start, end, count in note["ranges"]):
                found.takes.append(ranges)
    return hits


def _records(path: Path) -> Iterator[str]:
    with suppress(OSError):
        yield from dict.fromkeys((read_note(path, _MOST_BYTES) or "").split("\n")[:-1])
