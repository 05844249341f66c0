"""The edits to a hook's code for the faults that have one right answer."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.plugin import Hook, LoadedPlugin
from hookproof.model.edit import Edits
from hookproof.source.editor import Editor, new_file
from hookproof.source.scalars import Splice
from hookproof.source.syntax import Script, ancestors, text
from hookproof_contracts.command_hooks.gathering.references import INSTALL, Reference, paths_in

_PLAIN_PATH = re.compile(r"[\w./@+-]*")
_SPECIFIC_OUTPUT = re.compile(r"""hookSpecificOutput(\\?["']|)\]?\s*[:=]( ?)\s*\{+(\s*)(?=[\w"'\\])""")
_ES_MODULE = re.compile(r"(?m)^(import\s*[\w{*\"']|export\s)")


def quoted_paths(host: HookHost, handler: Hook, script: Script, line: int) -> Edits:
    """For each path on the line, since they make one finding."""
    paths, splices = paths_in(host, handler, script), list[Splice]()
    for node in (node for node in paths.unquoted(INSTALL) if script.line(node) == line):
        in_backticks = any(text(outer).startswith('"`') for outer in ancestors(node))
        # A variable that holds arguments or a pattern is meant to be split.
        if in_backticks or re.search(r"[\s*?\[]", paths.resolve(node).strip()):
            return ()
        start, end = _span(script, node)
        if node.parent and node.parent.type == "concatenation":
            rest = script.text[end : _span(script, node.parent)[1]]
            end += len(rest) if _PLAIN_PATH.fullmatch(rest) else 0
        splices += [(start, start, '"'), (end, end, '"')]
    return _in_script(host.plugin, handler, script, splices)


def anchored_path(plugin: LoadedPlugin, reference: Reference, path: str) -> Edits:
    """Only for a script: a file that is read may be meant to be the project's."""
    handler, script = reference.handler, reference.script
    if reference.role == "read" or not _PLAIN_PATH.fullmatch(path.partition("/")[2]):
        return ()
    if handler.exec_form and script is handler.script:
        braced = re.sub(r"^\$(\w+)", r"${\1}", path)
        return _in_declaration(plugin, handler, reference.written, [(0, len(reference.written), braced)])
    return _in_script(plugin, handler, script, [(*_span(script, reference.node), f'"{path}"')])


def named_event(host: HookHost, handler: Hook, file: str) -> Edits:
    """Adds `hookEventName` to each answer in the file that lacks it, unless other events share that code."""
    edits: Edits = ()
    for script in (script for script in host.scripts[handler] if script.file == file):
        events = {other.event for other, scripts in host.scripts.items() if script in scripts}
        if events == {handler.event} and (script is handler.script or not script.inline):
            edits += _in_script(host.plugin, handler, script, list(_event_names(script, handler.event)))
    return edits


def _event_names(script: Script, event: str) -> Iterator[Splice]:
    for found in _SPECIFIC_OUTPUT.finditer(script.text):
        quote, space, gap = found.groups()
        if "hookEventName" not in _rest_of_object(script.text[found.end() :]):
            mark = quote or '"'
            entry = f"{quote}hookEventName{quote}:{space}{mark}{event}{mark},{gap or space}"
            yield found.end(), found.end(), entry


def _rest_of_object(code: str) -> str:
    depth = 1
    for brace in re.finditer(r"[{}]", code):
        if not (depth := depth + (1 if brace[0] == "{" else -1)):
            return code[: brace.start()]
    return code


def own_package_file(plugin: LoadedPlugin) -> Edits:
    """Any package.json hides those above it. One with a `type` would break the plugin's ES modules."""
    if plugin.scope != "plugin":
        return ()
    root = plugin.target.root
    has_modules = any(_ES_MODULE.search(Editor(root, f).text) for f in plugin.files if f.endswith(".js"))
    return new_file(root, "package.json", "{}\n" if has_modules else '{"type": "commonjs"}\n')


def _span(script: Script, node: Node) -> tuple[int, int]:
    """In characters. A node may start with the blank before it."""
    end = len(script.text.encode(errors="replace")[: node.end_byte].decode(errors="replace"))
    return end - len(text(node).lstrip()), end


def _in_script(plugin: LoadedPlugin, handler: Hook, script: Script, splices: Sequence[Splice]) -> Edits:
    editor = Editor(plugin.target.root, script.file)
    holders = _words(handler) if script.one_line else [editor.text.encode(errors="replace").decode()]
    for holder in holders:
        if not script.inline or holder == script.text:
            offset = 0 if _are_alike(holder, script.text) else -1
        else:  # in single quotes, code is spelled as it runs
            offset = holder.find(f"'{script.text}'") + 1 or -1
        if offset >= 0:
            moved = [(start + offset, end + offset, new) for start, end, new in splices]
            return (
                _in_declaration(plugin, handler, holder, moved) if script.one_line else editor.splice(moved)
            )
    return ()


def _are_alike(read_now: str, read_before: str) -> bool:
    return read_now.replace("?", "\ufffd") == read_before.replace("?", "\ufffd")  # bytes that are not UTF-8


def _words(handler: Hook) -> list[str]:
    return [handler.spec["command"], *handler.spec.get("args", ())]


def _in_declaration(plugin: LoadedPlugin, handler: Hook, word: str, splices: Sequence[Splice]) -> Edits:
    editor = Editor(plugin.target.root, handler.file)
    if word == handler.spec["command"]:
        return editor.splice_value(handler.line, "command", word, splices)
    return editor.splice_value(handler.line_of("args"), None, word, splices)
