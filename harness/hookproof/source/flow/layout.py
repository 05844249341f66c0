"""Which lines run only when a condition comes out one way."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile

from tree_sitter import Node

from hookproof.source.flow.demands import Branch, Demand
from hookproof.source.flow.origins import Site
from hookproof.source.syntax import Script, ancestors, text

_EXITS = re.compile(r"(throw|raise|(sys\.|process\.)?exit)\b")
_LEAVES = re.compile(rf"(return|continue|break)\b|{_EXITS.pattern}")
_BLOCKS = ("block", "statement_block", "compound_statement")
_PARTS = (*_BLOCKS, "else_clause", "elif_clause")
_NESTING = (*_PARTS, "if_statement", "try_statement", "with_statement")


def branch(
    script: Script, condition: Node, behind: Sequence[Node], ask: Callable[[], list[Demand]]
) -> Branch:
    spans = [range(script.line(node), script.line_at(node.end_point[0]) + 1) for node in behind]
    return Branch(script.file, script.line(condition), spans, ask)


def leaves(body: Node, functions: Mapping[str, Sequence[Site]]) -> bool:
    """By itself, or by calling one of `functions` that ends with an exit."""
    last = _last_statement(body)
    called = re.match(r"(?:await )?([\w-]*)", last)
    bodies = (
        (site.node.child_by_field_name("body") for site in functions.get(called[1], ())) if called else ()
    )
    return bool(_LEAVES.match(last)) or any(_EXITS.match(_last_statement(own)) for own in bodies if own)


def _last_statement(body: Node) -> str:
    while body.type in _BLOCKS and (inner := [n for n in body.named_children if n.type != "comment"]):
        body = inner[-1]
    return text(body)


def rest_after(statement: Node) -> list[Node]:
    """The statements that follow it in its block, and those that follow the conditions around it."""
    rest = []
    for inner in (statement, *takewhile(lambda outer: outer.type in _NESTING, ancestors(statement))):
        node = inner.next_named_sibling if inner.type not in _PARTS else None
        while node and node.type not in _PARTS:
            rest += [] if node.type.startswith("function_") else [node]
            node = node.next_named_sibling
    return rest
