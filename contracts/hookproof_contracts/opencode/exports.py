"""The host calls every export of a module as a plugin."""

import re
from collections.abc import Iterator

from hookproof import CouldNotTest, Finding
from hookproof.common.words import excerpt
from hookproof.hosts.opencode.locations import place_of_export
from hookproof.hosts.opencode.plugin import looks_like_a_plugin
from hookproof.hosts.opencode.trace import Call, Note, OpenCodeTrace
from hookproof.source.syntax import text
from hookproof_contracts.opencode.evidence import OpenCodeEvidence, subject
from hookproof_contracts.opencode.suite import contract, recorded

_REFUSED = {
    "no-id": ("The default export has `server` and no `id`", "give it an `id`"),
    "no-server": ("The default export is an object with no `server` function", "export `{ id, server }`"),
    "not-v2": ("The default export lacks an `id` text, or inherits its `setup`", "export `{ id, setup }`"),
    "server-and-tui": ("The default export has both `server` and `tui`", "put `tui` in a module of its own"),
}
_OF_A_TOOL = ("description", "args", "execute")
_UNEXPORT = "stop exporting it, or make the default export `{ id, server }`"


@contract(
    "opencode.load.export",
    "The module exports a plugin, and nothing that breaks when the host calls it as one.",
    source=recorded("The calling of every export as a plugin", "bad-export"),
    prepare=OpenCodeEvidence.start_everyday,
)
def export(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    trace = evidence.bare if evidence.lacked else evidence.everyday
    modules = evidence.everyday.noted("module")
    tool_files = evidence.everyday.noted("tool-file")
    if not modules and not tool_files:
        raise CouldNotTest("No module could be imported.")
    if not tool_files and all(
        _is_never_run(module) and not _lost_plugins(evidence, module) for module in modules
    ):
        raise CouldNotTest(
            "It uses v2's `effect` or the terminal interface's API, which hookproof does not run."
        )
    for tool_file in tool_files:
        yield from _of_tool_file(evidence, tool_file)
    for module in modules:
        if not evidence.plugin.is_helper(module["file"]):
            yield from _of_module(evidence, module)
        names = [name for name, kind in module["exports"].items() if kind == "function"]
        for call in (call for call in trace.calls if call.hook == "factory" and call.file == module["file"]):
            yield from _of_export(
                evidence, trace, call, names[names.index(call.name) + 1 :] if call.name in names else []
            )


def _is_never_run(module: Note) -> bool:
    return bool(module["refused"][:1] == ["other-api"] and module["v2"] != "setup")


def _lost_plugins(evidence: OpenCodeEvidence, module: Note) -> list[str]:
    """The plugins that it exports beside a default export for another API."""
    names = (name for name, kind in module["exports"].items() if kind == "function" and name != module["v2"])
    return [name for name in names if module["v2"] and _declares_a_plugin(evidence, module["file"], name)]


def _of_tool_file(evidence: OpenCodeEvidence, note: Note) -> Iterator[Finding]:
    """The host passes over an export that is no tool, so a file may hold helpers and constants."""
    plugin, file = evidence.plugin, note["file"]
    if plugin.base / file in plugin.imported:
        return
    has_tools = any(each["file"] == file for each in evidence.everyday.loaded)
    for name, shape in note["others"].items():
        lacked = [f"`{key}`" for key in _OF_A_TOOL if not isinstance(shape, dict) or key not in shape]
        is_nearly_one = isinstance(shape, dict) and (len(lacked) == 1 or shape.get("execute") == "function")
        if (is_nearly_one and not _is_used(evidence, file, name)) or (name == "default" and not has_tools):
            problem = f"has no {' or '.join(lacked)}" if isinstance(shape, dict) else "is not an object"
            message = (
                f"The export `{name}` {problem}, so the model gets no such tool, and the user is not told."
            )
            fix = "export `tool({ description, args, execute })`"
            yield evidence.finding(
                evidence.everyday, None, message, fix, [place_of_export(plugin, file, name)]
            )


def _is_used(evidence: OpenCodeEvidence, file: str, name: str) -> bool:
    """As a part of something else in its file."""
    mentions = re.findall(
        rf"(?:\.\.\.|\(){re.escape(name)}\b|\b{re.escape(name)}\.\w", evidence.plugin.scripts[file].code
    )
    return name != "default" and bool(mentions)


def _of_module(evidence: OpenCodeEvidence, module: Note) -> Iterator[Finding]:
    file, (rule, name) = module["file"], module["refused"] or ("", "")
    is_commonjs = not re.search(r"(?m)^\s*export\b", evidence.plugin.scripts[file].code)
    if rule == "other-api":
        for lost in _lost_plugins(evidence, module):
            message = f"Beside a default export with an `id`, the host never calls `{lost}`."
            place = [place_of_export(evidence.plugin, file, lost)]
            yield evidence.finding(
                evidence.everyday, None, message, f"add `server: {lost}` to that object", place
            )
        return
    if name == "default" and module["main"].get("setup") == "function" and "server" not in module["main"]:
        problem, fix = _REFUSED["not-v2"]
    elif not module["exports"]:
        # Files beside a plugin may be there for their side effects, or hold types alone.
        if len(evidence.plugin.modules) > 1 and not re.search(
            r"""["']\w+\.[a-z.]+["']\s*:""", evidence.plugin.scripts[file].code
        ):
            return
        problem, fix = "The module exports nothing", "export the plugin's function"
    elif rule == "not-a-function" and is_commonjs:
        problem, fix = (
            "The host cannot read CommonJS exports",
            "use `export const` in place of `module.exports`",
        )
    elif rule == "not-a-function":
        others = [other for other, kind in module["exports"].items() if kind != "function" and other != name]
        problem = f"The export `{name}` is not a function" + "".join(
            f", nor is `{other}`" for other in others[:5]
        )
        fix = "export a function that returns the hooks" if name == "default" else _UNEXPORT
    elif rule:
        problem, fix = _REFUSED[rule]
    else:
        return
    message = f"{problem}, so nothing in the file loads, and the user is not told."
    yield evidence.finding(
        evidence.everyday,
        evidence.everyday.calls[0],
        message,
        fix,
        [place_of_export(evidence.plugin, file, name)],
    )


def _of_export(
    evidence: OpenCodeEvidence, trace: OpenCodeTrace, call: Call, later: list[str]
) -> Iterator[Finding]:
    place = [place_of_export(evidence.plugin, call.file, call.name)]
    returned = next(
        (n["returned"] for n in trace.noted("plugin") if (n["file"], n["name"]) == (call.file, call.name)),
        None,
    )
    is_plugin = is_meant_as_a_plugin(evidence, call)
    if returned in ("undefined", "null"):
        message = (
            f"{subject(call)} is called as a plugin and returns {returned}, "
            "so every prompt in the project fails."
        )
        yield evidence.finding(
            trace, call, message, "return hooks, or `{}` for none" if is_plugin else _UNEXPORT, place
        )
    elif returned == "function" and is_plugin:
        message = f"{subject(call)} returns a function, which the host never calls."
        yield evidence.finding(trace, call, message, "export the inner function itself", place)
    elif call.error and not is_plugin and not evidence.plugin.is_helper(call.file):
        message = f"{subject(call)} is called as a plugin and throws ({excerpt(call.error.message)})"
        lost = [name for name in later if _declares_a_plugin(evidence, call.file, name)]
        message += (
            f", so `{lost[0]}`, which sorts after it, never loads." if lost else ". The host logs an error."
        )
        yield evidence.finding(trace, call, message, _UNEXPORT, place, None if lost else "warn")


def _declares_a_plugin(evidence: OpenCodeEvidence, file: str, name: str) -> bool:
    named = re.compile(rf"(export\s+)?(const|let|var|(async\s+)?function)\s+{re.escape(name)}\b")
    statements = (
        node
        for s in evidence.plugin.scripts.values()
        for node in s.nodes("lexical_declaration", "function_declaration")
    )
    bodies = [text(node) for node in statements if named.match(text(node))]
    return name == "default" or any(
        looks_like_a_plugin(f"export {b}") or re.match(r"[^=(]*Plugin\b", b) for b in bodies
    )


def is_meant_as_a_plugin(evidence: OpenCodeEvidence, call: Call) -> bool:
    exports = next(note["exports"] for note in evidence.everyday.noted("module") if note["file"] == call.file)
    is_only_one = len(exports) == 1 and not evidence.plugin.is_helper(call.file)
    return is_only_one or _declares_a_plugin(evidence, call.file, call.name)
