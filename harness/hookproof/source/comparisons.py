"""What JavaScript compares a string with, once it has read it from some object."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Literal

from tree_sitter import Node

from hookproof.source.syntax import Script, ancestors, field, string_value, text, walk

FUNCTIONS = ("arrow_function", "function_expression", "function_declaration", "method_definition")
_TRANSPARENT = ("parenthesized_expression", "as_expression", "non_null_expression", "satisfies_expression")
_OF_ONE_CONDITION = (
    *("binary_expression", "unary_expression", "call_expression", "member_expression", "arguments"),
    *_TRANSPARENT,
)
_SAME_STRING = ("toLowerCase", "trim", "toString")
_DEEPEST = 6
_NEAR = 3  # lines


@dataclass(frozen=True)
class Comparison:
    script: Script
    line: int
    literal: str
    how: Literal["equals", "startsWith", "endsWith", "includes", "pattern"]
    test: Node | None = dataclasses.field(default=None, compare=False)  # where the code compares with it

    @property
    def branch(self) -> Node | None:
        """The whole condition, or the first of the cases that share one body."""
        node = self.test
        while node and node.parent and node.parent.type in _OF_ONE_CONDITION:
            node = node.parent
        if node and node.parent and node.parent.type == "switch_case":
            node = node.parent
            while (before := node.prev_named_sibling) and not before.child_by_field_name("body"):
                node = before
        return node

    def matches(self, value: str) -> bool:
        if self.how == "pattern":
            source, _, flags = self.literal[1:].rpartition("/")
            try:
                return bool(re.search(source, value, re.IGNORECASE if "i" in flags else 0))
            except (re.error, RecursionError):
                return True
        test = {"startsWith": value.startswith, "endsWith": value.endswith, "includes": value.__contains__}
        return bool(test.get(self.how, value.__eq__)(self.literal))


def reads_at(script: Script, line: int, column: int, key: str) -> list[Node]:
    """The node that gets `key`. A stack trace points, from 1, at the end of the object that holds it."""
    before = "".join(script.lines[line - 1 : line])[: column - 1]
    point = (line - 1, len(before.encode(errors="replace")))
    members = _by_name(script, "property", "member_expression")[key]
    patterns = [
        node
        for node in _by_name(script, "key", "shorthand_property_identifier_pattern", "pair_pattern")[key]
        if node.parent and _spans(node.parent, line)
    ]
    pointed_at = [member for member in members if member.start_point <= point < member.end_point]
    # Bun moves a variable that is used once into its use, and the trace then points at the declaration.
    following = (member for member in members if point <= member.start_point < (line + _NEAR, 0))
    return pointed_at[-1:] or patterns or list(islice(following, 1))


@lru_cache(maxsize=64)
def _by_name(script: Script, part: str, *types: str) -> defaultdict[str, list[Node]]:
    """A bundle has hundreds of thousands of nodes, so they are sorted once."""
    index = defaultdict(list)
    for node in script.nodes(*types):
        index[field(node, part) or text(node)].append(node)
    return index


def _spans(node: Node, line: int) -> bool:
    return node.start_point[0] < line <= node.end_point[0] + 1


class Flow:
    """Follows a value through variables and calls of the plugin's own functions."""

    def __init__(self, scripts: Sequence[Script]) -> None:
        self._scripts = scripts

    def comparisons(self, script: Script, node: Node, depth: int = 0) -> Iterator[Comparison]:
        parent = node.parent
        if parent is None or depth > _DEEPEST:
            return
        if node.type in ("shorthand_property_identifier_pattern", "pair_pattern"):
            yield from self._of_variable(script, node.child_by_field_name("value") or node, depth)
        elif parent.type in _TRANSPARENT:
            yield from self.comparisons(script, parent, depth)
        elif parent.type == "binary_expression":
            yield from self._in_operation(script, node, parent, depth)
        elif parent.type == "switch_statement":
            for case in parent.children[-1].named_children:
                yield from self._literals(script, case.child_by_field_name("value"))
        elif parent.type == "subscript_expression" and parent.child_by_field_name("index") == node:
            yield from self._literals(script, parent.child_by_field_name("object"))
        elif parent.type == "variable_declarator" and parent.child_by_field_name("value") == node:
            yield from self._of_variable(script, parent.children[0], depth)
        elif parent.type == "member_expression" and parent.parent and parent.parent.type == "call_expression":
            yield from self._of_method(script, field(parent, "property"), parent.parent, depth)
        elif parent.type == "arguments" and parent.parent:
            yield from self._as_argument(script, parent.named_children.index(node), parent.parent, depth)

    def _in_operation(self, script: Script, node: Node, operation: Node, depth: int) -> Iterator[Comparison]:
        operator, is_left = field(operation, "operator"), operation.child_by_field_name("left") == node
        if operator in ("??", "||"):
            yield from self.comparisons(script, operation, depth)
        elif operator in ("==", "===", "!=", "!==") or (operator == "in" and is_left):
            other = "right" if is_left else "left"
            yield from self._literals(script, operation.child_by_field_name(other))

    def _of_method(self, script: Script, method: str, call: Node, depth: int) -> Iterator[Comparison]:
        if method in _SAME_STRING:
            yield from self.comparisons(script, call, depth)
        for argument in call.children[-1].named_children[:1]:
            for found in self._literals(script, argument):
                if method in ("startsWith", "endsWith", "includes"):
                    yield dataclasses.replace(found, how=method)  # type: ignore[arg-type]
                elif method == "match" and found.how == "pattern":
                    yield found

    def _as_argument(self, script: Script, index: int, call: Node, depth: int) -> Iterator[Comparison]:
        callee = call.child_by_field_name("function")
        if callee and field(callee, "property") in ("includes", "has", "get", "indexOf", "test"):
            if not text(callee.child_by_field_name("object")).startswith(("'", '"')):
                yield from self._literals(script, callee.child_by_field_name("object"))
        elif text(callee) == "String":
            yield from self.comparisons(script, call, depth)
        elif found := self._definition(script, text(callee)):
            for parameter in parameters(found[1])[index : index + 1]:
                yield from self._of_variable(found[0], parameter, depth)

    def _of_variable(self, script: Script, name: Node, depth: int) -> Iterator[Comparison]:
        for use in uses_of(name):
            yield from self.comparisons(script, use, depth + 1)

    def _definition(self, script: Script, name: str) -> tuple[Script, Node] | None:
        """The value of a name that is declared once."""
        for owner in (script, *self._scripts) if name.isidentifier() else ():
            if found := _by_name(owner, "name", "variable_declarator", "function_declaration")[name]:
                return (owner, found[0].child_by_field_name("value") or found[0]) if len(found) == 1 else None
        return None

    def _literals(self, script: Script, node: Node | None) -> Iterator[Comparison]:
        return (dataclasses.replace(found, test=node) for found in self._values(script, node))

    def _values(self, script: Script, node: Node | None, depth: int = 0) -> Iterator[Comparison]:
        """The strings that a literal, a constant or a collection stands for."""
        if node is None or depth > _DEEPEST:
            return
        inner: Sequence[Node | None] = ()
        if node.type == "string" or (node.type == "template_string" and "${" not in text(node)):
            yield Comparison(script, script.line(node), string_value(node), "equals")
        elif node.type == "property_identifier":
            yield Comparison(script, script.line(node), text(node), "equals")
        elif node.type == "regex":
            yield Comparison(script, script.line(node), text(node), "pattern")
        elif node.type == "identifier" and (found := self._definition(script, text(node))):
            yield from self._values(*found, depth + 1)
        elif node.type in _TRANSPARENT or node.type == "spread_element":
            inner = node.named_children[:1]
        elif node.type == "new_expression" and field(node, "constructor") == "Set":
            inner = node.children[-1].named_children
        elif node.type == "array":
            inner = [item for item in node.named_children if item.type != "array"]
        elif node.type == "object":
            inner = [
                item.child_by_field_name("key") or item.child_by_field_name("name")
                for item in node.named_children
            ]
        for item in inner:
            yield from self._values(script, item, depth + 1)


def parameters(function: Node) -> list[Node]:
    listed = function.child_by_field_name("parameters")
    items = listed.named_children if listed else [function.child_by_field_name("parameter")]
    return [item.child_by_field_name("pattern") or item for item in items if item and item.type != "comment"]


def _is_given_another_value(use: Node) -> bool:
    assignment = use.parent if use.parent and use.parent.type == "assignment_expression" else None
    is_same = re.match(
        rf"{re.escape(text(use))}\??\.({'|'.join(_SAME_STRING)})\(\)$", field(assignment or use, "right")
    )
    return bool(assignment and assignment.children[0] == use and not is_same)


def uses_of(name: Node) -> list[Node]:
    """The later mentions of a declared name, in its block or function, until it has another value."""
    scope = next(
        (node for node in ancestors(name) if node.type in (*FUNCTIONS, "statement_block", "program")), None
    )
    if scope is None or name.type not in ("identifier", "shorthand_property_identifier_pattern"):
        return []
    uses = [
        n
        for n in walk(scope)
        if n.type == "identifier" and n.start_byte > name.start_byte and n.text == name.text
    ]
    declaring = ("variable_declarator", "required_parameter", "formal_parameters", "arrow_function")
    again = (
        use for use in uses if use.parent and use.parent.type in declaring and use.parent.children[0] == use
    )
    changed = (use for use in uses if _is_given_another_value(use))
    end = min((use.start_byte for use in (*again, *changed)), default=scope.end_byte)
    return [use for use in uses if use.start_byte <= end]
