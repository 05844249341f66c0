"""Follows a plugin's own Python frames. Each line is noted when it first runs, so a kill loses nothing.

It runs on whichever Python 3 the plugin uses.
"""

from __future__ import annotations

import os
import sys
from os import close, write
from os import open as open_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

NOTES = os.path.join(os.environ.get("HOOKPROOF_NOTES", ""), "numbered.lines")
WORLD = os.environ.get("HOOKPROOF_WORLD", "")
ROOTS = (WORLD, os.environ.get("HOOKPROOF_SOURCE") or WORLD)
MEASURES = bool(os.environ.get("HOOKPROOF_COVERAGE"))
INLINE = ("<string>", "<stdin>")
MOST_REPEATS = 1_000_000  # of known lines in a row; a longer loop goes on unwatched
TOOL = 4  # an id in sys.monitoring that no kind of tool has a claim to
paths: dict[str, str] = {}


def own_path(name: str) -> str:
    """Empty for a file that is not the plugin's."""
    if name not in paths:
        try:
            is_foreign = name.startswith("<") or "site-packages" in name or "/lib/python3." in name
            path = "" if is_foreign else os.path.abspath(name)
        except OSError:  # the current directory is gone
            path = ""
        paths[name] = path if path.startswith(ROOTS) else ""
    return paths[name]


def note_line(name: str, line: int) -> None:
    try:
        notes = open_file(NOTES, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            write(notes, b"%d %s\n" % (line, paths[name].encode(errors="replace")))
        finally:
            close(notes)
    except OSError:
        pass


def note_start(name: str) -> None:
    """Python took up the file, whether or not it can parse it."""
    if MEASURES and own_path(name):
        note_line(name, 0)


def monitor(monitoring: Any) -> None:
    def on_start(code: CodeType, _: int) -> Any:
        if own_path(code.co_filename):
            monitoring.set_local_events(TOOL, code, monitoring.events.LINE)
        return monitoring.DISABLE

    def on_line(code: CodeType, line: int) -> Any:
        note_line(code.co_filename, line)
        return monitoring.DISABLE

    monitoring.use_tool_id(TOOL, "hookproof")
    monitoring.register_callback(TOOL, monitoring.events.PY_START, on_start)
    monitoring.register_callback(TOOL, monitoring.events.LINE, on_line)
    monitoring.set_events(TOOL, monitoring.events.PY_START)


def trace_function(on_error: Callable[[type, object], None] | None, *, lines: bool) -> Any:
    seen: set[tuple[str, int]] = set()
    repeats = 0

    def on_call(frame: FrameType, event: str, argument: Any) -> Any:
        name = frame.f_code.co_filename
        is_own = paths[name] if name in paths else own_path(name)
        if not is_own and not (on_error and name in INLINE):
            return None
        frame.f_trace_lines = lines and bool(is_own)
        return in_frame

    def in_frame(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal repeats
        if event == "line":
            place = frame.f_code.co_filename, frame.f_lineno
            repeats += 1
            if place not in seen:
                seen.add(place)
                note_line(place[0], place[1] or 0)
                repeats = 0
            elif repeats > MOST_REPEATS:
                frame.f_trace_lines = False
        elif event == "exception" and on_error:
            on_error(argument[0], argument[1])
        return in_frame

    return on_call


def pause_in_libraries(tracer: Any) -> None:
    """Any trace function slows all code, and most of a server's time goes in importing its SDK."""
    bootstrap: Any = sys.modules["_frozen_importlib"]
    load = bootstrap._load_unlocked

    def load_unlocked(spec: Any) -> Any:
        before = sys.gettrace()
        wanted = tracer if spec.has_location and own_path(spec.origin) else None
        if before is wanted or before not in (tracer, None):
            return load(spec)
        sys.settrace(wanted)
        try:
            return load(spec)
        finally:
            if sys.gettrace() is wanted:
                sys.settrace(before)

    # Under importlib's file name, tracebacks and warnings leave the frame out.
    load_unlocked.__code__ = load_unlocked.__code__.replace(co_filename=load.__code__.co_filename)
    bootstrap._load_unlocked = load_unlocked


def follow(on_error: Callable[[type, object], None] | None) -> None:
    """`on_error` hears of each exception in the main thread's own frames."""
    note_start(getattr(sys, "argv", ["<none>"])[0])
    monitoring = getattr(sys, "monitoring", None)
    if MEASURES and monitoring:
        monitor(monitoring)
    traces_lines = MEASURES and not monitoring
    if traces_lines:
        import threading

        threading.settrace(trace_function(None, lines=True))
    if traces_lines or on_error:
        tracer = trace_function(on_error, lines=traces_lines)
        if not monitoring and hasattr(follow.__code__, "replace"):
            pause_in_libraries(tracer)
        sys.settrace(tracer)
