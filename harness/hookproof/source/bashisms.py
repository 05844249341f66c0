"""Bash syntax that breaks, or silently means something else, under a POSIX /bin/sh."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from hookproof.source.shell import commands
from hookproof.source.syntax import Script, text

_NODES = {
    "array": "an array",
    "c_style_for_statement": "`for (( ))`",
    "herestring_redirect": "`<<<`",
    "process_substitution": "`<( )`",
    "subscript": "an array",
}
_OPENINGS = {
    "test_command": "[[",
    "compound_statement": "((",
    "function_definition": "function",
    "declaration_command": "declare",
    "file_redirect": "&>",
}
_BASH_BUILTINS = ("source", "shopt", "let", "mapfile", "readarray", "pushd", "popd")
_BASH_EXPANSION = re.compile(r"\$\{(\w+(/|\^|,|:\s?[\d(]|: -)|!\w)")


def bashisms(script: Script) -> Iterator[tuple[Node, str]]:
    # A script that looks at BASH_VERSION hands itself over to bash.
    if not script.under_sh or script.language != "bash" or "BASH_VERSION" in script.code:
        return
    for node in script.nodes(*_NODES):
        yield node, _NODES[node.type]
    for node in script.nodes(*_OPENINGS):
        if node.children and node.children[0].type.startswith(opening := _OPENINGS[node.type]):
            yield node, f"`{opening}`"
    for node in script.nodes("=="):
        test = node.parent and node.parent.parent
        if test and test.type == "test_command" and test.children[0].type == "[":
            yield node, "`==` inside `[ ]`"
    for node in script.nodes("expansion"):
        if _BASH_EXPANSION.match(text(node).strip()):
            yield node, f"`{text(node).strip()[:40]}`"
    for command in commands(script):
        if command.program in _BASH_BUILTINS:
            yield command.node, f"`{command.program}`"
