"""Code that needs a newer Python than the `python3` of macOS."""

import ast
import re
import threading
import warnings
from collections.abc import Sequence

from tree_sitter import Node

from hookproof.source.syntax import Script, ancestors, text

OLDEST_PYTHON = (3, 9)  # what macOS supplies
# From "What's new" of Python 3.10 and 3.11.
_NEWER_IMPORT = re.compile(
    r"import tomllib|from tomllib |from datetime import.*\bUTC\b|from enum import.*\bStrEnum\b"
    r"|from itertools import.*\b(pairwise|batched)\b"
    r"|from typing import.*\b(Self|TypeAlias|TypeGuard|ParamSpec|NotRequired|Required|Never|override)\b",
    re.DOTALL,
)
_NEWER_CALL = re.compile(
    r"(\w+\.)?dataclass\(.*\b(slots|kw_only)=|zip\(.*\bstrict=\w+\)$|isinstance\(\w+, \w+ \|"
)
_PARSING = threading.Lock()  # neither `ast.parse` in Python 3.11 nor `catch_warnings` is safe in two threads


def picks_its_python(scripts: Sequence[Script]) -> bool:
    return any(re.search(r"\buv\b|venv|python3\.\d|version_info", script.code) for script in scripts)


def line_for_newer_python(script: Script) -> int | None:
    """The first."""
    try:
        with _PARSING, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse(script.text, feature_version=OLDEST_PYTHON)
    except SyntaxError as error:
        return script.line_at((error.lineno or 1) - 1) if "only supported in" in error.msg else None
    except (ValueError, RecursionError):
        return None
    imports = script.nodes("import_statement", "import_from_statement")
    found = [node for node in imports if node.parent == script.root and _NEWER_IMPORT.match(text(node))]
    found += (node for node in script.nodes("call") if _NEWER_CALL.match(text(node)))
    if "import annotations" not in script.code:
        found += (node for node in script.nodes("type") if _is_an_evaluated_union(node))
    return min(map(script.line, found), default=None)


def _is_an_evaluated_union(annotation: Node) -> bool:
    """That of a function's own variable is never evaluated."""
    outers = [*ancestors(annotation)]
    holder = next(outer for outer in outers if outer.type in ("assignment", "function_definition", "module"))
    scope = next((o.type for o in outers if o.type in ("class_definition", "function_definition")), None)
    is_local = holder.type == "assignment" and scope == "function_definition"
    return not is_local and "|" in re.sub(r"""(["']).*?\1""", "", text(annotation), flags=re.DOTALL)
