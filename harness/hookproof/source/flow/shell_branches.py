"""The branches of a shell script, and what each asks for."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from tree_sitter import Node

from hookproof.source.flow import demands
from hookproof.source.flow.demands import Branch, Demand
from hookproof.source.flow.layout import branch, leaves, rest_after
from hookproof.source.flow.origins import Callers, Origin, Origins, Site, Use, file_at, texts, used_as
from hookproof.source.flow.shell import ShellFlow
from hookproof.source.shell import flatten
from hookproof.source.syntax import Script, field, text

_NUMERIC = {"-eq": "==", "-ne": "!=", "-lt": "<", "-gt": ">", "-le": "<=", "-ge": ">="}
_FILE_TESTS: dict[str, Use] = {"-f": "exists", "-e": "exists", "-r": "exists", "-s": "exists", "-d": "folder"}
_GROUPS = ("test_command", "parenthesized_expression", "compound_statement", "subshell")
_DEEPEST = 10


def shell_branches(flow: ShellFlow) -> Iterator[Branch]:
    ends = partial(leaves, functions=flow.functions)
    for script in flow.scripts:
        ask = partial(_asked, flow, script)
        for node in script.nodes("if_statement", "elif_clause", "while_statement"):
            test, *after = [child for child in node.named_children if child.type != "comment"] or [node]
            whole = node.parent if node.type == "elif_clause" and node.parent else node
            clauses = (child for child in whole.children if child.type in ("elif_clause", "else_clause"))
            others = [clause for clause in clauses if clause.start_byte > node.start_byte]
            body = [child for child in after if child not in others]
            rest = rest_after(whole) if body and ends(body[-1]) else []
            yield branch(script, node, body, partial(ask, test, True))
            yield branch(script, node, [*others, *rest], partial(ask, test, False))
        for node in script.nodes("list"):
            test, then, truth = node.children[0], node.children[-1], node.children[1].type == "&&"
            yield branch(script, node, [then], partial(ask, test, truth))
            if ends(then):
                yield branch(script, node, rest_after(node), partial(ask, test, not truth))
        for node in script.nodes("for_statement"):
            yield branch(script, node, node.children[-1:], partial(ask, node, True))
        for item in script.nodes("case_item"):
            case = item.parent or item
            glob = re.sub(r"""["'\\]""", "", re.split(r"[|)]", text(item).lstrip("("))[0].strip())
            rest = [] if any(map(ends, item.named_children)) else rest_after(case)
            is_the_only_way_on = any(map(ends, (case.named_children[-1].named_children or [case])[-1:]))
            fits = partial(_fits, flow, script, case.child_by_field_name("value"), glob)
            yield branch(script, case, [item, *rest * is_the_only_way_on], fits)


def _fits(flow: ShellFlow, script: Script, subject: Node | None, glob: str) -> list[Demand]:
    return demands.fits_glob(flow.of(script, subject), glob, True)


def _asked(
    flow: ShellFlow, script: Script, node: Node, truth: bool, callers: Callers = (), depth: int = 0
) -> list[Demand]:
    def ask(part: Node, wanted: bool = truth, at: Script = script, chain: Callers = callers) -> list[Demand]:
        return _asked(flow, at, part, wanted, chain, depth + 1) if depth < _DEEPEST else []

    def of(part: Node) -> Origins:
        return flow.of(script, part, callers)

    parts = [child for child in node.named_children if child.type not in ("comment", "test_operator")]
    operator = text(node.children[1]) if node.type == "list" else field(node, "operator")
    if not parts:
        return []
    if node.type == "pipeline":  # the grammar gives its `!` to the first command
        return ask(parts[-1], truth != (parts[0].type == "negated_command"))
    if node.type in _GROUPS or node.type == "redirected_statement":
        return ask(parts[-1 if node.type in _GROUPS else 0])
    if node.type == "negated_command" or operator == "!":
        return ask(parts[0], not truth)
    if operator in ("&&", "||", "-a", "-o") and len(parts) > 1:
        return demands.either_or_both(ask(parts[0]), ask(parts[1]), truth, is_and=operator in ("&&", "-a"))
    if node.type == "unary_expression":
        if operator in _FILE_TESTS:
            return demands.is_set(file_at(of(parts[0]), _FILE_TESTS[operator]), truth)
        return demands.is_set(of(parts[0]), truth == (operator == "-n")) if operator in ("-n", "-z") else []
    if node.type == "binary_expression" and len(parts) > 1:
        if text(parts[0]).startswith("!") and parts[0].named_children:  # the grammar binds `!` too tightly
            parts[0], truth = parts[0].named_children[-1], not truth
        return _compared(of(parts[0]), operator, of(parts[1]), text(parts[1]), truth)
    if node.type == "variable_assignment" and not truth:
        return demands.malformed(of(node))
    if node.type == "command" and (words := flow.words(script, node)):
        if functions := flow.functions.get(flatten(words[0])):
            at, inside = functions[0].script, (*callers, Site(script, node))
            return [
                each
                for test, way in _deciding(functions[0].node, truth)
                for each in ask(test, way, at, inside)
            ]
        return _succeeds([*map(flatten, words)], [*map(of, words)], of(node), truth)
    return demands.is_set(of(node), truth)


def _compared(left: Origins, operator: str, right: Origins, written: str, truth: bool) -> list[Demand]:
    if operator == "=~":
        return demands.matches(left, texts(right) if written[:2].strip('"')[:1] == "$" else [written], truth)
    if operator in ("=", "==", "!=") and "*" in written and "$" not in written:
        return demands.fits_glob(left, re.sub(r"""["'\\]""", "", written), truth == (operator != "!="))
    if operator in (*_NUMERIC, *_NUMERIC.values(), "="):
        own = used_as("number", left) if operator in _NUMERIC else left
        return demands.compares(
            own, _NUMERIC.get(operator, "==" if operator == "=" else operator), right, truth
        )
    return []


def _deciding(function: Node, truth: bool) -> Iterator[tuple[Node, bool]]:
    """The tests that get a function past its early returns, and then its last command."""
    statements = [node for node in function.children[-1].named_children if node.type != "comment"]
    for node in statements:
        if node.type == "list" and text(node.children[-1]).startswith("return"):
            leaves_with = text(node.children[-1]).strip() in ("return 0", "return")
            yield node.children[0], (node.children[1].type == "&&") == (leaves_with == truth)
            if leaves_with == truth:
                return
    yield from ((node, truth) for node in statements[-1:])


def _succeeds(words: Sequence[str], given: Sequence[Origins], output: Origins, truth: bool) -> list[Demand]:
    operands = [each for word, each in zip(words[1:], given[1:], strict=True) if not word.startswith("-")]
    if words[0] in ("command", "which", "type", "hash") and operands:
        return demands.is_set([Origin("program", name, use="exists") for name in texts(operands[0])], truth)
    if words[0] == "test" and len(words) == 3 and words[1] in _FILE_TESTS:
        return demands.is_set(file_at(given[2], _FILE_TESTS[words[1]]), truth)
    if words[0] in ("grep", "egrep") and operands:
        return demands.matches(output, texts(operands[0]), truth)
    if words[0] == "jq" and not truth and "-e" not in words:
        return demands.malformed(output)
    return demands.is_set(output, truth)
