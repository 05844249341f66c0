"""The statements of a JavaScript or TypeScript file, and which of them lie in blocks that V8 ran."""

import re
from bisect import bisect_left
from functools import lru_cache

from tree_sitter import Node

from hookproof.coverage.hits import Hits, Range
from hookproof.coverage.statements import Statements
from hookproof.source.syntax import Script, ancestors

_KINDS = "expression return throw if for for_in while do switch try break continue labeled export"
_DECLARATIONS = ("lexical_declaration", "variable_declaration", "class_declaration")
_STATEMENTS = (*(f"{kind}_statement" for kind in _KINDS.split()), *_DECLARATIONS)
_FUNCTIONS = (
    "function_declaration",
    "function_expression",
    "generator_function",
    "generator_function_declaration",
    "arrow_function",
    "method_definition",
)
_BLOCKS = ("program", "statement_block", "switch_case", "switch_default")
_EXPORTS = re.compile(r"^\s*(module\.exports|exports\.\w+|export)\s*=", re.MULTILINE)
_COMPILED = "a loader compiles it before Node runs it"


class JavaScriptStatements(Statements):
    def __init__(self, script: Script) -> None:
        self._script, self._source = script, script.text.encode(errors="replace")
        self._nodes = [node for node in script.nodes(*_STATEMENTS) if _is_statement(node)]
        self.lines = frozenset(map(script.line, self._nodes))
        ends = [self._end_of_function(node) for node in self._nodes]
        units = _in_utf16(
            self._source, {*ends, *(node.start_byte for node in self._nodes), len(self._source)}
        )
        self._starts = [units[node.start_byte] for node in self._nodes]
        self._ends, self._length = [units[end] for end in ends], units[len(self._source)]
        self._ran_in = lru_cache(maxsize=256)(self._lines_in)  # most runs of a hook take the same path

    def _end_of_function(self, node: Node) -> int:
        return next(
            (outer.end_byte for outer in ancestors(node) if outer.type in _FUNCTIONS), len(self._source)
        )

    def probes(self) -> list[tuple[int, int, str]] | str:
        """What to insert at which line and column, so that each statement reports itself, or why not."""
        if self._script.nodes("program")[0].has_error:
            return "hookproof cannot parse it"
        if not self._script.nodes("import_statement", "export_statement") or _EXPORTS.search(
            self._script.code
        ):
            return "it is CommonJS, which Bun lets no loader change"
        edits = []
        for node in self._nodes:
            probe = f"globalThis.__hookproof?.(FILE,{self._script.line(node)});"
            is_alone = node.parent is not None and node.parent.type not in _BLOCKS
            edits.append((node.start_byte, 1, node.start_point, ("{" if is_alone else ";") + probe))
            if is_alone:
                last = _last_token(node)
                edits.append((last.end_byte, 0, last.end_point, "}"))
        units = _in_utf16(self._source, {at for end, _, point, _ in edits for at in (end, end - point[1])})
        return [
            (row + 1, units[at] - units[at - column], text) for at, _, (row, column), text in sorted(edits)
        ]

    def ran(self, hits: Hits) -> frozenset[int] | str:
        if hits.lines:
            return self.lines & hits.lines
        if not hits.takes:
            return "Node could not load it, or was killed before it could report"
        # The first range is the whole of what V8 got. A byte order mark may be gone.
        if not -hits.added <= self._length - hits.takes[0][0][1] <= self._script.text.startswith("\ufeff"):
            return _COMPILED
        return frozenset().union(*map(self._ran_in, hits.takes))

    def _lines_in(self, ranges: tuple[Range, ...]) -> frozenset[int]:
        """The innermost range decides. One from outside a statement's function says nothing of it."""
        has_run: dict[int, bool] = {}
        for start, end, count in sorted(ranges, key=lambda each: (each[0], -each[1])):
            for index in range(bisect_left(self._starts, start), bisect_left(self._starts, end)):
                has_run[index] = count > 0 and min(end, self._length) <= self._ends[index]
        return frozenset(self._script.line(self._nodes[index]) for index, ran in has_run.items() if ran)


def _is_statement(node: Node) -> bool:
    """Not so a directive, a loop's own variable, or what only declares a function or a type."""
    parent = node.parent
    if not parent or parent.type in ("export_statement", "labeled_statement", "ambient_declaration"):
        return False
    if parent.type == "for_statement":
        return node == parent.child_by_field_name("body")
    if node.type == "export_statement":
        declared, value = node.child_by_field_name("declaration"), node.child_by_field_name("value")
        return declared.type in _DECLARATIONS if declared else bool(value and value.type not in _FUNCTIONS)
    if node.type == "expression_statement" and node.children[0].type in ("string", "internal_module"):
        return False
    return not any(outer.type == "ambient_declaration" for outer in ancestors(node))


def _last_token(node: Node) -> Node:
    """A statement with no semicolon takes in the comment after it."""
    while code := [child for child in node.children if child.type != "comment"]:
        node = code[-1]
    return node


def _in_utf16(source: bytes, offsets: set[int]) -> dict[int, int]:
    units, last = {0: 0}, 0
    for offset in sorted(offsets):
        units[offset] = (
            units[last] + len(source[last:offset].decode(errors="replace").encode("utf-16-le")) // 2
        )
        last = offset
    return units
