"""What a hook takes from its environment and its arguments."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hookproof.source.shell import commands
from hookproof.source.syntax import Script, ancestors, field, text

_NAME = r"([A-Za-z_]\w*)"
_LOOKUPS = {
    "python": rf"""(?:environ\.get\(|environ\[|getenv\()\s*["']{_NAME}["'](?!\]\s*=[^=])""",
    "javascript": rf"""\benv(?:\??\.|\[["'`]){_NAME}\b(?!["'`]?\]?\s*=[^=])""",
    "bash": r"""(?:\$ENV\.|(?<![\w.$/-])env\.|\bprintenv\s+)([A-Z_][A-Z_\d]*)""",
    "other": rf"""\bENV(?:\.|[\[{{]["']?){_NAME}""",
}
_FIRST_ARGUMENT = {"python": r"\bsys\.argv\[1\]", "javascript": r"\bprocess\.argv(\[2\]|\.slice\(2\))"}


@dataclass(frozen=True)
class VariableRead:
    name: str
    script: Script
    line: int


def environment_reads(scripts: Sequence[Script]) -> list[VariableRead]:
    """Reads of variables that none of `scripts` sets."""
    assigned = {name for script in scripts for name in _assigned(script)}
    return [read for script in scripts for read in _reads(script) if read.name not in assigned]


def _reads(script: Script) -> Iterator[VariableRead]:
    for match in re.finditer(_LOOKUPS[script.language], script.code):
        yield VariableRead(match[1], script, script.line_of_offset(match.start()))
    for node in script.nodes("variable_name"):
        if node.parent and node.parent.type in ("simple_expansion", "expansion"):
            yield VariableRead(text(node), script, script.line(node))
    for node in script.nodes("variable_declarator"):
        if field(node, "value") == "process.env":
            for name in re.findall(r"[{,]\s*(\w+)", field(node, "name")):
                yield VariableRead(name, script, script.line(node))


def _assigned(script: Script) -> Iterator[str]:
    if script.language != "bash":
        yield from re.findall(r"""\benv(?:iron)?(?:\.|\[["'])(\w+)(?:["']\])?\s*=[^=]""", script.code)
        # The keys of an environment that is built for a child
        for node in script.nodes("pair", "keyword_argument"):
            yield (field(node, "key") or field(node, "name")).strip("\"'")
        return
    for node in script.nodes("variable_assignment"):
        # NAME=${NAME:-} still takes its value from the environment.
        if not re.search(rf"\$\{{?{re.escape(name := field(node, 'name'))}\b", field(node, "value")):
            yield name
    yield from (field(node, "variable") for node in script.nodes("for_statement"))
    for command in commands(script):
        if command.name in ("read", "mapfile", "readarray", "getopts", "printf"):
            yield from (word.text for word in command.words[1:])
        if command.name not in ("echo", "printf") or any(
            field(a, "name") == "eval" for a in ancestors(command.node)
        ):
            yield from (name for word in command.words for name in re.findall(r"\b(\w+)=", word.text))


def first_argument_read(script: Script) -> int | None:
    """The line where a script takes its first command-line argument."""
    for node in script.nodes("variable_name"):
        is_first = text(node) == "1" and node.parent and node.parent.type.endswith("expansion")
        if is_first and all(outer.type != "function_definition" for outer in ancestors(node)):
            return None if re.search(r"\bset\s+--", script.code) else script.line(node)
    match = re.search(_FIRST_ARGUMENT.get(script.language, r"(?!)"), script.code)
    return script.line_of_offset(match.start()) if match else None
