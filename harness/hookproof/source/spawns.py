"""The commands that Python or JavaScript starts, where its literals spell them out."""

import re
from collections.abc import Iterator
from functools import lru_cache
from shlex import join

from tree_sitter import Node

from hookproof.source.syntax import Script, field, string_value, text

_STARTS = re.compile(
    r"(subprocess|sp)\.(run|call|Popen|get\w*output)|(\w+\.)?check_(call|output)|Popen|os\.(system|popen)"
    r"|asyncio\.create_subprocess_shell|((cp|child_?[pP]rocess|require\(.*\))\.)?exec(Async|a)?"
    r"|(\S+\.)?(exec(File)?Sync|execFile(Async)?|spawn(Sync)?|\$)"
)
_STRINGS = ("string", "template_string")
_LISTS = ("list", "tuple", "array")
UNKNOWN = "${_}"


@lru_cache(maxsize=256)
def spawned(script: Script) -> tuple[tuple[Node, Script], ...]:
    """Each call, with its command as a shell script. A value that only a run would show reads `${_}`."""
    if script.language == "bash" or not re.search(r"subprocess|system|popen|exec|spawn|\$`", script.text):
        return ()
    return tuple(
        (
            call,
            Script(script.file, "bash", line, script.line(call), inline=True, one_line=True, under_sh=True),
        )
        for call in script.nodes("call", "call_expression")
        if _STARTS.fullmatch(field(call, "function"))
        for line in _command_line(script, call)
    )


def _command_line(script: Script, call: Node) -> Iterator[str]:
    given = call.child_by_field_name("arguments")
    arguments = [given] if given and given.type in _STRINGS else given.named_children if given else []
    match [_value_of(script, node) for node in arguments if node.type != "comment"]:
        case [first, *_] if first.type in _LISTS:
            yield join(map(_word, first.named_children))
        case [first, second, *_] if first.type in _STRINGS and second.type in _LISTS:
            yield join(map(_word, [first, *second.named_children]))
        case [first, *_] if first.type in _STRINGS:
            yield _word(first)


def _value_of(script: Script, node: Node) -> Node:
    """What a variable holds, if it is assigned only once."""
    values = [
        assignment.child_by_field_name("right") or assignment.child_by_field_name("value")
        for assignment in (
            script.nodes("assignment", "variable_declarator") if node.type == "identifier" else ()
        )
        if text(node) in (field(assignment, "left"), field(assignment, "name"))
    ]
    return values[0] if len(values) == 1 and values[0] else node


def _word(node: Node) -> str:
    if node.type not in _STRINGS:
        return UNKNOWN
    value = string_value(node)
    for part in node.named_children:
        if part.type in ("interpolation", "template_substitution"):
            value = value.replace(text(part), UNKNOWN)
    return value
