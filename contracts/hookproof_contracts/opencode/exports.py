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
    "server-and-tui": ("The default export has both `server` and `tui`", "put `tui` in a module of its own"),
}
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
    if not modules:
        raise CouldNotTest("No module could be imported.")
    if all(module["refused"][:1] == ["other-api"] for module in modules):
        raise CouldNotTest("It uses the v2 or terminal-interface plugin API, which is not simulated.")
    for module in modules:
        if not evidence.plugin.is_helper(module["file"]):
            yield from _of_module(evidence, module)
        names = [name for name, kind in module["exports"].items() if kind == "function"]
        for call in (call for call in trace.calls if call.hook == "factory" and call.file == module["file"]):
            yield from _of_export(
                evidence, trace, call, names[names.index(call.name) + 1 :] if call.name in names else []
            )


def _of_module(evidence: OpenCodeEvidence, module: Note) -> Iterator[Finding]:
    file, (rule, name) = module["file"], module["refused"] or ("", "")
    is_commonjs = not re.search(r"(?m)^\s*export\b", evidence.plugin.scripts[file].code)
    if rule == "other-api":
        return
    if not module["exports"]:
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
