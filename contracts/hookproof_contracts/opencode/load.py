"""The host finds the module, imports it, and starts the plugin."""

import re
from collections.abc import Iterable, Iterator

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.diagnosis.settings import looks_at_the_machine
from hookproof.hosts.opencode.discover import unreadable_configs
from hookproof.hosts.opencode.locations import place_of_pattern
from hookproof.hosts.opencode.needs import errors, need_behind
from hookproof.hosts.opencode.plugin import is_test
from hookproof_contracts.opencode.causes import Throw, cause, has_error, obstacle, prepare_causes, throws
from hookproof_contracts.opencode.evidence import OpenCodeEvidence, gravest_at_each_line, subject
from hookproof_contracts.opencode.exports import is_meant_as_a_plugin
from hookproof_contracts.opencode.suite import contract, recorded
from hookproof_contracts.opencode.variables import failed_loads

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
_COPY = "keep the file in the plugin's git repository, unignored, and name it in one piece"


@contract(
    "opencode.load.location",
    "Each plugin lies where the host looks for one.",
    source=recorded("The folders and suffixes that are scanned", "never-fires"),
)
def location(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    for file, error in unreadable_configs(evidence.plugin.target.root):
        yield Finding(
            f"The host cannot read its configuration: {error}.", file, error.line, "correct that line"
        )
    for missed in evidence.plugin.missed:
        message, fix = _MISSED[missed.why]
        lines = (
            missed.file.read_text(errors="replace").split("\n")
            if missed.why in ("absent", "no-entry")
            else []
        )
        line = next((number for number, text in enumerate(lines, 1) if missed.name in text), 1)
        yield Finding(
            message.format(missed.name),
            evidence.plugin.shown(evidence.plugin.name_of(missed.file)),
            line,
            fix,
        )
    for file in (evidence.plugin.name_of(module.path) for module in evidence.plugin.modules):
        if evidence.plugin.is_helper(file) and is_test(file) and not file.endswith(".d.ts"):
            message = "The host imports this test at every start, as it does each file in the folder."
            yield Finding(message, evidence.plugin.shown(file), 1, "move it out of the folder", status="warn")


def _thrown_by(evidence: OpenCodeEvidence, hook: str) -> list[Throw]:
    found = (throw for throw in throws(evidence) if throw.hook == hook)
    return [throw for throw in found if not throw.is_stray and not throw.involves_service]


def _prepare_imports(evidence: OpenCodeEvidence) -> None:
    prepare_causes(evidence, _thrown_by(evidence, "import"))


@contract(
    "opencode.load.import",
    "The module parses, its imports resolve, and its top level does not throw.",
    source=recorded("The silent skipping of a file", "install-layout"),
    prepare=_prepare_imports,
)
def importing(evidence: OpenCodeEvidence) -> Iterable[Finding]:
    findings = []
    for throw in _thrown_by(evidence, "import"):
        assert throw.call
        if name := throw.error.specifier:
            place = place_of_pattern(evidence.plugin, throw.call.file, f"[\"']{re.escape(name)}[\"']")
            fix = "correct the path" if name[0] in "./" else "list it under `dependencies` in a package.json"
            message = throw.sentence + cause(evidence, throw)
            findings.append(evidence.finding(throw.trace, throw.call, message, fix, [place], group=name))
        else:
            findings.append(refusal_to_start(evidence, throw))
    return with_other_failures(evidence, "import", findings)


def refusal_to_start(evidence: OpenCodeEvidence, throw: Throw) -> Finding:
    said, fix = throw.sentence + cause(evidence, throw), "correct that line, or catch the error"
    files = [file for file, _ in throw.frames] or [throw.call.file if throw.call else ""]
    code = [script.code for file in files if (script := evidence.plugin.scripts.get(file))]
    if throw.is_deliberate and has_error(evidence.everyday, throw.error) and looks_at_the_machine(code):
        said = f"{said} It looks at this machine and refuses on purpose, so no hook was tested."
        fix = "check it on a machine that it accepts; where it cannot work, return no hooks"
        return evidence.finding(throw.trace, throw.call, said, fix, throw.frames, "blocked")
    return evidence.finding(throw.trace, throw.call, said, fix, throw.frames)


def with_other_failures(evidence: OpenCodeEvidence, hook: str, findings: list[Finding]) -> Iterable[Finding]:
    """Adds the loads that the sandbox stopped, and those that only a made-up variable got through."""
    plugin, trace = evidence.plugin, evidence.everyday
    failed = [call for call in failed_loads(trace) if call.hook == hook and not plugin.is_helper(call.file)]
    for call in failed:
        assert call.error
        if not need_behind(plugin, call.error) and (why := obstacle(evidence, trace, call, call.error)):
            message = f"{subject(call)} {why}, so it does not load here and no hook was tested."
            fix = _COPY if call.error.code == "ENOENT" else "catch the error, or do that work in a hook"
            findings.append(evidence.finding(trace, call, message, fix, call.error.frames, "blocked"))
    still = {(call.file, call.name, call.hook) for call in failed_loads(trace)}
    for call in failed_loads(evidence.bare) if evidence.lacked else ():
        if call.error and call.hook == hook and (call.file, call.name, hook) not in still:
            names = ", ".join(f"`{name}`" for name in evidence.lacked)
            then, fix = (
                "the host does not tell the user",
                "return no hooks, and say why with `client.app.log`",
            )
            if call.file in plugin.tool_files:
                then, fix = "every prompt in the project then fails", "look for it in `execute`"
            elif hook == "setup":
                fix = "return without registering anything"
            message = f"{subject(call)} throws without {names}, and {then}."
            findings.append(evidence.finding(evidence.bare, call, message, fix, call.error.frames, "warn"))
    if not findings and any(call.error and need_behind(plugin, call.error) for call in failed):
        raise CouldNotTest("Something is missing here; see opencode.env.missing-tool.")
    return gravest_at_each_line(findings)


def _thrown_by_plugins(evidence: OpenCodeEvidence) -> list[Throw]:
    if not any(call.hook == "factory" for call in evidence.everyday.calls):
        modules = evidence.everyday.noted("module")
        if evidence.everyday.loaded and all(module["v2"] for module in modules):
            raise NotExercised("It has only files of tools, or v2 plugins.")
        raise CouldNotTest("No export was called.")
    return [t for t in _thrown_by(evidence, "factory") if t.call and is_meant_as_a_plugin(evidence, t.call)]


def _prepare_factories(evidence: OpenCodeEvidence) -> None:
    prepare_causes(evidence, _thrown_by_plugins(evidence))


@contract(
    "opencode.load.factory",
    "The plugin's function returns without throwing, inside and outside a git repository.",
    source=recorded("The context object, and the skipping of a plugin that throws", "ordinary-input"),
    prepare=_prepare_factories,
)
def factory(evidence: OpenCodeEvidence) -> Iterable[Finding]:
    findings = [refusal_to_start(evidence, throw) for throw in _thrown_by_plugins(evidence)]
    if (
        not findings
        and not evidence.is_isolated
        and any(note["port"] for note in evidence.everyday.noted("listen"))
    ):
        raise CouldNotTest("It listens on a fixed port, which `portable` isolation cannot take from it.")
    return with_other_failures(evidence, "factory", findings)


@contract(
    "opencode.env.missing-tool",
    "Bun, and each program and package that the plugin cannot do without, is on this machine.",
    source="Not tested is not passed.",
    level="blocked",
    prepare=OpenCodeEvidence.start_all,
)
def missing_tool(evidence: OpenCodeEvidence) -> Iterable[Finding]:
    findings = {}
    for trace in reversed(evidence.traces):
        for call, error in errors(trace):
            if (need := need_behind(evidence.plugin, error)) and not (
                call and evidence.plugin.is_helper(call.file)
            ):
                file = call.file if call else ""
                named = place_of_pattern(evidence.plugin, file, re.escape(need.name))
                message = (
                    f"{subject(call)} needs the {need.kind} `{need.name}`, which is missing here, "
                    "so it was not tested."
                )
                findings[need] = evidence.finding(trace, call, message, need.hint, [named])
    return findings.values()
