"""The JSON objects that a script spells out and prints to its standard output."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tree_sitter import Node

from hookproof.source.shell import SimpleCommand, commands, flatten
from hookproof.source.syntax import Script, ancestors, field, string_value, text, walk

UNKNOWN = "(unknown)"  # stands for a value that only a run would show
_CONSTANTS = {"true": True, "false": False, "null": None, "none": None}
_SERIALISES = re.compile(r"json\.dumps|JSON\.stringify")
_PRINTS = re.compile(r"print|console\.log|(sys|process)\.stdout\.write")
_EXPANSION = r"\$\{\w+\}|\$\(\.\.\.\)|\$\w+|%[sd]"
_FUNCTIONS = ("function_definition", "function_declaration")


def printed_objects(script: Script) -> Iterator[tuple[Node, dict[str, Any]]]:
    if script.language == "bash":
        found = ((command.node, _in_shell(script, command)) for command in commands(script))
    else:
        found = ((n, _value(n)) for n in script.nodes("dictionary", "object") if _is_printed(script, n))
    return ((node, value) for node, value in found if isinstance(value, dict))


def _value(node: Node | None) -> Any:
    if node is None:
        return UNKNOWN
    if node.type in ("dictionary", "object"):
        pairs = [child for child in node.named_children if child.type != "comment"]
        keys = [_key(pair) for pair in pairs]
        values = (_value(pair.child_by_field_name("value")) for pair in pairs)
        return dict(zip(keys, values, strict=True)) if all(keys) else UNKNOWN
    if node.type == "string" and not any(part.type == "interpolation" for part in node.children):
        return UNKNOWN if "\\(" in text(node) else string_value(node)
    return _CONSTANTS.get(node.type, UNKNOWN)


def _key(pair: Node) -> str:
    """Empty for a spread or a computed key."""
    key = pair.child_by_field_name("key") or pair
    return string_value(key) if key.type == "string" else text(key) * key.type.endswith("property_identifier")


def _is_printed(script: Script, node: Node, depth: int = 3) -> bool:
    """Straight away, or by way of a variable or a function that does nothing else with it."""
    holder = node.parent
    if not holder or not depth:
        return False
    scope = next((outer for outer in ancestors(node) if outer.type in _FUNCTIONS), script.root)
    if holder.type in ("assignment", "variable_declarator"):
        return _is_only_printed(script, field(holder, "left") or field(holder, "name"), scope, depth)
    if holder.type not in ("argument_list", "arguments") or holder.named_children[0] != node:
        return False
    call = holder.parent or holder
    function = field(call, "function")
    if function == "json.dump":
        return "sys.stdout" in text(holder)
    if _SERIALISES.fullmatch(function):
        outer = next((o for o in ancestors(call) if o.type in ("call", "call_expression")), call)
        return bool(_PRINTS.fullmatch(field(outer, "function"))) and not re.search(r"file=", text(outer))
    for helper in (each for each in script.nodes(*_FUNCTIONS) if field(each, "name") == function):
        if first := re.match(r"\(\s*(\w+)", field(helper, "parameters")):
            return _is_only_printed(script, first[1], helper, depth)
    return False


def _is_only_printed(script: Script, name: str, scope: Node, depth: int) -> bool:
    mentions = [node for node in walk(scope) if node.type == "identifier" and text(node) == name]
    return len(mentions) == 2 and _is_printed(script, mentions[1], depth - 1)


def _in_shell(script: Script, command: SimpleCommand) -> Any:
    if command.name not in ("echo", "printf", "cat", "jq") or not _goes_to_stdout(script, command.node):
        return None
    words = [word.text for word in command.words[1:]]
    if command.name == "jq":  # its way to build an object is also JavaScript's
        built = Script("", "javascript", f"({words[-1]})" if words and words[-1].lstrip()[:1] == "{" else "")
        return None if built.root.has_error else _value(next(iter(built.nodes("object")), None))
    if command.name == "cat":
        bodies = (node for node in walk(command.node.parent or command.node) if node.type == "heredoc_body")
        words = [flatten(body) for body in bodies]
    for word in (word for word in words if word.lstrip().startswith("{")):
        # A string with an expansion in it is unknown as a whole, as is an expansion outside any string.
        known = re.sub(rf'"(?:\\.|[^"\\])*"|{_EXPANSION}', _unless_expanded, word.strip().removesuffix("\\n"))
        with suppress(ValueError, RecursionError):
            return json.loads(known)
    return None


def _unless_expanded(found: re.Match[str]) -> str:
    return f'"{UNKNOWN}"' if re.search(r"[$%`]", found[0]) else found[0]


def _goes_to_stdout(script: Script, node: Node) -> bool:
    for outer in ancestors(node):
        redirects = (r for r in walk(outer) if r.type == "file_redirect" and r.start_byte >= node.end_byte)
        if outer.type in ("command_substitution", "process_substitution") or (
            outer.type == "redirected_statement" and any(re.match(r"1?>|&>", text(r)) for r in redirects)
        ):
            return False
        if outer.type == "pipeline" or (outer.type == "redirected_statement" and _has_a_pipe(outer)):
            return False
        if outer.type == "function_definition":
            name = re.escape(field(outer, "name"))
            return not re.search(rf"[(`]\s*{name}\b|\b{name}\b.*(\|[^|]|[^2]>)", script.code)
    return True


def _has_a_pipe(statement: Node) -> bool:
    """The grammar puts what follows `<<EOF` inside the here-document's node."""
    return any(child.type == "pipeline" for part in statement.children for child in part.children)
