"""Read a package's files without leaving it, and without waiting on a pipe or filling the memory."""

import json
import os
import stat
from pathlib import Path
from typing import Any, NoReturn

from cortex_ref.agent_plugins.diagnostics import Refusal, quoted

MOST_BYTES = 1024**2  # of plugin.json, mcp.json and a SKILL.md
MOST_DEPTH = 100  # of JSON and YAML


def resolve_within(root: Path, path: Path, name: str, place: str = "the package") -> Path:
    """Where `path` leads, though nothing may be there. `root` is resolved, and `name` is for the message."""
    try:
        try:
            real = os.path.realpath(path, strict=True)
        except (FileNotFoundError, NotADirectoryError):
            real = os.path.realpath(path)
            if os.path.realpath(real) != real:  # it gave up at a loop, and left the links after that
                raise
    except (OSError, ValueError, RecursionError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is no usable path"
        fix = "make it a real file or folder, with no loop of links"
        raise Refusal(f"{quoted(name)} cannot be resolved: {cause}", fix, "4.1") from None
    if not f"{real}{os.sep}".startswith(os.path.join(root, "")):
        raise Refusal(f"{quoted(name)} leads out of {place}", f"keep what it names inside {place}", "4.1")
    return Path(real)


def locate(root: Path, name: str, section: str, *, is_folder: bool = False) -> Path:
    """The regular file, or the folder, at `name`."""
    real = resolve_within(root, root / name, name)
    if not (os.path.isdir if is_folder else os.path.isfile)(real):
        kind = "folder" if is_folder else "regular file"
        raise Refusal(f"{quoted(name)} is not a {kind}", f"make it a {kind}, or remove it", section)
    return real


def open_regular(path: Path) -> int:
    """A descriptor. It is looked at again, since the file may have been swapped after it was resolved."""
    flags = sum(getattr(os, flag, 0) for flag in ("O_NONBLOCK", "O_NOFOLLOW", "O_BINARY"))
    descriptor = os.open(path, os.O_RDONLY | flags)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(0, "it is not a regular file", str(path))
    return descriptor


def read_text(path: Path, name: str, section: str, encoding: str = "utf-8") -> str:
    try:
        with open(open_regular(path), "rb") as file:
            data = file.read(min(os.fstat(file.fileno()).st_size, MOST_BYTES) + 1)
    except OSError as error:
        raise Refusal(f"{quoted(name)} cannot be read: {error.strerror}", "make it readable") from None
    if len(data) > MOST_BYTES:
        raise Refusal(f"{quoted(name)} is larger than this loader's limit of 1 MiB", "make it smaller")
    fix = "save it as UTF-8, with no byte order mark"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Refusal(f"{quoted(name)} is not in UTF-8", fix, section, line) from None
    if text.startswith("\ufeff"):
        raise Refusal(f"{quoted(name)} starts with a byte order mark", fix, section, 1)
    return text


def read_object(path: Path, name: str, section: str) -> dict[str, Any]:
    text = read_text(path, name, section)
    too_deep = Refusal(f"{name} is nested deeper than this loader's limit of {MOST_DEPTH}", "flatten it")

    def refuse(word: str) -> NoReturn:
        raise json.JSONDecodeError(f"{word} is no JSON value", text, text.find(word))

    try:
        # No rule reads a number, and `int` refuses a long one.
        value = json.loads(text, parse_constant=refuse, parse_int=float)
    except json.JSONDecodeError as error:
        message = f"{name} is not JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
        fix = "write strict JSON, with no comment or trailing comma"
        raise Refusal(message, fix, section, error.lineno) from None
    except RecursionError:
        raise too_deep from None
    if not isinstance(value, dict):
        raise Refusal(f"{name} does not hold a JSON object", "write {...}", section, 1)
    level: list[Any] = [value]
    for _ in range(MOST_DEPTH):
        members = (member for each in level for member in (each.values() if isinstance(each, dict) else each))
        if not (level := [member for member in members if isinstance(member, dict | list)]):
            return value
    raise too_deep
