"""An ES module's syntax errors, imports and exports."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tree_sitter import Node

from hookproof.common.documents import BOM, read_text
from hookproof.source.syntax import LanguageName, Script, field, string_value, text, walk

LANGUAGES: dict[str, LanguageName] = {
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), "javascript"),
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
    ".tsx": "tsx",
}
FUNCTIONS = ("function_declaration", "function_expression", "arrow_function")


class BadSyntax(NamedTuple):
    line: int
    is_sure: bool  # otherwise it may be syntax that the grammar does not know


def read_module(root: Path, file: str) -> Script:
    """Raises DocumentError."""
    return Script(file, LANGUAGES[PurePosixPath(file).suffix], read_text(root / file).removeprefix(BOM))


def syntax_error(script: Script) -> BadSyntax | None:
    is_plain = script.language == "javascript" and not script.file.endswith(".jsx")
    if is_plain and (tags := script.nodes("jsx_element", "jsx_self_closing_element")):
        return BadSyntax(script.line(tags[0]), is_sure=True)
    if not script.root.has_error:
        return None
    nodes = list(walk(script.root))
    first = next((node for node in nodes if node.is_error or node.is_missing), script.root)
    tokens = Counter(node.type[-1] for node in nodes if not node.is_named and not node.is_missing)
    is_unbalanced = any(tokens[left] != tokens[right] for left, right in ("()", "[]", "{}"))
    return BadSyntax(script.line(first), is_plain or is_unbalanced)


def first_statement(script: Script) -> Node | None:
    return next((n for n in script.root.named_children if n.type not in ("comment", "hash_bang_line")), None)


def imports(script: Script) -> Iterator[tuple[str, int]]:
    """What it loads, each with its line. Types are not loaded."""
    for statement in script.nodes("import_statement", "export_statement"):
        names = [node for node in walk(statement) if node.type in ("import_specifier", "export_specifier")]
        is_types = _is_type(statement) or (names and all(map(_is_type, names)))
        if (source := statement.child_by_field_name("source")) and not is_types:
            yield string_value(source), script.line(statement)


def _is_type(node: Node) -> bool:
    return any(text(child) == "type" and not child.is_named for child in node.children)


def exported_names(statement: Node) -> dict[str, str]:
    """What a statement exports of its own file, each with its name in that file."""
    if statement.type != "export_statement" or field(statement, "source"):
        return {}
    if any(child.type == "default" for child in statement.children):
        return {}
    if declaration := statement.child_by_field_name("declaration"):
        names = (field(node, "name") for node in (declaration, *declaration.named_children))
        return {name: name for name in names if name}
    listed = (node for node in walk(statement) if node.type == "export_specifier")
    return {field(node, "alias") or field(node, "name"): field(node, "name") for node in listed}


def function_named(script: Script, name: str) -> Node | None:
    for node in script.nodes("function_declaration", "variable_declarator"):
        function = node.child_by_field_name("value") or node
        if field(node, "name") == name and function.type in FUNCTIONS:
            return function
    return None


def parameters(function: Node) -> list[str]:
    if single := field(function, "parameter"):
        return [single]
    listed = function.child_by_field_name("parameters")
    nodes = listed.named_children if listed else ()
    return [field(node, "pattern") or text(node) for node in nodes if node.type != "comment"]
