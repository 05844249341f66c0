"""Whether code looks at the platform, or for the program, before it relies on either."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from tree_sitter import Node

from hookproof.source import programs
from hookproof.source.platforms.table import Gap, gaps
from hookproof.source.shell import functions
from hookproof.source.syntax import Script, ancestors, contains, field, text

_PLATFORM = re.compile(
    r"(?i:\buname\b|ostype|darwin|linux|mac_?os|(?<![a-z])(is_?)?(mac|osx|gnu|bsd|wsl|windows)(?![a-z])"
    r"|win32|msys|cygwin|mingw|microsoft|\bplatform\b|\bos\.(name|type)\b|busybox)|[a-z](Mac|Win|Wsl|WSL)"
    r"""|\b(sed|date|stat|grep|find) --version|(-[defr] |(exists|existsSync|isdir)\()["'`f]*/proc"""
)
_WINDOWS = re.compile(r"""(?i)win32|windows|\bis_?win|msys|cygwin|mingw|["']nt["']""")
_UNIX = re.compile(r"(?i)darwin|linux|mac|osx|bsd|gnu")
_PROBE = re.compile(r"\b(command -v|which|type|hash|have|has_\w+)\b")
_LEAVES = re.compile(r"\b(exit|return|continue|exec|throw|raise)\b")
_ASSIGNMENTS = ("variable_assignment", "assignment", "variable_declarator")
_FUNCTIONS = ("function_definition", "function_declaration", "method_definition", "variable_declarator")
_CHOICES = ("if_statement", "case_statement", "switch_statement", "match_statement")
_OPERATIONS = ("list", "binary_expression", "boolean_operator", "ternary_expression")
_MOST_CALLERS = 3  # in depth


def provides_for(scripts: Sequence[Script], gap: Gap, program: str) -> bool:
    """By a test of bash's version, a search for the program or its GNU twin, or a function of that name."""
    if gap.is_bash and any("BASH_VERS" in script.code for script in scripts):
        return True
    if not program:
        return False
    shells = [script for script in scripts if script.language == "bash"]
    if any(program in functions(script) or "gnubin" in script.code for script in shells):
        return True
    if any(re.search(rf"-[xfe] +\S*/{re.escape(program)}\b", script.code) for script in shells):
        return True
    return gap.is_a_missing_program and bool({program, f"g{program}"} & programs.probed(scripts))


def is_guarded(scripts: Sequence[Script], script: Script, node: Node, gap: Gap, program: str) -> bool:
    """A function or a file is guarded if every place that calls it is."""
    names = {name for each in scripts for name in _platform_variables(each)}
    words = "|".join(map(re.escape, [*names, *([f"g{program}"] if program else [])]))

    def tests_platform(code: str) -> bool:
        if _WINDOWS.search(code) and not _UNIX.search(code) and gap not in gaps("unix"):
            return False  # it does not tell macOS from Linux
        return bool(_PLATFORM.search(code) or (words and re.search(rf"\b({words})\b", code)))

    def guarded(script: Script, node: Node, depth: int) -> bool:
        if any(map(tests_platform, _conditions(node))):
            return True
        if gap.is_a_missing_program and any(map(_PROBE.search, _failed_conditions(node))):
            return True
        callers = list(_callers(scripts, script, node)) if depth else []
        return bool(callers) and all(guarded(*caller, depth - 1) for caller in callers)

    return tests_platform(PurePosixPath(script.file).stem) or guarded(script, node, _MOST_CALLERS)


@lru_cache(maxsize=256)
def _platform_variables(script: Script) -> frozenset[str]:
    """Those that hold the platform's name, or a flag that a test of it sets."""
    if not _PLATFORM.search(script.code):
        return frozenset()
    found = set()
    for node in script.nodes(*_ASSIGNMENTS):
        value = field(node, "value") or field(node, "right")
        is_a_flag = re.fullmatch(r"""["']?\w{1,8}["']?""", value) and any(
            map(_PLATFORM.search, _around(node))
        )
        if is_a_flag or (len(value) < 100 and _PLATFORM.search(value)):
            found.add(field(node, "name") or field(node, "left"))
    return frozenset(found)


def _conditions(node: Node) -> Iterator[str]:
    """All that decides whether `node` is reached, with the earlier tests that may leave."""
    yield from _around(node)
    for inner in (node, *ancestors(node)):
        earlier = inner.prev_named_sibling
        while earlier:
            if earlier.type in (*_CHOICES, "list") and _LEAVES.search(text(earlier)):
                yield text(earlier).partition("\n")[0]
            earlier = earlier.prev_named_sibling


def _around(node: Node) -> Iterator[str]:
    for outer in ancestors(node):
        if outer.type in (*_CHOICES, "elif_clause", "case_item", "switch_case"):
            tests = [outer, *(c for c in outer.children if c.type == "elif_clause")]
            yield from (_heading(test) for test in tests if test.start_byte < node.start_byte)
        elif outer.type in _OPERATIONS and not contains(outer.children[0], node):
            yield text(outer.children[0])
        elif outer.type == "conditional_expression":
            yield text(outer.named_children[1])
        elif outer.type in (*_FUNCTIONS, "pair"):
            yield field(outer, "name") or field(outer, "key")


def _heading(choice: Node) -> str:
    tests = [
        part for name in ("condition", "value", "subject") for part in choice.children_by_field_name(name)
    ]
    return " ".join(map(text, tests)) or text(choice).partition("\n")[0]


def _failed_conditions(node: Node) -> Iterator[str]:
    for outer in ancestors(node):
        if outer.type in ("elif_clause", "else_clause") and outer.parent:
            yield _heading(outer.parent)


def _callers(scripts: Sequence[Script], script: Script, node: Node) -> Iterator[tuple[Script, Node]]:
    holders = (o for o in ancestors(node) if o.type in _FUNCTIONS)
    function = next((o for o in holders if o.type != "variable_declarator" or "=>" in text(o)), None)
    name = field(function, "name") if function else PurePosixPath(script.file).name
    for each in scripts if function or not script.inline else ():
        for call in each.nodes("command", "call", "call_expression") if name in each.text else ():
            called = (field(call, "name") or field(call, "function")).rpartition(".")[2]
            if called == name if function else (each is not script and name in text(call)):
                yield each, call
