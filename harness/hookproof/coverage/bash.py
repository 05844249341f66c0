"""The commands of a shell script, and which of them bash's DEBUG trap saw."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tree_sitter import Node

from hookproof.coverage.hits import Hits
from hookproof.coverage.statements import Statements
from hookproof.source.syntax import Script, field, text

_SIMPLE = (
    "command",
    "declaration_command",
    "unset_command",
    "test_command",
    "variable_assignment",
    "variable_assignments",
)
_WITH_HEAD = ("for_statement", "c_style_for_statement", "case_statement")
_BODIES = ("do_group", "compound_statement", "case_item")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_WORD = re.compile(r"(?!in\b)[A-Za-z_]{2,}")


class BashStatements(Statements):
    def __init__(self, script: Script) -> None:
        self._at: dict[int, list[tuple[int, str]]] = defaultdict(list)  # each command's first line and text
        for node, last_row, source in _commands(script):
            for row in range(node.start_point[0], last_row + 1):
                self._at[row + 1].append((script.line(node), source))
        self._functions = [
            (field(node, "name"), range(node.start_point[0] + 1, node.end_point[0] + 2))
            for node in script.nodes("function_definition")
        ]
        self.lines = frozenset(line for commands in self._at.values() for line, _ in commands)
        self.loads_unseen = all(any(line in span for _, span in self._functions) for line in self.lines)

    def ran(self, hits: Hits) -> frozenset[int]:
        """Bash names any line of a long command, and a wrong one in `$(...)` or `eval`. The words decide."""
        found = set()
        for at, command in hits.commands:
            words = _WORD.findall(command)
            found |= {line for line, source in self._at.get(at, ()) if all(word in source for word in words)}
        for at, function in hits.in_traps:
            if any(name == function and at in lines for name, lines in self._functions):
                found |= {line for line, _ in self._at.get(at, ())}
        return frozenset(found)


def _commands(script: Script) -> Iterator[tuple[Node, int, str]]:
    """Each with its last row and its text. What it substitutes is a part of it."""
    pending = script.nodes("program")
    while pending:
        node = pending.pop()
        if node.type in _SIMPLE or (node.children and node.children[0].type == "(("):
            whole = _with_redirections(node)
            yield node, whole.end_point[0], text(whole)
        elif node.type in _WITH_HEAD:
            bodies = [child for child in node.children if child.type in _BODIES]
            head = [child for child in node.children if not bodies or child.end_byte <= bodies[0].start_byte]
            yield node, head[-1].end_point[0], " ".join(map(text, head))
            pending += bodies
        elif node.type not in _SUBSTITUTIONS:
            pending += node.named_children


def _with_redirections(command: Node) -> Node:
    """The grammar hangs the redirections of a list's last command on the whole list."""
    node = command
    while (
        node.parent and node.parent.type in ("list", "pipeline", "negated_command") and not node.next_sibling
    ):
        node = node.parent
    return node.parent if node.parent and node.parent.type == "redirected_statement" else command
