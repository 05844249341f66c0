"""What a script falls back on where a name that it looks up is absent."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

from tree_sitter import Node

from hookproof.source.syntax import Script, ancestors, field, text, walk

_LEAVES = (
    *("string_content", "string_fragment", "property_identifier", "shorthand_property_identifier_pattern"),
    *("raw_string", "word", "variable_name"),
)
_ASSIGNMENTS = {
    "assignment": ("left", "right"),
    "assignment_expression": ("left", "right"),
    "augmented_assignment_expression": ("left", "right"),
    "variable_declarator": ("name", "value"),
    "variable_assignment": ("name", "value"),
}
_BOUNDARIES = ("block", "statement_block", "compound_statement", "do_group", "program", "module")
_FUNCTIONS = (
    *("function_definition", "function_declaration", "function_expression"),
    *("arrow_function", "method_definition"),
)
_TESTS = ("not_operator", "unary_expression", "comparison_operator", "test_command")
_COMPUTING = (
    *("call", "call_expression", "new_expression", "attribute", "member_expression"),
    *("command_substitution", "simple_expansion", "expansion", "command"),
)


@dataclass(frozen=True)
class Fallback:
    names: frozenset[str] = frozenset()  # every name that the alternatives in the same expression mention
    companions: frozenset[str] = frozenset()  # in the same list, or in other values of the same variable
    computed: bool = False  # an alternative works its value out, and does not merely give a constant


def fallback_for(script: Script, line: int, name: str, also_absent: Collection[str] = ()) -> Fallback:
    leaves = [
        leaf
        for leaf in script.nodes(*_LEAVES)
        if script.line(leaf) <= line <= script.line_at(leaf.end_point[0]) and name in _names(leaf)
    ]
    beside = [other for leaf in leaves for other in _alternatives(leaf)]
    values = [other for leaf in leaves for other in _other_values(script, leaf)]
    listed = [other for leaf in leaves for other in _in_the_same_list(leaf)]
    absent = {name, *also_absent}
    return Fallback(
        frozenset(word for other in beside for word in _names(other)) - {name},
        frozenset(word for other in (*values, *listed) for word in _names(other)) - {name},
        any(_computes(other) and not absent & _names(other) for other in (*beside, *values)),
    )


def only_tests_type(script: Script, line: int, name: str) -> bool:
    """Whether the line asks what kind of value `name` is, as code does that expects several shapes."""
    code = "".join(script.text.split("\n")[line - script.first_line :][:1])
    return bool(re.search(rf"(\btypeof |\bisArray\(|\bisinstance\()[^&|,=]*\b{re.escape(name)}\b", code))


def _names(node: Node) -> set[str]:
    return set(re.findall(r"\w+", text(node)))


def _computes(node: Node) -> bool:
    if node.type == "command" and field(node, "name") in ("echo", "printf", "true", ":", "exit", "return"):
        return any(_computes(argument) for argument in node.children_by_field_name("argument"))
    return node.type in _COMPUTING or any(map(_computes, node.named_children))


def _expression_around(leaf: Node) -> Iterator[Node]:
    """The leaf's ancestors, up to its statement or the assignment that takes its value."""
    for outer in ancestors(leaf):
        if outer.type in _BOUNDARIES:
            return
        yield outer
        if outer.type in _ASSIGNMENTS:
            return


def _alternatives(leaf: Node) -> Iterator[Node]:
    for inner, outer in pairwise([leaf, *_expression_around(leaf)]):
        yield from (
            operand for operand in _operands(outer) if operand != inner and operand.type not in _TESTS
        )


def _in_the_same_list(leaf: Node) -> Iterator[Node]:
    for outer in _expression_around(leaf):
        yield from outer.named_children if outer.type in ("tuple", "list", "array") else ()


def _operands(node: Node) -> list[Node]:
    children = node.named_children
    if any(child.type in ("or", "||", "??", ":-", "-", ":=") for child in node.children):
        is_comparison = any(field(child, "operator") in ("==", "===", "!=", "!==") for child in children)
        is_a_test = any(child.type == "test_command" for child in children)
        return [] if is_comparison or is_a_test or field(node, "operator") == "-" else children
    if node.type in ("conditional_expression", "ternary_expression", "object_assignment_pattern"):
        return children
    if node.type in ("tuple", "list", "array", "argument_list", "arguments"):
        if node.parent and re.search(r"\b(get|getenv)$", field(node.parent, "function")):
            return children
        # A list of names to try, in a loop or as the arguments of a helper.
        strings = [child for child in children if child.type == "string"]
        return strings if all(re.fullmatch(r"""["'][\w.]+["']""", text(string)) for string in strings) else []
    return []


def _scope(node: Node) -> Node | None:
    return next((outer for outer in ancestors(node) if outer.type in _FUNCTIONS), None)


def _other_values(script: Script, leaf: Node) -> Iterator[Node]:
    """Values that the leaf's variable also gets in its function, and what that is paired with by `or`."""
    assignment = next((outer for outer in _expression_around(leaf) if outer.type in _ASSIGNMENTS), None)
    if assignment is None:
        return
    variable, scope = field(assignment, _ASSIGNMENTS[assignment.type][0]), _scope(assignment)
    others = [node for node in script.nodes(*_ASSIGNMENTS) if node != assignment and _scope(node) == scope]
    partners = {variable}
    for node in others:
        for operands in map(_operands, walk(node)):
            names = {text(operand).strip('"${}') for operand in operands}
            partners |= names if variable in names else set()
    for node in others:
        target, value = _ASSIGNMENTS[node.type]
        assigned = node.child_by_field_name(value)
        if assigned and field(node, target) in partners and variable not in _names(assigned):
            yield assigned
