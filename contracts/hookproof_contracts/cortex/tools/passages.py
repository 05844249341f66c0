"""The layout of plain text or Markdown, as far as it shows which words go with which."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

Kind = Literal["heading", "item", "row", "text"]

_STARTS: dict[Kind, str] = {"heading": r"#{1,6} ", "item": r"(?:[-*+•]|\d+[.)]) ", "row": r"\|"}
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?][*_]*\s+(?=[^a-z\s]|cortex_)|\n(?=[ \t]*[A-Z][a-z ]+:)")
_PIECE = re.compile(r".{1,2000}(?:\Z|[\s,])|.{1,2000}", re.DOTALL)


@dataclass
class Block:
    """A paragraph, a heading, a list item or a table row."""

    kind: Kind
    line: int
    text: str
    depth: int  # a heading's level, or the indentation
    parent: "Block | None" = None  # the item, introduction, header row or heading that it stands under

    def ancestors(self) -> Iterator["Block"]:
        block = self.parent
        while block:
            yield block
            block = block.parent

    @cached_property
    def sentences(self) -> list[tuple[int, str]]:
        """Each with its offset. Brackets and code spans are kept whole, but an endless sentence is cut."""
        plain = re.sub(r"`[^`]*`|\([^()]*\)|\{[^{}]*\}", lambda span: "X" * len(span[0]), self.text)
        starts = [0, *(end.end() for end in _SENTENCE_END.finditer(plain))]
        return [
            (piece.start(), piece[0])
            for start, end in zip(starts, [*starts[1:], len(plain)], strict=True)
            for piece in _PIECE.finditer(self.text, start, end)
        ]

    def line_of(self, offset: int) -> int:
        return self.line + self.text.count("\n", 0, offset)


def blocks(text: str) -> list[Block]:
    found: list[Block] = []
    is_open = False
    for number, line in enumerate(re.split(r"\r?\n", text.removeprefix("\ufeff")), 1):
        words = line.strip()
        kind = next((kind for kind, start in _STARTS.items() if re.match(start, words)), None)
        if not words or words.startswith(("```", "---")):
            is_open = False
        elif is_open and kind is None:
            found[-1].text += f"\n{words}"
        else:
            depth = words.index(" ") if kind == "heading" else len(line) - len(line.lstrip())
            found.append(Block(kind or "text", number, words, depth))
            is_open = kind in (None, "item")
            if len(found) > 1:
                found[-1].parent = _parent(found[-1], found[-2])
    return found


def _parent(block: Block, previous: Block) -> Block | None:
    for earlier in (previous, *previous.ancestors()):
        if earlier.kind == "heading":
            is_above = block.kind != "heading" or earlier.depth < block.depth
        elif earlier.kind == "row":
            is_above = block.kind == "row" and not (earlier.parent and earlier.parent.kind == "row")
        elif earlier.kind == "item":
            is_above = block.kind != "heading" and earlier.depth < block.depth
        else:
            introduces = earlier.text.rstrip("*_ ").endswith(":") or re.fullmatch(r"\*\*.*\*\*", earlier.text)
            is_above = bool(introduces) and (
                block.kind in ("item", "row") or (block.kind == "text" and earlier is previous)
            )
        if is_above:
            return earlier
    return None
