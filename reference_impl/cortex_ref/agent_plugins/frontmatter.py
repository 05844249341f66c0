"""The YAML at the top of a SKILL.md.

It is built from the parser's events, so that nesting has a limit, a repeated key is an error, no alias is
ever expanded, and `yes` and dates are the strings that YAML 1.2 says they are.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from cortex_ref.agent_plugins.diagnostics import Refusal, quoted
from cortex_ref.agent_plugins.files import MOST_DEPTH

_PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_OPENING = re.compile(r"---[ \t]*\r?\n")
_CLOSING = re.compile(r"^---[ \t]*\r?$", re.MULTILINE)
_BOOLEANS = {"true": True, "false": False}
_NO_STRING = re.compile(
    r"|~|null|Null|NULL|true|True|TRUE|false|False|FALSE|0o[0-7]+|0x[0-9a-fA-F]+|\.(nan|NaN|NAN)"
    r"|[-+]?(\.(inf|Inf|INF)|(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?)"
)


@dataclass(frozen=True)
class Frontmatter:
    fields: dict[str, Any]  # a number and null both read as None, since no field takes one
    lines: dict[str, int]
    body: str
    body_line: int


def parse_frontmatter(text: str) -> Frontmatter:
    if not (opening := _OPENING.match(text)):
        fix = "start the file with a line `---`, then `name` and `description`, then another `---`"
        raise Refusal("SKILL.md does not start with frontmatter", fix, "7.1", 1)
    if not (closing := _CLOSING.search(text, opening.end())):
        raise Refusal("the frontmatter is never closed", "end it with a line `---`", "7.1", 1)
    builder = _Builder(yaml.parse(text[opening.end() : closing.start()], _PARSER))
    try:
        documents = builder.documents()
    except yaml.YAMLError as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        fix = "correct the YAML; a value that holds `: `, or starts with a sign such as `[`, needs quotes"
        message = f"the frontmatter is not YAML: {cause or 'it holds a control character'}"
        raise Refusal(message, fix, "7.1", mark.line + 2 if mark else 1) from None
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise Refusal(
            "the frontmatter is not a mapping", "write `name: ...` and `description: ...`", "7.1", 1
        )
    return Frontmatter(
        documents[0], builder.lines, text[closing.end() :], text.count("\n", 0, closing.end()) + 1
    )


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, Any] = {}
        self.lines: dict[str, int] = {}

    def documents(self) -> list[Any]:
        starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
        return [self._value(next(self._events), 0) for _ in starts]

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _value(self, event: Any, depth: int) -> Any:
        value: Any
        if depth > MOST_DEPTH:
            message = f"the frontmatter is nested deeper than this loader's limit of {MOST_DEPTH}"
            raise Refusal(message, "flatten it", None, _line(event))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                message = f"the frontmatter names the alias {quoted(event.anchor)}, and does not define it"
                raise Refusal(message, "put the value in quotes", "7.1", _line(event))
            return self._anchors[event.anchor]
        if isinstance(event, yaml.ScalarEvent):
            is_typed = not (event.tag or event.style) and _NO_STRING.fullmatch(event.value)
            value = None if is_typed or event.tag not in (None, "!", "tag:yaml.org,2002:str") else event.value
            value = _BOOLEANS.get(event.value.lower()) if is_typed else value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(member, depth + 1) for member in self._members()]
        else:
            value = self._mapping(depth)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for event in self._members():
            key = event.value if isinstance(event, yaml.ScalarEvent) else self._value(event, depth + 1)
            if not isinstance(key, str):
                raise Refusal(
                    "a key in the frontmatter is no string", "put it in quotes", "7.1", _line(event)
                )
            if key in mapping:
                raise Refusal(f"the frontmatter gives {quoted(key)} twice", "keep one", "7.1", _line(event))
            mapping[key] = self._value(next(self._events), depth + 1)
            if not depth:
                self.lines[key] = _line(event)
        return mapping


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 2
