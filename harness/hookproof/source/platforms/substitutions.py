"""Bash 3.2 finds the end of `$(...)` by counting quotes and brackets, and not by parsing what is in it."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from hookproof.source.platforms.table import Gap
from hookproof.source.syntax import Script, text, walk

MISREAD = Gap(
    "bash is 3.2, which cannot find the end of a `$(...)` with {} in it",
    "move that text to a file or a function, or open each pattern of a `case` with `(`",
    "parse_matched_pair in parse.y of bash 3.2",
    is_bash=True,
    is_silent=True,
)
_CAUSES = {
    "heredoc_body": "a lone quote or bracket of a here-document",
    "case_item": "a `case`",
    "comment": "a lone quote or bracket of a comment",
}
_TOKEN = re.compile(r"""\\.|\$\(|[()'"`]|(?<=\s)#""", re.DOTALL)


def misread_substitutions(script: Script) -> Iterator[tuple[str, Node]]:
    for node in script.nodes("command_substitution") if script.nodes(*_CAUSES) else ():
        code, inside = text(node).lstrip(), {inner.type for inner in walk(node)}
        cause = next((cause for kind, cause in _CAUSES.items() if kind in inside), None)
        is_quoted = bool(node.parent and node.parent.type == "string")
        if not cause or not code.startswith("$(") or node.has_error:
            continue
        # Inside double quotes it is read twice, and the first reading knows no comments.
        if _end(code, knows_comments=True) != len(code) or (
            is_quoted and not _end(code, knows_comments=False)
        ):
            yield cause, node


def _end(code: str, *, knows_comments: bool) -> int | None:
    opened, position = ["("], 2
    while opened and (found := _TOKEN.search(code, position)):
        token, position = found[0], found.end()
        if token == opened[-1] != "(" or (token, opened[-1]) == (")", "("):
            opened.pop()
        elif opened[-1] == '"':
            opened += {"$(": "(", "`": "`"}.get(token, "")
        elif opened[-1] == "`" or token[0] == "\\":
            continue
        elif token == "'" or (token == "#" and knows_comments and '"' not in opened):
            is_escaped = code[found.start() - 1] == "$"
            rest = r"[^\n]*" if token == "#" else r"(\\.|[^'\\])*'" if is_escaped else r"[^']*'"
            if not (closed := re.compile(rest).match(code, position)):
                return None
            position = closed.end()
        elif token != "#":
            opened.append(token[-1])
    return None if opened else position
