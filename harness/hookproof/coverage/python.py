"""The statements of a Python file. They come from its syntax, since the plugin may run on another Python."""

from tree_sitter import Node

from hookproof.coverage.hits import Hits
from hookproof.coverage.statements import Statements
from hookproof.source.syntax import Script, ancestors

_CLAUSES = ("elif_clause", "except_clause", "decorator")
_NO_CODE = ("comment", "global_statement", "nonlocal_statement", "decorated_definition", "line_continuation")


class PythonStatements(Statements):
    def __init__(self, script: Script) -> None:
        nodes = [child for block in script.nodes("module", "block") for child in block.named_children]
        nodes += script.nodes(*_CLAUSES)
        nodes += [node.named_children[-1] for node in script.nodes("decorated_definition")]
        self._starts: dict[int, int] = {}  # for each line, that of its statement
        for node in filter(_has_code, nodes):
            colon = next((child for child in node.children if child.type == ":"), node)
            rows = range(node.start_point[0], colon.end_point[0] + 1)
            self._starts |= {row + 1: script.line(node) for row in rows}
        self.lines = frozenset(self._starts.values())

    def ran(self, hits: Hits) -> frozenset[int]:
        return frozenset(self._starts[line] for line in hits.lines if line in self._starts)


def _has_code(node: Node) -> bool:
    """Not so a docstring, or a local variable's bare annotation."""
    if node.type != "expression_statement":
        return node.type not in _NO_CODE
    first = node.children[0]
    if first.type == "assignment" and not first.child_by_field_name("right"):
        scopes = (outer.type for outer in ancestors(node) if outer.type.endswith("_definition"))
        return next(scopes, None) != "function_definition"
    return first.type not in ("string", "concatenated_string", "ellipsis")
