"""The host finds the module, imports it, and gets hooks from its exports."""

import re
from collections.abc import Iterable, Iterator

from hookproof import Finding, NotExercised
from hookproof.core.words import excerpt
from hookproof.hosts.opencode.discover import unreadable_configs
from hookproof.hosts.opencode.needs import errors, need_behind
from hookproof.hosts.opencode.places import place_of_export, place_of_pattern
from hookproof.hosts.opencode.plugin import is_test, looks_like_a_plugin
from hookproof.hosts.opencode.trace import Call, Note
from hookproof.source.syntax import text
from hookproof_contracts.opencode.causes import Throw, cause, throws
from hookproof_contracts.opencode.study import Study, first_at_each_place, subject
from hookproof_contracts.opencode.suite import contract, recorded

_MISSED = {
    "suffix": (
        "The host loads only .ts and .js files from this folder, so {} never runs.",
        "rename it to .ts or .js",
    ),
    "subfolder": (
        "The host does not look in subfolders, so {} never runs.",
        "export it from a file in the folder itself",
    ),
    "no-entry": (
        'The host reads `main` and `exports["./server"]` alone, so it does not find {}.',
        "name it in `main` too",
    ),
    "absent": ("The `plugin` list names {}, which does not exist.", "correct the path"),
}
_REFUSED = {
    "no-id": ("The default export has `server` and no `id`", "give it an `id`"),
    "no-server": ("The default export is an object with no `server` function", "export `{ id, server }`"),
    "server-and-tui": ("The default export has both `server` and `tui`", "put `tui` in a module of its own"),
}
_UNEXPORT = "stop exporting it, or make the default export `{ id, server }`"
_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9]*(_[A-Z0-9]+)+\b")


@contract(
    "opencode.load.location",
    "Each plugin lies where the host looks for one.",
    source=recorded("The folders and suffixes that are scanned", "never-fires"),
)
def location(study: Study) -> Iterator[Finding]:
    for file, error in unreadable_configs(study.plugin.target.root):
        yield Finding(
            f"The host cannot read its configuration: {error}.", file, error.line, "correct that line"
        )
    for missed in study.plugin.missed:
        message, fix = _MISSED[missed.why]
        lines = (
            missed.file.read_text(errors="replace").split("\n")
            if missed.why in ("absent", "no-entry")
            else []
        )
        line = next((number for number, text in enumerate(lines, 1) if missed.name in text), 1)
        yield Finding(
            message.format(missed.name), study.plugin.shown(study.plugin.name_of(missed.file)), line, fix
        )
    for file in (study.plugin.name_of(module.path) for module in study.plugin.modules):
        if study.plugin.is_helper(file) and is_test(file) and not file.endswith(".d.ts"):
            message = "The host imports this test at every start, as it does each file in the folder."
            yield Finding(message, study.plugin.shown(file), 1, "move it out of the folder", status="warn")


@contract(
    "opencode.load.import",
    "The module parses, its imports resolve, and its top level does not throw.",
    source=recorded("The silent skipping of a file", "install-layout"),
)
def importing(study: Study) -> Iterable[Finding]:
    findings = []
    for throw in throws(study):
        if (
            isinstance(throw, Throw)
            and throw.hook == "import"
            and not throw.is_stray
            and not throw.involves_service
        ):
            assert throw.call
            if name := throw.error.specifier:
                place = place_of_pattern(study.plugin, throw.call.file, f"[\"']{re.escape(name)}[\"']")
                fix = (
                    "correct the path"
                    if name[0] in "./"
                    else "list it under `dependencies` in a package.json"
                )
                findings.append(
                    study.finding(throw.trace, throw.call, throw.sentence + cause(study, throw), fix, [place])
                )
            else:
                findings.append(_refusal_to_start(study, throw))
    return first_at_each_place(findings)


def _refusal_to_start(study: Study, throw: Throw) -> Finding:
    if throw.is_deliberate and (variable := _VARIABLE.search(throw.error.message)):
        message = f"{throw.sentence} No hook was tested, and a user without {variable[0]} is told nothing."
        fix = "return no hooks, and say why with `client.app.log`"
        return study.finding(throw.trace, throw.call, message, fix, throw.frames, "warn")
    return study.finding(
        throw.trace,
        throw.call,
        throw.sentence + cause(study, throw),
        "correct that line, or catch the error",
        throw.frames,
    )


@contract(
    "opencode.load.export",
    "The module exports a plugin, and nothing that breaks when the host calls it as one.",
    source=recorded("The calling of every export as a plugin", "bad-export"),
)
def export(study: Study) -> Iterator[Finding]:
    trace = study.everyday
    modules = trace.noted("module")
    if not modules:
        raise NotExercised("No module could be imported.")
    for module in modules:
        if not study.plugin.is_helper(module["file"]):
            yield from _of_module(study, module)
        names = [name for name, kind in module["exports"].items() if kind == "function"]
        for call in (call for call in trace.calls if call.hook == "factory" and call.file == module["file"]):
            yield from _of_export(
                study, call, names[names.index(call.name) + 1 :] if call.name in names else []
            )


def _of_module(study: Study, module: Note) -> Iterator[Finding]:
    file, (rule, name) = module["file"], module["refused"] or ("", "")
    is_commonjs = not re.search(r"(?m)^\s*export\b", study.plugin.scripts[file].code)
    if rule == "other-api":
        message = "This module uses the v2 or terminal-interface plugin API, which is not simulated."
        yield Finding(message, study.plugin.shown(file), status="skip")
        return
    if not module["exports"]:
        # Files beside a plugin may be there for their side effects, or hold types alone.
        if len(study.plugin.modules) > 1 and not re.search(
            r"""["']\w+\.[a-z.]+["']\s*:""", study.plugin.scripts[file].code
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
    yield study.finding(
        study.everyday, study.everyday.calls[0], message, fix, [place_of_export(study.plugin, file, name)]
    )


def _of_export(study: Study, call: Call, later: list[str]) -> Iterator[Finding]:
    trace, place = study.everyday, [place_of_export(study.plugin, call.file, call.name)]
    returned = next(
        (n["returned"] for n in trace.noted("plugin") if (n["file"], n["name"]) == (call.file, call.name)),
        None,
    )
    is_plugin = is_meant_as_a_plugin(study, call)
    if returned in ("undefined", "null"):
        message = (
            f"{subject(call)} is called as a plugin and returns {returned}, "
            "so every prompt in the project fails."
        )
        yield study.finding(
            trace, call, message, "return hooks, or `{}` for none" if is_plugin else _UNEXPORT, place
        )
    elif returned == "function" and is_plugin:
        message = f"{subject(call)} returns a function, which the host never calls."
        yield study.finding(trace, call, message, "export the inner function itself", place)
    elif call.error and not is_plugin and not study.plugin.is_helper(call.file):
        message = f"{subject(call)} is called as a plugin and throws ({excerpt(call.error.message)})"
        lost = [name for name in later if _declares_a_plugin(study, call.file, name)]
        message += (
            f", so `{lost[0]}`, which sorts after it, never loads." if lost else ". The host logs an error."
        )
        yield study.finding(trace, call, message, _UNEXPORT, place, None if lost else "warn")


def _declares_a_plugin(study: Study, file: str, name: str) -> bool:
    named = re.compile(rf"(export\s+)?(const|let|var|(async\s+)?function)\s+{re.escape(name)}\b")
    statements = (
        node
        for s in study.plugin.scripts.values()
        for node in s.nodes("lexical_declaration", "function_declaration")
    )
    bodies = [text(node) for node in statements if named.match(text(node))]
    return name == "default" or any(
        looks_like_a_plugin(f"export {b}") or re.match(r"[^=(]*Plugin\b", b) for b in bodies
    )


def is_meant_as_a_plugin(study: Study, call: Call) -> bool:
    exports = next(note["exports"] for note in study.everyday.noted("module") if note["file"] == call.file)
    is_only_one = len(exports) == 1 and not study.plugin.is_helper(call.file)
    return is_only_one or _declares_a_plugin(study, call.file, call.name)


@contract(
    "opencode.load.factory",
    "The plugin's function returns without throwing, inside and outside a git repository.",
    source=recorded("The context object, and the skipping of a plugin that throws", "ordinary-input"),
)
def factory(study: Study) -> Iterable[Finding]:
    if not any(call.hook == "factory" for call in study.everyday.calls):
        raise NotExercised("No export was called.")
    found = (throw for throw in throws(study) if isinstance(throw, Throw) and throw.hook == "factory")
    own = (
        t
        for t in found
        if t.call and not t.is_stray and not t.involves_service and is_meant_as_a_plugin(study, t.call)
    )
    findings = [_refusal_to_start(study, throw) for throw in own]
    if (
        not findings
        and not study.is_isolated
        and any(note["port"] for note in study.everyday.noted("listen"))
    ):
        raise NotExercised("It listens on a fixed port, which is taken from it only under `namespace`.")
    return first_at_each_place(findings)


@contract(
    "opencode.env.missing-tool",
    "Bun, and each program and package that the plugin cannot do without, is on this machine.",
    source="Not tested is not passed.",
    level="blocked",
)
def missing_tool(study: Study) -> Iterable[Finding]:
    findings = {}
    for trace in reversed(study.traces):
        for call, error in errors(trace):
            if (need := need_behind(study.plugin, error)) and not (
                call and study.plugin.is_helper(call.file)
            ):
                file = call.file if call else ""
                named = place_of_pattern(study.plugin, file, re.escape(need.name))
                message = (
                    f"{subject(call)} needs the {need.kind} `{need.name}`, which is missing here, "
                    "so it was not tested."
                )
                findings[need] = study.finding(trace, call, message, need.hint, [named])
    return findings.values()
