"""The links in a Markdown text that name a file."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

_FENCE = re.compile(r"[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?!.*`)|~{3,})(.*)")
_LIST_ITEM = re.compile(r"\s*([-*+]|\d+[.)])\s")
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`).{1,500}?(?<!`)\1(?!`)")
_TARGET = r"(?:<([^<>]{1,300})>|((?:[^\s()]|\([^\s()]{0,100}\)){1,300}))"
_TITLE = r"""(?:\s+["'(].{0,200}?["')])?\s*"""
_INLINE = re.compile(rf"\(\s*{_TARGET}{_TITLE}\)")
_BRACKET = re.compile(r"\\.|[\[\]]")  # an escape is matched only to be passed over
_DEFINITION = re.compile(rf"^ {{0,3}}\[[^\]^][^\]]{{0,200}}\]:\s*{_TARGET}{_TITLE}$")
_NO_FILE = re.compile(r"^[A-Za-z][\w+.-]*:|^[/~]|[{}$*<>\[\]|]|\.\.\.|…")  # a URL, or a blank to fill in


def file_links(text: str) -> Iterator[tuple[int, str]]:
    """Each relative path, with the offset of its line."""
    for offset, found in _links(text) if "](" in text or "]:" in text else ():
        path = re.sub(r"\\([^\w.])|\\(_)", r"\1\2", re.split(r"[#?]", found[1] or found[2])[0])
        if path and not _NO_FILE.search(path):
            yield offset, unquote(path)


def _links(text: str) -> Iterator[tuple[int, re.Match[str]]]:
    """A `]` ends a link's text only if a `[` of the same paragraph is open."""
    opened, previous = 0, -1
    for offset, written in _prose(text):
        opened, previous = opened if offset == previous + 1 else 0, offset
        line = _CODE_SPAN.sub("code", written) if "[" in written or "]" in written else ""
        for mark in _BRACKET.finditer(line):
            if mark[0] == "[":
                opened += 1
            elif mark[0] == "]" and opened:
                opened -= 1
                if found := _INLINE.match(line, mark.end()):
                    yield offset, found
        if found := _DEFINITION.match(line):
            yield offset, found


def _prose(text: str) -> Iterator[tuple[int, str]]:
    """The lines outside code blocks and comments."""
    fence, in_comment, in_list, may_be_code = "", False, False, True
    for offset, line in enumerate(text.split("\n")):
        mark = _FENCE.match(line[:1000])
        if fence:
            fence = "" if mark and mark[1].startswith(fence) and not mark[2].strip() else fence
        elif in_comment:
            in_comment = "-->" not in line
        elif mark:
            fence = mark[1]
        elif not line.strip():
            may_be_code = True
        elif not (may_be_code and not in_list and line.startswith(("    ", "\t"))):
            in_list = bool(_LIST_ITEM.match(line)) or (in_list and (line[0] in " \t" or not may_be_code))
            may_be_code = line.startswith("#")
            in_comment = line.lstrip().startswith("<!--") and "-->" not in line
            yield offset, "" if in_comment else re.sub(r"<!--.{0,500}?-->", "", line)
