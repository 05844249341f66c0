"""What one Python file defines, imports and mentions."""

import ast
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Definition = _Function | ast.ClassDef
MODULE = ""  # the name under which a file's own top-level code goes


class Import(NamedTuple):
    level: int  # leading dots
    path: tuple[str, ...]  # `from a.b import c` is (a, b, c)
    bound: tuple[str, ...]  # how the file then spells it
    is_deferred: bool  # in a function, or under TYPE_CHECKING


class Symbol(NamedTuple):
    name: str  # within its file, such as `Cart.add`
    kind: str
    line: int
    signature: str


@dataclass
class Source:
    symbols: list[Symbol] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)
    # Each of these is by top-level name: a class, a function, a variable or MODULE.
    mentions: dict[str, set[tuple[str, ...]]] = field(default_factory=dict)
    parameters: dict[str, set[str]] = field(default_factory=dict)


def parse(code: bytes) -> Source:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(code)
    source = Source(list(_symbols(tree)), list(_imports(tree, is_deferred=False)), {MODULE: set()})
    for statement in _top_level(tree):
        nodes = list(ast.walk(statement))
        mentioned, parameters = _mentions(nodes), {node.arg for node in nodes if isinstance(node, ast.arg)}
        for owner in _names_bound(statement) or [MODULE]:
            source.mentions.setdefault(owner, set()).update(mentioned)
            source.parameters.setdefault(owner, set()).update(parameters)
    return source


def _top_level(parent: ast.AST) -> Iterator[ast.AST]:
    """The parts of a body, with those under `if` and `try` counted as its own."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.If | ast.Try | ast.ExceptHandler):
            yield from _top_level(node)
        else:
            yield node


def _names_bound(statement: ast.AST) -> list[str]:
    if isinstance(statement, _Definition):
        return [statement.name]
    if not isinstance(statement, ast.Assign | ast.AnnAssign):
        return []
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    return [node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]


def _symbols(parent: ast.AST, prefix: str = "") -> Iterator[Symbol]:
    for node in _top_level(parent):
        if isinstance(node, _Function):
            yield Symbol(
                prefix + node.name, "func", node.lineno, f"def {node.name}({ast.unparse(node.args)})"
            )
        elif isinstance(node, ast.ClassDef):
            bases = f"({', '.join(map(ast.unparse, node.bases))})" if node.bases else ""
            yield Symbol(prefix + node.name, "class", node.lineno, f"class {node.name}{bases}")
            yield from _symbols(node, f"{prefix}{node.name}.")


def _imports(parent: ast.AST, is_deferred: bool) -> Iterator[Import]:
    for node in ast.iter_child_nodes(parent):
        is_for_types = (
            isinstance(parent, ast.If)
            and node in parent.body
            and _dotted(parent.test)[-1:] == ("TYPE_CHECKING",)
        )
        later = is_deferred or is_for_types or isinstance(parent, _Function)
        if isinstance(node, ast.Import | ast.ImportFrom):
            is_from = isinstance(node, ast.ImportFrom)
            level, module = (node.level, node.module) if isinstance(node, ast.ImportFrom) else (0, None)
            for alias in node.names:
                path = (*(module.split(".") if module else ()), *alias.name.split("."))
                yield Import(
                    level, path, (alias.asname,) if alias.asname else path[-1:] if is_from else path, later
                )
        elif not isinstance(node, ast.expr):
            yield from _imports(node, later)


def _mentions(nodes: list[ast.AST]) -> set[tuple[str, ...]]:
    """Each dotted name that they read, whole: `a.b.c`, and not also `a.b`."""
    inner = {id(node.value) for node in nodes if isinstance(node, ast.Attribute)}
    return {name for node in nodes if id(node) not in inner and (name := _dotted(node))}


def _dotted(node: ast.AST) -> tuple[str, ...]:
    if isinstance(node, ast.Attribute) and (start := _dotted(node.value)):
        return (*start, node.attr)
    return (node.id,) if isinstance(node, ast.Name) else ()
