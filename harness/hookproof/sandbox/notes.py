"""What shims and tracers saw a hook do. Each run has its own folder of notes."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hookproof.model.activity import Connection, Frame, NotedCall
from hookproof.sandbox import lookups
from hookproof.sandbox.box import GUEST

_LARGEST_NOTE = 300_000
_MOST_NOTES = 400
_PRELOAD = GUEST / "preload.cjs"
_REQUIRE_PRELOAD = f"--require {json.dumps(str(_PRELOAD), ensure_ascii=False)}"


@dataclass(frozen=True)
class Read:
    """A key that Python or Node looked up in the event."""

    path: tuple[str, ...]
    found: bool
    probe: bool  # only asked whether it is there
    frames: tuple[Frame, ...]


@dataclass(frozen=True)
class Lookup:
    """A program, module or file that a hook asked for."""

    name: str
    frames: tuple[Frame, ...] = ()
    found: bool = False


@dataclass(frozen=True)
class Raised:
    """An error in the plugin's Python or JavaScript, whether or not it was caught."""

    name: str
    message: str
    frames: tuple[Frame, ...]


@dataclass(frozen=True)
class Sleep:
    seconds: float
    frames: tuple[Frame, ...] = ()


@dataclass(frozen=True)
class Unprepared:
    """A call of a runner, such as uv or npx, that started nothing since its packages were not fetched."""

    argv: tuple[str, ...]
    lacks: str


@dataclass(frozen=True)
class Notes:
    calls: list[NotedCall] = field(default_factory=list)  # through a shim or a fake binary
    spawns: list[NotedCall] = field(default_factory=list)  # from Python or Node
    reads: list[Read] = field(default_factory=list)
    missing_programs: list[Lookup] = field(default_factory=list)
    missing_modules: list[Lookup] = field(default_factory=list)
    unprepared: list[Unprepared] = field(default_factory=list)
    opened: list[Lookup] = field(default_factory=list)
    connections: list[Connection] = field(default_factory=list)
    raised: list[Raised] = field(default_factory=list)
    uncaught: list[Raised] = field(default_factory=list)  # each ended its Python or Node
    timers: list[float] = field(default_factory=list)
    sleeps: list[Sleep] = field(default_factory=list)  # in Python or Node
    started: list[tuple[str, str]] = field(default_factory=list)  # by `count_programs`
    sought: list[str] = field(default_factory=list)  # missing paths, where HOOKPROOF_LOOKUPS was set


def tracing_environment(world: Path) -> dict[str, str]:
    return {
        "HOOKPROOF_WORLD": str(world),
        "PYTHONPATH": str(GUEST),
        "NODE_OPTIONS": _REQUIRE_PRELOAD,
        "BASH_ENV": str(GUEST / "bash_env.sh"),
    }


def traceable_in(folder: Path, env: Mapping[str, str]) -> Mapping[str, str]:
    """`--require` makes Node read the working folder's package.json, and stop if that does not parse."""
    try:
        if "NODE_OPTIONS" in env and (text := read_note(folder / "package.json")) is not None:
            json.loads(text.removeprefix("\ufeff"))
    except (OSError, ValueError, RecursionError):
        options = env["NODE_OPTIONS"].replace(_REQUIRE_PRELOAD, f"--import {_PRELOAD.as_uri()}")
        return {**env, "NODE_OPTIONS": options}
    return env


def read_notes(folder: Path) -> Notes:
    """A hook can write anything in the folder, so whatever does not fit is passed over."""
    notes = Notes()
    with suppress(OSError):
        by_pid = sorted(os.listdir(folder), key=lambda name: (len(name.partition(".")[0]), name))
        for name in by_pid[:_MOST_NOTES]:
            with suppress(ValueError):
                _add_file(notes, folder / name)
    return notes


def read_note(path: Path, most: int = _LARGEST_NOTE) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return file.read(most).decode(errors="replace")


def _add_file(notes: Notes, path: Path) -> None:
    if path.name in lookups.FILES:
        notes.sought.extend(lookups.paths_in(path.name, read_note(path, lookups.MOST_BYTES) or ""))
    if path.suffix in (".stdin", ".lines") or not (text := read_note(path)):
        return
    if path.suffix == ".argv":
        notes.calls.append(
            NotedCall(tuple(text.removesuffix("\0").split("\0")), read_note(path.with_suffix(".stdin")))
        )
    elif path.suffix == ".started":
        words = text.split("\0")
        notes.started.extend(zip(words[::2], words[1::2], strict=False))
    elif path.suffix == ".missing":
        program, file, line, _ = text.split("\0")
        notes.missing_programs.append(Lookup(program, ((file, int(line)),) if file else ()))
    else:
        for line in text.splitlines():
            with suppress(ValueError, KeyError, TypeError, RecursionError, OverflowError):
                _add_runtime_note(notes, json.loads(line))


def _add_runtime_note(notes: Notes, note: dict[str, Any]) -> None:
    frames = tuple((str(file), int(line)) for file, line in note["frames"])
    match note["kind"]:
        case "read":
            notes.reads.append(Read(tuple(map(str, note["path"])), note["found"], note["probe"], frames))
        case "spawn" if note["argv"]:
            notes.spawns.append(NotedCall(tuple(note["argv"]), None, frames))
        case "module":
            notes.missing_modules.append(Lookup(note["name"], frames))
        case "unprepared" if note["argv"]:
            notes.unprepared.append(Unprepared(tuple(map(str, note["argv"])), str(note["lacks"])))
        case "open":
            notes.opened.append(Lookup(note["path"], frames, note["found"]))
        case "connect":
            notes.connections.append(Connection(note["host"], int(note["port"]), note["deadline"], frames))
        case "exception":
            notes.raised.append(Raised(note["name"], note["message"], frames))
        case "uncaught":
            notes.uncaught.append(Raised(str(note["name"]), str(note["message"]), frames))
        case "sleep":
            notes.sleeps.append(Sleep(float(note["seconds"]), frames))
        case "timer":
            notes.timers.append(float(note["seconds"]))
