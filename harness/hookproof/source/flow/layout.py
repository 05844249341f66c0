"""Which lines run only when a condition comes out one way."""

import re
from collections.abc import Callable, Sequence

from tree_sitter import Node

from hookproof.source.flow.demands import Branch, Demand
from hookproof.source.syntax import Script, text

_LEAVES = re.compile(r"(return|continue|break|throw|raise|(sys\.|process\.)?exit)\b")
_BLOCKS = ("block", "statement_block", "compound_statement")


def branch(
    script: Script, condition: Node, behind: Sequence[Node], ask: Callable[[], list[Demand]]
) -> Branch:
    spans = [range(script.line(node), script.line_at(node.end_point[0]) + 1) for node in behind]
    return Branch(script.file, script.line(condition), spans, ask)


def leaves(body: Node) -> bool:
    while body.type in _BLOCKS and (inner := [n for n in body.named_children if n.type != "comment"]):
        body = inner[-1]
    return bool(_LEAVES.match(text(body)))


def rest_after(statement: Node) -> list[Node]:
    """The statements that follow it in its block."""
    rest = []
    node = statement.next_named_sibling
    while node and node.type not in ("else_clause", "elif_clause"):
        if not node.type.startswith("function_"):
            rest.append(node)
        node = node.next_named_sibling
    return rest
