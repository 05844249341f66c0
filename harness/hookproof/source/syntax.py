"""A piece of a plugin's code, and its syntax tree."""

import importlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

from tree_sitter import Language, Node, Parser

LanguageName = Literal["bash", "python", "javascript", "typescript", "tsx", "other"]


_LONGEST_RUN = 200  # characters of a word, or of blanks
_LONG_RUN = re.compile(rf"\b\w{{{_LONGEST_RUN},}}| {{{_LONGEST_RUN},}}")


@dataclass(frozen=True)
class Script:
    file: str
    language: LanguageName
    text: str
    first_line: int = 1
    inline: bool = False  # a part of a file, such as a command in hooks.json or the text after `python -c`
    one_line: bool = False  # its line breaks are escapes in the file
    from_stdin: bool = False  # the interpreter reads this code from its standard input
    under_sh: bool = False  # shell code that /bin/sh runs

    @cached_property
    def root(self) -> Node:
        return Parser(_grammar(self.language)).parse(self.text.encode(errors="replace")).root_node

    @cached_property
    def _by_type(self) -> dict[str, list[Node]]:
        index: dict[str, list[Node]] = {}
        if self.language != "other":
            for node in walk(self.root):
                index.setdefault(node.type, []).append(node)
        return index

    def nodes(self, *types: str) -> list[Node]:
        found = [node for name in types for node in self._by_type.get(name, ())]
        return sorted(found, key=lambda node: node.start_byte) if len(types) > 1 else found

    @cached_property
    def code(self) -> str:
        """The text with its comments blanked, line for line. Long runs are cut: patterns crawl on them."""
        data = bytearray(self.text.encode(errors="replace"))
        for comment in self.nodes("comment"):
            span = slice(comment.start_byte, comment.end_byte)
            data[span] = bytes(byte if byte == 10 else 32 for byte in data[span])
        return _LONG_RUN.sub(lambda run: run[0][:_LONGEST_RUN], data.decode(errors="replace"))

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def line(self, node: Node) -> int:
        return self.line_at(node.start_point[0])

    def line_at(self, row: int) -> int:
        return self.first_line + (0 if self.one_line else row)

    def line_of_offset(self, offset: int) -> int:
        return self.line_at(self.code.count("\n", 0, offset))


@cache
def _grammar(name: str) -> Language:
    if name in ("typescript", "tsx"):
        return Language(getattr(importlib.import_module("tree_sitter_typescript"), f"language_{name}")())
    return Language(importlib.import_module(f"tree_sitter_{name}").language())


def walk(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.children)


def ancestors(node: Node) -> Iterator[Node]:
    parent = node.parent
    while parent:
        yield parent
        parent = parent.parent


def text(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def field(node: Node, name: str) -> str:
    return text(node.child_by_field_name(name))


def contains(outer: Node | None, inner: Node) -> bool:
    return outer is not None and outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def string_value(node: Node) -> str:
    """What a Python or JavaScript string literal says. Only backslashes and quotes are unescaped."""
    raw = text(node)
    body = raw.lstrip("rRbBfFuU")
    quotes = 3 if body[:3] in ('"""', "'''") else 1
    inner = body[quotes:-quotes]
    if "r" in raw[: len(raw) - len(body)].lower():
        return inner
    return inner.replace('\\"', '"').replace("\\'", "'").replace("\\\\", "\\")
