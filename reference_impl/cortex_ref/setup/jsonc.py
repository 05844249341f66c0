"""Sets values in JSON text, with or without comments, and leaves every other character as it was."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

_STRING = r'"(?:[^"\\]|\\.)*+"'
_COMMENT = r"//[^\r\n]*|/\*.*?\*/"
# OpenCode replaces these before it parses, so one can stand for a bare value.
_PLACEHOLDER = r"\{(?:env|file):[^}\r\n]+\}"
_SPACE = re.compile(r"[ \t\r\n]*")
_REST_OF_LINE = re.compile(r"(?:[ \t]+|//[^\r\n]*|/\*.*?\*/)*", re.DOTALL)


@dataclass(frozen=True)
class _Member:
    name: str
    start: int
    value_start: int
    end: int


def parse(text: str, comments: bool) -> Any:
    """Raises ValueError, with the line and column where there are any. An empty text is an empty object."""
    plain = _plain(text) if comments else text
    return json.loads(plain, parse_constant=_refuse) if plain.strip(" \t\r\n") else {}


def with_value(text: str, keys: Sequence[str], value: Any) -> str:
    """The text must parse, and whatever lies on the way to the last key must be an object."""
    newline = found[0] if (found := re.search(r"\r\n|\r|\n", text)) else "\n"
    if not _plain(text).strip():
        text += ("" if text[-1:] in "\r\n" else newline) + "{}" + newline
    plain = _plain(text)
    opening = _skip_space(plain, 0)
    members, closing = _members(plain, opening)
    step = (_indent_at(text, members[0].start) if members else "") or "  "

    def rendered(item: Any, indent: str) -> str:
        dumped = json.dumps(item, indent=step, ensure_ascii=False)
        return re.sub(r"\{(?=env:|file:)", r"\\u007b", dumped).replace("\n", newline + indent)

    for depth, key in enumerate(keys, start=1):
        # Of two members with one name, the last counts.
        member = next((member for member in reversed(members) if member.name == key), None)
        if member is None:
            break
        if depth == len(keys):
            replacement = rendered(value, _indent_at(text, member.start))
            return text[: member.value_start] + replacement + text[member.end :]
        opening = member.value_start
        members, closing = _members(plain, opening)

    for inner in reversed(keys[depth:]):
        value = {inner: value}
    outer = _indent_at(text, opening)
    indent = outer + step
    if members and re.search("[\r\n]", text[opening : members[-1].start]):
        indent = _indent_at(text, members[-1].start)
    entry = f"{newline}{indent}{json.dumps(key)}: {rendered(value, indent)}"
    return _appended(text, members[-1].end if members else None, opening, closing, entry, newline + outer)


def _appended(text: str, last_end: int | None, opening: int, closing: int, entry: str, last_line: str) -> str:
    """Adds the entry after the last member and the comment on its line, in the same style of commas."""
    after, comma = last_end or opening + 1, "," if last_end else ""
    trailing_comma = _without_comments(text[after:closing]).find(",")
    if trailing_comma >= 0:
        after, comma, entry = after + trailing_comma + 1, "", entry + ","
    line_end = _end_of(_REST_OF_LINE, text, after)
    if line_end == closing:
        entry += last_line
    return text[:after] + comma + text[after:line_end] + entry + text[line_end:]


def _without_comments(text: str) -> str:
    def masked(match: re.Match[str]) -> str:
        found = match[0]
        if found.startswith("{"):
            return f'"{" " * (len(found) - 2)}"'
        return found if found.startswith('"') else re.sub(r"[^\r\n]", " ", found)

    return re.sub(f"{_STRING}|{_COMMENT}|{_PLACEHOLDER}", masked, text, flags=re.DOTALL)


def _plain(text: str) -> str:
    """Plain JSON in which everything is at the same offset."""
    kept = rf"{_STRING}|[\[{{]\s*,"
    return re.sub(rf"({kept})|,(?=\s*[\]}}])", lambda match: match[1] or " ", _without_comments(text))


def _members(plain: str, opening: int) -> tuple[list[_Member], int]:
    """The members of the object that opens here, and where it closes."""
    decode = json.JSONDecoder().raw_decode
    members = []
    position = _skip_space(plain, opening + 1)
    while plain[position] != "}":
        name, name_end = decode(plain, position)
        value_start = _skip_space(plain, plain.index(":", name_end) + 1)
        end = decode(plain, value_start)[1]
        members.append(_Member(name, position, value_start, end))
        position = _skip_space(plain, end)
        if plain[position] == ",":
            position = _skip_space(plain, position + 1)
    return members, position


def _indent_at(text: str, position: int) -> str:
    line = text[max(text.rfind(end, 0, position) for end in "\r\n") + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _skip_space(text: str, position: int) -> int:
    return _end_of(_SPACE, text, position)


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    return match.end() if (match := pattern.match(text, position)) else position


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")
