"""The names of Python, JavaScript and TypeScript: what each is bound to, and in which function."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tree_sitter import Node

from hookproof.source.flow.origins import ITEM
from hookproof.source.syntax import Script, ancestors, field, text

FUNCTIONS = (
    *("function_definition", "function_declaration", "function_expression"),
    *("arrow_function", "method_definition", "lambda"),
)
_ASSIGNMENTS = (
    *("assignment", "augmented_assignment", "named_expression", "default_parameter", "assignment_pattern"),
    *("variable_declarator", "assignment_expression", "augmented_assignment_expression"),
)
_LOOPS = ("for_statement", "for_in_clause", "for_in_statement")
_ON_EACH_ITEM = ("map", "filter", "some", "every", "find", "forEach", "flatMap", "findIndex")
_ADDS = ("append", "push", "update", "extend", "add")


@dataclass(frozen=True)
class Binding:
    script: Script
    node: Node  # the value, or for a parameter its function
    keys: tuple[str, ...] = ()  # the part of the value that the name gets
    position: int | None = None  # of a parameter


class Names:
    def __init__(self, scripts: Sequence[Script]) -> None:
        self._bound: dict[str, list[tuple[Node | None, Binding]]] = defaultdict(list)
        for script in scripts:
            for target, binding, declares in _bindings(script):
                scope = _scopes(target)[0] if declares else None
                for name, keys in _targets(target):
                    own = None if name.startswith(("self.", "this.")) else scope
                    self._bound[name].append((own, replace(binding, keys=binding.keys + keys)))

    def bindings(self, script: Script, name: Node) -> list[Binding]:
        """Those of the innermost function that has any, with those that declare nothing."""
        everywhere = self._bound.get(text(name), [])
        here = [(scope, bound) for scope, bound in everywhere if bound.script is script]
        for function in _scopes(name)[:-1]:
            if found := [bound for scope, bound in here if scope == function]:
                span = range(function.start_byte, function.end_byte) if function else ()
                return found + [bound for scope, bound in here if not scope and bound.node.start_byte in span]
        imported = [
            (scope, bound) for scope, bound in everywhere if not text(bound.node).startswith("require(")
        ]
        own = [bound for scope, bound in imported if not scope and bound.script is script]
        return own or [bound for scope, bound in imported if not scope][:4]


def _scopes(node: Node) -> list[Node | None]:
    return [*(outer for outer in ancestors(node) if outer.type in FUNCTIONS), None]


def _bindings(script: Script) -> Iterator[tuple[Node, Binding, bool]]:
    """Each target, its value, and whether that makes the name local."""
    is_python = script.language == "python"
    for node in script.nodes(*_ASSIGNMENTS):
        if value := node.child_by_field_name("right") or node.child_by_field_name("value"):
            yield node.children[0], Binding(script, value), is_python or not node.type.endswith("_expression")
    for node in script.nodes(*_LOOPS):
        if (target := node.child_by_field_name("left")) and (value := node.child_by_field_name("right")):
            yield target, Binding(script, value, (ITEM,)), True
    for node in script.nodes("as_pattern"):
        yield node.children[-1], Binding(script, node.children[0]), True
    for node in script.nodes("call", "call_expression"):
        if called(node) in _ADDS and (given := arguments(node)) and node.children[0].children:
            yield node.children[0].children[0], Binding(script, given[0]), is_python
    for function in script.nodes(*FUNCTIONS):
        call = function.parent and function.parent.parent
        is_a_callback = call and call.type == "call_expression" and call.children[0].children
        for position, parameter in enumerate(_parameters(function)):
            if call and is_a_callback:  # as in `stdin.on("data", chunk => ...)` and `list.map(item => ...)`
                keys = (ITEM,) if called(call) in _ON_EACH_ITEM else ()
                yield parameter, Binding(script, call.children[0].children[0], keys), True
            else:
                yield parameter, Binding(script, function, position=position), True


def _parameters(function: Node) -> list[Node]:
    if single := function.child_by_field_name("parameter"):
        return [single]
    listed = function.child_by_field_name("parameters")
    return [p for p in listed.named_children if text(p) not in ("self", "cls")] if listed else []


def _targets(node: Node, keys: tuple[str, ...] = ()) -> Iterator[tuple[str, tuple[str, ...]]]:
    match node.type:
        case "identifier" | "attribute" | "member_expression":
            yield text(node), keys
        case "shorthand_property_identifier_pattern":
            yield text(node), (*keys, text(node))
        case "pair_pattern":
            yield from _targets(node.children[-1], (*keys, field(node, "key")))
        case "object_pattern" | "array_pattern" | "pattern_list" | "tuple_pattern":
            for child in node.named_children:
                yield from _targets(child, keys)
        case _ if node.named_children:  # a parameter with a type or a default, or `table[key]`
            yield from _targets(node.named_children[0], keys)


def function_name(function: Node) -> str:
    holder = function.parent
    is_named_by_it = holder and holder.type in ("variable_declarator", "pair")
    return field(function, "name") or (text(holder.children[0]) if holder and is_named_by_it else "")


def called(call: Node) -> str:
    """The last word of what is called."""
    function = call.child_by_field_name("function") or call.child_by_field_name("constructor")
    return text(function.children[-1] if function and function.children else function)


def arguments(call: Node) -> list[Node]:
    listed = call.child_by_field_name("arguments")
    if listed is None or listed.type not in ("arguments", "argument_list"):
        return [listed] if listed else []
    return [node for node in listed.named_children if node.type not in ("comment", "keyword_argument")]


def returned(function: Node) -> Iterator[Node]:
    body = function.child_by_field_name("body")
    if body and body.type not in ("block", "statement_block"):
        yield body
        return
    pending = [body] if body else []
    while pending:
        node = pending.pop()
        if node.type == "return_statement":
            yield from node.named_children[:1]
        elif node.type not in FUNCTIONS:
            pending += reversed(node.named_children)
