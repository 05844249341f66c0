"""Loaded into a plugin's Python. Notes what it reads, starts and imports, and steers its sockets.

It runs on whichever Python 3 the plugin uses.
"""

from __future__ import annotations

import json
import os
import socket
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

hookproof_lines = __import__("hookproof_lines")

NOTES = os.environ.get("HOOKPROOF_NOTES", "")
WORLD = os.environ.get("HOOKPROOF_WORLD", "")
LOCAL_PORT = int(os.environ.get("HOOKPROOF_LOCAL_PORT") or 0)
PROXY_PORT = int(os.environ.get("HOOKPROOF_PROXY_PORT") or 0)
MOST_NOTES = 2000
SLIPS = (NameError, AttributeError, TypeError, SystemExit, json.JSONDecodeError)
written: set[str] = set()
last_error: list[object] = [None]


def plugin_frames() -> list[tuple[str, int]]:
    """The plugin's own lines on the stack, innermost first."""
    frames: list[tuple[str, int]] = []
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and len(frames) < 4:
        name = frame.f_code.co_filename
        if name in ("<string>", "<stdin>"):
            frames.append((name, frame.f_lineno))
        elif not name.startswith("<") and os.path.abspath(name).startswith(WORLD):
            frames.append((os.path.abspath(name), frame.f_lineno))
        frame = frame.f_back
    return frames


def note(kind: str, **details: object) -> None:
    line = json.dumps({"kind": kind, "frames": plugin_frames(), **details}, default=str)
    if len(written) >= MOST_NOTES or (line in written and kind != "connect"):
        return
    written.add(line)
    try:
        with open(os.path.join(NOTES, "runtime.jsonl"), "a") as notes:
            notes.write(line + "\n")
    except OSError:
        pass


class Watched(dict):  # type: ignore[type-arg]
    """A part of the event that notes each key that is looked up in it."""

    path: tuple[str, ...] = ()

    def _note(self, key: object, probe: bool = False) -> None:
        if isinstance(key, str):
            note("read", path=[*self.path, key], found=dict.__contains__(self, key), probe=probe)

    def __getitem__(self, key: object) -> Any:
        self._note(key)
        return super().__getitem__(key)

    def __contains__(self, key: object) -> bool:
        self._note(key, probe=True)
        return super().__contains__(key)

    def get(self, key: object, default: Any = None) -> Any:
        self._note(key)
        return super().get(key, default)

    def copy(self) -> Any:
        return watch(dict(self.items()), self.path)

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return dict, (dict(self.items()),)


def watch(value: Any, path: tuple[str, ...]) -> Any:
    if type(value) is not dict:
        return value
    watched = Watched((key, watch(item, (*path, key))) for key, item in value.items())
    watched.path = path
    return watched


def watch_events() -> None:
    loads, keys = json.loads, os.environ.get("HOOKPROOF_EVENT_KEYS", "").split()

    def watching_loads(*args: Any, **options: Any) -> Any:
        value = loads(*args, **options)
        is_event = type(value) is dict and "transcript_path" in value
        is_event = is_event and ("hook_event_name" in value or "output_style" in value)  # or a status line's
        is_event = is_event or (type(value) is dict and bool(keys) and all(key in value for key in keys))
        return watch(value, ()) if is_event else value

    json.loads = watching_loads


def watch_sleeps() -> None:
    sleep = time.sleep

    def noting_sleep(seconds: Any) -> None:
        sleep(seconds)
        if sys._getframe(1).f_code.co_filename in (frame[0] for frame in plugin_frames()[:1]):
            note("sleep", seconds=seconds)

    time.sleep = noting_sleep


def is_local(host: object) -> bool:
    return host in (None, "", "localhost", "::1", "0.0.0.0") or str(host).startswith("127.")


def deadline_of(connection: socket.socket) -> float | None:
    """Seconds after which the plugin gives up: None for never, 0 for "something else may end the wait"."""
    import signal
    import threading

    if connection.gettimeout() is not None:
        return connection.gettimeout()
    if threading.current_thread() is not threading.main_thread() or threading.active_count() > 1:
        return 0
    return signal.getitimer(signal.ITIMER_REAL)[0] or None


def steer_sockets() -> None:
    getaddrinfo = socket.getaddrinfo

    def steering(connect: Any) -> Any:
        def steered(self: socket.socket, address: Any) -> Any:
            if self.family not in (socket.AF_INET, socket.AF_INET6) or address[1] == PROXY_PORT:
                return connect(self, address)
            note("connect", host=address[0], port=address[1], deadline=deadline_of(self))
            if not is_local(address[0]):
                raise OSError(101, "Network is unreachable")
            if LOCAL_PORT and self.type == socket.SOCK_STREAM:
                address = ("127.0.0.1" if self.family == socket.AF_INET else "::ffff:127.0.0.1", LOCAL_PORT)
            return connect(self, address)

        return steered

    def offline_getaddrinfo(host: Any, port: Any, *args: Any, **options: Any) -> Any:
        if not is_local(host.decode() if isinstance(host, bytes) else host) and host != socket.gethostname():
            note("connect", host=host, port=port if isinstance(port, int) else 0, deadline=None)
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return getaddrinfo(host, port, *args, **options)

    for name in ("connect", "connect_ex"):
        setattr(socket.socket, name, steering(getattr(socket.socket, name)))
    socket.getaddrinfo = offline_getaddrinfo


class LastFinder:
    """Asked only when no other finder has the module."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        frame: FrameType | None = sys._getframe(1)
        while frame is not None and frame.f_code.co_filename.startswith("<frozen importlib._boot"):
            frame = frame.f_back
        frames = plugin_frames()
        if frame and frames and frames[0][0].endswith(os.path.basename(frame.f_code.co_filename)):
            note("module", name=name)


def audit(event: str, args: tuple[Any, ...]) -> None:
    if event == "subprocess.Popen":
        note("spawn", argv=[os.fsdecode(word)[:2000] for word in args[1] if word is not None])
    elif event == "sys.excepthook":
        note("uncaught", name=args[1].__name__, message=str(args[2])[:200])
    elif event == "os.system":
        note("spawn", argv=["/bin/sh", "-c", os.fsdecode(args[0])[:2000]])
    elif event == "compile" and isinstance(args[1], str):
        hookproof_lines.note_start(args[1])
    elif event == "open" and isinstance(args[0], str) and not args[0].startswith(NOTES):
        path = os.path.abspath(args[0])
        reading = isinstance(args[1], str) and args[1].startswith("r")
        if reading and path.startswith(WORLD) and not path.endswith(".pyc"):
            note("open", path=args[0], found=os.path.exists(path))


def note_exception(kind: type, error: object) -> None:
    """One in the plugin's own frames, even if it is then caught."""
    if issubclass(kind, SLIPS) and error is not last_error[0]:
        last_error[0] = error
        note("exception", name=kind.__name__, message=str(error)[:200])


if os.environ.get("HOOKPROOF_ELAPSED"):
    __import__("hookproof_clock")
if NOTES and os.environ.get("HOOKPROOF_LOOKUPS"):
    __import__("hookproof_lookups")
if NOTES and os.environ.get("HOOKPROOF_ONLY_LINES"):
    hookproof_lines.follow(None)
elif NOTES:
    hookproof_lines.follow(note_exception)
    watch_events()
    watch_sleeps()
    steer_sockets()
    sys.meta_path.append(LastFinder)
    if hasattr(sys, "addaudithook"):
        sys.addaudithook(audit)
