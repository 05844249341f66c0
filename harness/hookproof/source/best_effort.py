"""Whether a call is best effort: the code uses none of its output, and goes on whatever comes of it."""

import os
import re
from collections.abc import Sequence

from tree_sitter import Node

from hookproof.source.shell import SimpleCommand, language_of_interpreter
from hookproof.source.syntax import Script, ancestors, contains, field, text

RUNS_PACKAGES = ("npx", "pnpx", "bunx", "uvx", "uv", "pipx", "npm", "pnpm", "yarn", "bun", "deno")
_TAKES_OUTPUT = ("command_substitution", "process_substitution")
_SHRUGS = re.compile(r"true|:|(exit|return) 0")
_WRAPS_A_CALL = ("await", "await_expression", "member_expression", "attribute", "call", "call_expression")


def runs_code(program: str) -> bool:
    name = os.path.basename(program)
    return bool(language_of_interpreter(name)) or name in RUNS_PACKAGES


def names_one_of(words: Sequence[str], scripts: Sequence[Script]) -> list[str]:
    """The files of those scripts that stand among a command's words."""
    names = {os.path.basename(part) for word in words for part in re.split(r"""[\s"']+""", word)}
    return [script.file for script in scripts if not script.inline and os.path.basename(script.file) in names]


def uses_output(command: SimpleCommand) -> bool:
    for outer in ancestors(command.node):
        if outer.type in _TAKES_OUTPUT or (
            outer.type == "pipeline" and not contains(outer.children[-1], command.node)
        ):
            return True
        if outer.type == "redirected_statement" and re.search(
            r"(?<![2>])>>? *(?!/dev/null)[^\s&>]", _redirects(outer)
        ):
            return True
    return False


def shell_ignores(command: SimpleCommand) -> bool:
    """It stands before `|| true`, runs in the background, or has its errors thrown away."""
    if uses_output(command):
        return False
    for outer in (command.node, *ancestors(command.node)):
        if outer.type in ("if_statement", "elif_clause", "while_statement") and _is_its_test(
            outer, command.node
        ):
            return False
        if outer.type == "list" and not contains(outer.children[-1], command.node):
            if outer.children[1].type == "||":
                return bool(_SHRUGS.fullmatch(text(outer.children[-1])))
        elif outer.next_sibling and outer.next_sibling.type == "&":
            return True
    redirected = (outer for outer in ancestors(command.node) if outer.type == "redirected_statement")
    return any(re.search(r"[2&]> */dev/null|/dev/null +2>&1", _redirects(outer)) for outer in redirected)


def _redirects(statement: Node) -> str:
    return " ".join(map(text, statement.children_by_field_name("redirect")))


def _is_its_test(statement: Node, node: Node) -> bool:
    body = next((child for child in statement.children if child.type in ("then", "do_group")), None)
    return bool(body and node.end_byte <= body.start_byte)


def code_ignores(script: Script, line: int) -> bool:
    """Whether the Python or JavaScript at `line` starts a program, and keeps nothing that it gives."""
    starts = re.compile(r"\b(spawn(Sync)?|exec(File)?(Sync)?|run|call|check_call|Popen|system)$")
    for call in script.nodes("call", "call_expression"):
        is_here = script.line(call) <= line <= script.line_at(call.end_point[0])
        if is_here and starts.search(field(call, "function")):
            holder = next(outer for outer in ancestors(call) if outer.type not in _WRAPS_A_CALL)
            is_detached = re.search(r"""stdio:\s*["']ignore|stdout=(\w+\.)?DEVNULL""", text(call))
            has_callback = re.search(r"\(\s*\w+\s*,\s*\w+.*?\)\s*(=>|\{)", text(call))
            return bool(is_detached) or (holder.type == "expression_statement" and not has_callback)
    return False
