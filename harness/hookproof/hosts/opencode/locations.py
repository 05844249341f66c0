"""Where in the plugin's code something happened."""

import re

from tree_sitter import Node

from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.trace import Call
from hookproof.model.activity import Frame
from hookproof.source.comparisons import FUNCTIONS
from hookproof.source.syntax import Script, field


def place_of_pattern(plugin: LoadedPlugin, file: str, *patterns: str) -> Frame:
    """The first line that matches, in the first pattern that any line matches. `file` is searched first."""
    scripts = sorted(plugin.scripts.values(), key=lambda script: script.file != file)
    for pattern in patterns:
        for script in scripts:
            if found := re.search(pattern, script.code):
                return script.file, script.line_of_offset(found.start())
    return file, 1


def key_pattern(key: str) -> str:
    name = re.escape(key)
    quoted = rf"""["'`]{name}["'`]\]?\s*[:(=]"""
    return rf"""{quoted}|(?<![\w."']){name}\s*(:\s*(async\b|function\b|\(|\w+\s*[,(\n]|\{{)|\()"""


def place_of_export(plugin: LoadedPlugin, file: str, name: str) -> Frame:
    word = re.escape(name)
    declared = rf"\bexport\s+(\w+\s+)*?{word}\b"
    script = plugin.scripts.get(file)
    for pattern in (declared, rf"\bexport\s*\{{[^}}]*\b{word}\b", r"\bmodule\.exports\b|\bexports?\b"):
        if script and (found := re.search(pattern, script.code)):
            return file, script.line_of_offset(found.start())
    return file, 1


def place_of_call(plugin: LoadedPlugin, call: Call) -> Frame:
    if call.hook in ("import", "factory"):
        return place_of_export(plugin, call.file, call.name) if call.name else (call.file, 1)
    if call.hook == "execute" and call.file in plugin.tool_files:
        return place_of_export(plugin, call.file, call.name)
    if call.hook == "transform":
        return place_of_pattern(plugin, call.file, rf"\b{call.about}\s*\.transform\b", r"\btransform\b")
    key = call.about if call.hook == "execute" else call.hook
    if key.startswith(("auth.", "provider.")):
        key = key.partition(".")[2]
    return place_of_pattern(plugin, call.file, key_pattern(key), re.escape(key))


def line_at(plugin: LoadedPlugin, place: Frame) -> str:
    script = plugin.scripts.get(place[0])
    return "".join(script.lines[place[1] - 1 : place[1]]) if script and place[1] > 0 else ""


def handlers_of(script: Script, hook: str) -> list[Node]:
    """The functions written in place under a hook's key."""
    entries = script.nodes("pair", "method_definition")
    named = (node for node in entries if (field(node, "key") or field(node, "name")).strip("\"'") == hook)
    return [value for node in named if (value := node.child_by_field_name("value") or node).type in FUNCTIONS]
