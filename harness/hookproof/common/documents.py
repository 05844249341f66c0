"""Read a JSON file as strictly as JavaScript does, and find the line of any value in it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

Pointer = tuple[str | int, ...]

BOM = "\ufeff"
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[{}\[\],]|[^\s{}\[\],:"]+')
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)


class DocumentError(Exception):
    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Document:
    """A parsed file. `lines` maps each value to the line where its key, or the value itself, starts."""

    file: str
    value: Any
    lines: dict[Pointer, int]
    repeated: tuple[Pointer, ...] = ()

    def line(self, pointer: Sequence[str | int]) -> int:
        known = (tuple(pointer[:length]) for length in range(len(pointer), -1, -1))
        return next((self.lines[prefix] for prefix in known if prefix in self.lines), 1)


def parse_json(text: str) -> Any:
    """`JSON.parse`: NaN and Infinity are errors. Raises DocumentError."""

    def refuse(word: str) -> NoReturn:
        raise json.JSONDecodeError(f"{word} is not a JSON value", text, text.find(word))

    try:
        return json.loads(text, parse_constant=refuse)
    except json.JSONDecodeError as error:
        raise DocumentError(_cause(error), error.lineno) from None
    except (RecursionError, ValueError):
        raise DocumentError("it is nested too deeply, or holds a number that is too long") from None


def read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise DocumentError(f"it cannot be read: {error.strerror}") from None
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise DocumentError("it is saved as UTF-16, and the host reads UTF-8")
    return data.decode(errors="replace")


def without_comments(text: str) -> str:
    """Each leaves its line breaks."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)


def read_json(root: Path, file: str, *, bom_allowed: bool, comments_allowed: bool = False) -> Document:
    text = read_text(root / file)
    if text.startswith(BOM) and not bom_allowed:
        raise DocumentError("it starts with a byte order mark, which the host refuses in this file")
    text = text.removeprefix(BOM)
    if comments_allowed:
        text = without_comments(text)
    return Document(file, parse_json(text), *_locate(text))


def _cause(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not error.doc.strip():
        return "it is empty"
    if after.startswith(("//", "/*", "#")):
        return "JSON allows no comments"
    if before.endswith(",") and after.startswith(("}", "]")):
        return "JSON allows no trailing comma"
    return f"{error.msg.removesuffix(' at')} at column {error.colno}"


def _locate(text: str) -> tuple[dict[Pointer, int], tuple[Pointer, ...]]:
    lines: dict[Pointer, int] = {}
    repeated: list[Pointer] = []
    path: list[str | int] = []
    line, position, previous = 1, 0, ""
    for match in _TOKEN.finditer(text):
        token = match[0]
        line += text.count("\n", position, match.start())
        position = match.start()
        if token in "}]":
            path.pop()
        elif token == ",":
            path[-1] = path[-1] + 1 if isinstance(path[-1], int) else ""
        elif previous in ("{", ",") and isinstance(path[-1], str):
            path[-1] = json.loads(token)
            if tuple(path) in lines and tuple(path[:-1]) not in repeated:
                repeated.append(tuple(path))
            lines[tuple(path)] = line
        else:
            if not path or isinstance(path[-1], int):
                lines[tuple(path)] = line
            if token in "{[":
                path.append("" if token == "{" else 0)
        previous = token
    outermost = [p for p in repeated if not any(p[: len(q)] == q != p for q in repeated)]
    return lines, tuple(outermost)
