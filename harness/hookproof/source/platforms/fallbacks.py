"""What code does when one of its calls fails."""

import re
from enum import IntEnum, auto

from tree_sitter import Node

from hookproof.source.platforms.table import Gap
from hookproof.source.programs import handles_failure
from hookproof.source.shell import BUILTINS
from hookproof.source.syntax import Script, ancestors, contains, field, text, walk

_RUNS_ANOTHER = ("timeout", "setsid", "flock", "xargs", "sed")  # or edits: its work is lost with it
_CHECKS_THE_NUMBER = re.compile(r"""\*"?%?3?N\b|N\$|\[[!^]?0-9\]|["']%?3?N["']""")
_HIDES_ERRORS = re.compile(r"[2&]> */dev/null|/dev/null +2>&1")
_HIDES_OUTPUT = re.compile(r"(?<!2)> */dev/null")
_VARIABLE = re.compile(r"\$\{?(\w+)")
_GIVES_UP = re.compile(r"\b(exit|return) +[1-9]")
_NO_WAY_ON = BUILTINS | {"log", "die", "warn", "fail", "error", "debug", "sleep", "rm"}


class Handling(IntEnum):
    NONE = auto()
    HIDDEN = auto()  # it goes on without the call's output or work, which may or may not matter
    BEST_EFFORT = auto()  # it goes on, and nothing reads the call's output
    FALLBACK = auto()
    SPOILS_FALLBACK = auto()  # the fallback's output is added to what the failed call printed


def handling_in_shell(script: Script, node: Node, gap: Gap, program: str) -> Handling:
    if gap.is_silent:
        is_checked = program == "date" and _CHECKS_THE_NUMBER.search(script.code)
        return Handling.FALLBACK if is_checked else Handling.NONE
    if gap.nodes:  # a syntax error is not caught
        return Handling.NONE
    is_hidden = is_read = False
    for outer in ancestors(node):
        if outer.type in ("function_definition", "do_group"):
            break
        if _has_another_way(script, outer, node, program):
            is_first = outer.type == "list" and contains(outer.children[0], node)
            is_shared = is_first and not is_read and not _HIDES_OUTPUT.search(text(outer.children[0]))
            return Handling.SPOILS_FALLBACK if gap.prints_first and is_shared else Handling.FALLBACK
        if outer.type == "list" and outer.children[1].type == "||":
            if contains(outer.children[0], node) and _GIVES_UP.search(text(outer.children[-1])):
                return Handling.NONE
            is_hidden |= contains(outer.children[0], node)
        elif outer.type == "redirected_statement":
            outputs = (text(r) for r in outer.children_by_field_name("redirect") if text(r)[0] != "<")
            is_hidden |= bool(_HIDES_ERRORS.search(" ".join(outputs)))
        is_read |= outer.type in ("command_substitution", "process_substitution")
    if not is_hidden:
        return Handling.NONE
    is_a_courtesy = gap.is_a_missing_program and program not in _RUNS_ANOTHER and not is_read
    return Handling.BEST_EFFORT if is_a_courtesy and not _is_piped(node) else Handling.HIDDEN


def _is_piped(node: Node) -> bool:
    return any(o.type == "pipeline" and not contains(o.children[-1], node) for o in ancestors(node))


def _has_another_way(script: Script, outer: Node, node: Node, program: str) -> bool:
    if outer.type == "list" and outer.children[1].type == "||":
        if contains(outer.children[0], node):
            return _works(outer.children[-1], node)
        # It is itself the fallback, for a call that the system has.
        first = outer.children[0]
        return _works(first, node) and (program in text(first) or bool(_HIDES_ERRORS.search(text(first))))
    if outer.type in ("if_statement", "elif_clause"):
        then = next((child for child in outer.children if child.type == "then"), None)
        if not then or node.start_byte > then.start_byte:
            return False
        whole = outer if outer.type == "if_statement" else outer.parent or outer
        is_negated = any(each.type == "negated_command" for each in ancestors(node))
        later = (child for child in whole.children if child.start_byte > then.start_byte)
        branches = (c for c in later if is_negated or c.type in ("elif_clause", "else_clause"))
        is_a_trial = bool(_HIDES_ERRORS.search(text(outer).partition("then")[0])) or is_negated
        return is_a_trial and any(_works(branch, node) for branch in branches)
    if outer.type == "variable_assignment":
        name = field(outer, "name")
        return any(
            field(other, "name") == name
            and 0 < abs(other.start_byte - outer.start_byte) < 400
            and re.search(rf"""-[zn] +"?\$\{{?{name}\b|\$\{{{name}:[-=]\$\(""", script.code)
            and _works(other, node)
            and not re.search(rf"\$\{{?{name}\b(?!:[-=])", field(other, "value"))
            for other in script.nodes(outer.type)
        )
    return False


def _works(other: Node, failed: Node) -> bool:
    """Whether it runs a program or gives the failed call's input as it is, and not just a constant."""
    given = set(_VARIABLE.findall(text(failed)))
    if re.fullmatch(r"(echo|printf) [^>]*", text(other)) and given & set(_VARIABLE.findall(text(other))):
        return True
    calls = (inner for inner in walk(other) if inner.type == "command" and text(inner) != text(failed))
    return any(field(call, "name") not in _NO_WAY_ON for call in calls)


def handling_in_code(script: Script, call: Node) -> Handling:
    """For Python and JavaScript."""
    if handles_failure(script, script.line(call)):
        return Handling.FALLBACK
    tries = (outer for outer in ancestors(call) if outer.type == "try_statement")
    attempt = next((each for each in tries if contains(each.child_by_field_name("body"), call)), None)
    if attempt and attempt.next_named_sibling and "return" in field(attempt, "body"):
        return Handling.FALLBACK  # what follows is the next thing to try
    statement = next(
        (outer for outer in ancestors(call) if outer.type.endswith(("statement", "declaration"))), call
    )
    if not attempt and not re.search(r"\.(nothrow|catch)\(", text(statement)):
        return Handling.NONE
    is_read = statement.type != "expression_statement" or statement.named_children[0].type.startswith(
        "assign"
    )
    does_work = any(re.search(rf"\b{name}\b", text(call)) for name in _RUNS_ANOTHER)
    return Handling.HIDDEN if is_read or does_work else Handling.BEST_EFFORT
