"""The branches of Python, JavaScript and TypeScript, and what each asks for."""

from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from hookproof.source.flow import demands
from hookproof.source.flow.code import CALLS, CodeFlow
from hookproof.source.flow.demands import Branch, Demand
from hookproof.source.flow.layout import branch, leaves, rest_after
from hookproof.source.flow.names import arguments, called, returned
from hookproof.source.flow.origins import ITEM, Callers, Origins, Site, below, texts
from hookproof.source.syntax import Script, field, text, walk

_EQUALITY = {"===": "==", "!==": "!=", "is": "==", "is not": "!="}
_TESTS = ("comparison_operator", "binary_expression", "boolean_operator", "not_operator", "unary_expression")
_SEARCHES = ("search", "match", "fullmatch", "findall", "test", "exec")
_GLOBS = {"startswith": "{}*", "endswith": "*{}", "fnmatch": "{}"}
_DEEPEST = 8


def code_branches(flow: CodeFlow) -> Iterator[Branch]:
    for script in flow.scripts:
        ask = partial(_asked, flow, script)
        for node in script.nodes("if_statement", "elif_clause", "while_statement"):
            test = node.child_by_field_name("condition")
            body = node.child_by_field_name("consequence") or node.child_by_field_name("body")
            whole = node.parent if node.type == "elif_clause" and node.parent else node
            others = [
                n for n in whole.children_by_field_name("alternative") if n.start_byte > node.start_byte
            ]
            if test and body:
                rest = rest_after(whole) if leaves(body, flow.functions) else []
                yield branch(script, node, [body], partial(ask, test, True))
                yield branch(script, node, [*others, *rest], partial(ask, test, False))
        for node in script.nodes("ternary_expression", "conditional_expression"):
            yield branch(script, node, [], partial(ask, node.named_children[node.type[0] == "c"], True))
        for node in script.nodes("for_statement", "for_in_statement"):
            if (items := node.child_by_field_name("right")) and (body := node.child_by_field_name("body")):
                yield branch(script, node, [body], partial(ask, items, True))
        for node in script.nodes("switch_case"):
            if node.parent and (switch := node.parent.parent):
                subject, value = switch.child_by_field_name("value"), node.child_by_field_name("value")
                yield branch(script, switch, [node], partial(_equal, flow, script, subject, value))
        for node in script.nodes("try_statement"):
            tried = node.child_by_field_name("body") or node
            handlers = [child for child in node.children if child.type in ("except_clause", "catch_clause")]
            yield branch(
                script, node, [h.children[-1] for h in handlers], partial(_fails, flow, script, tried)
            )


def _equal(flow: CodeFlow, script: Script, left: Node | None, right: Node | None) -> list[Demand]:
    return demands.compares(flow.of(script, left), "==", flow.of(script, right), True)


def _fails(flow: CodeFlow, script: Script, tried: Node) -> list[Demand]:
    """By what it parses, itself or in the functions that it calls."""
    sites = [Site(script, tried)]
    for site in sites:
        for call in (node for node in walk(site.node) if node.type in CALLS):
            if found := demands.malformed(flow.of(site.script, call)):
                return found
            sites += [
                f for f in flow.own_functions(site.script, call) if f not in sites and len(sites) < _DEEPEST
            ]
    return []


def _asked(
    flow: CodeFlow, script: Script, node: Node, truth: bool, callers: Callers = (), depth: int = 0
) -> list[Demand]:
    def ask(part: Node, wanted: bool = truth, at: Script = script, chain: Callers = callers) -> list[Demand]:
        return _asked(flow, at, part, wanted, chain, depth + 1) if depth < _DEEPEST else []

    def of(part: Node | None) -> Origins:
        return flow.of(script, part, callers)

    parts = [child for child in node.named_children if child.type != "comment"]
    operator = field(node, "operator") or " ".join(map(text, node.children_by_field_name("operators")))
    if node.type in ("parenthesized_expression", "await_expression", "named_expression") and parts:
        return ask(parts[-1])
    if node.type == "not_operator" or operator == "!":
        return ask(parts[0], not truth)
    if operator in ("and", "or", "&&", "||"):
        return demands.either_or_both(ask(parts[0]), ask(parts[1]), truth, is_and=operator in ("and", "&&"))
    if node.type in _TESTS and len(parts) > 1:
        if text(parts[0]).startswith("typeof"):
            return demands.is_set(of(parts[0]), truth == ("!" not in operator))
        if operator in ("in", "not in"):
            return demands.is_among(of(parts[0]), of(parts[1]), truth == (operator == "in"))
        if (operator := _EQUALITY.get(operator, operator)) in ("==", "!=", "<", ">", "<=", ">="):
            return demands.compares(of(parts[0]), operator, of(parts[1]), truth)
    if node.type == "identifier":
        values = [
            b for b in flow.names.bindings(script, node) if not b.keys and b.node.type in (*_TESTS, *CALLS)
        ]
        if found := [each for bound in values[:2] for each in ask(bound.node, at=bound.script)]:
            return found
    if node.type in CALLS:
        inside = (*callers, Site(script, node))
        results = [(f.script, value) for f in flow.own_functions(script, node) for value in returned(f.node)]
        if results:
            return [each for at, value in results[:4] for each in ask(value, truth, at, inside)]
        name, given = called(node).lower(), arguments(node)
        holder = of(node.children[0].children[0]) if node.children[0].children else ()
        if name in ("any", "all", "some", "every", "bool", "boolean") and given:
            return ask(given[0].child_by_field_name("body") or given[0])
        if given and (tested := _tested(name, holder, [*map(of, given)], truth)) is not None:
            return tested
    return demands.is_set(of(node), truth)


def _tested(name: str, holder: Origins, given: list[Origins], truth: bool) -> list[Demand] | None:
    """None for a function that is no test."""
    everything = [*holder, *(origin for each in given for origin in each)]
    if name in ("includes", "has"):
        return demands.is_among(given[0], holder, truth)
    if name in _GLOBS:
        globs = [_GLOBS[name].format(part) for part in texts(given[-1] if name == "fnmatch" else given[0])]
        return demands.fits_glob(holder or given[0], globs[0], truth) if globs else []
    if name in _SEARCHES:
        patterns = [str(origin.name) for origin in everything if origin.kind == "pattern"] or texts(given[0])
        return demands.matches(everything, patterns, truth)
    if name == "isarray":
        return demands.is_set(below(given[0], ITEM), True) if truth else []
    if name in ("isinstance", "isfinite", "isinteger", "isnan"):
        return demands.is_set(given[0], True) if truth != (name == "isnan") else []
    return None
