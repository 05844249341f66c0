"""Names that Python or JavaScript looks up in a copy of an object, where no tracer can follow."""

import re
from collections.abc import Iterator

from hookproof.source.syntax import Script, ancestors, field

_COPY = re.compile(r"\{[^{}]*(\.\.\.|\*\*)\s*\w|Object\.assign\(|^dict\(\w|Namespace\(\*\*|object_hook\s*=")


def names_in_copies(script: Script, holds_event: re.Pattern[str]) -> Iterator[tuple[str, int, bool]]:
    """Each name, its line, and whether it surely is a key of the event and not just a field of a class."""
    assignments = [
        (field(node, "name") or field(node, "left"), field(node, "value") or field(node, "right"))
        for node in script.nodes("variable_declarator", "assignment")
    ]
    originals = [name for name, value in assignments if name.isidentifier() and holds_event.search(value)]
    spread = re.compile(rf"(\.\.\.|\*\*|\(|, )({'|'.join(originals) or '(?!)'})\s*[,)}}]")
    for name, value in assignments:
        if name.isidentifier() and _COPY.search(value) and (name in originals or spread.search(value)):
            access = rf"""\b{name}(?:\.get\(["']|\[["']|\??\.)|getattr\({name},\s*["']"""
            lookup = rf"(?:{access})(\w+)\b(?!\s*\()"
            for found in re.finditer(lookup, script.code):
                is_its_own = re.search(rf"\b{found[1]}\W?:", value) or re.search(
                    rf"{re.escape(found[0])}\W* = ", script.code
                )
                if not is_its_own:
                    yield found[1], script.line_of_offset(found.start()), True
    if script.language == "python" and re.search(r"\(\*\*(?!kw)", script.code):
        for node in script.nodes("assignment", "default_parameter", "typed_default_parameter"):
            scope = next((a for a in ancestors(node) if a.type.endswith("_definition")), None)
            is_field = scope and scope.type == "class_definition" and field(node, "type")
            if is_field or (scope and node.type != "assignment" and field(scope, "name") == "__init__"):
                yield field(node, "left") or field(node, "name"), script.line(node), False
