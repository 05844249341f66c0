"""The host finds the module, imports it, and starts the plugin."""

import re
from collections.abc import Iterable, Iterator

from hookproof import Finding, NotExercised
from hookproof.hosts.opencode.discover import unreadable_configs
from hookproof.hosts.opencode.locations import place_of_pattern
from hookproof.hosts.opencode.needs import errors, need_behind
from hookproof.hosts.opencode.plugin import is_test
from hookproof_contracts.opencode.causes import Throw, cause, prepare_causes, throws
from hookproof_contracts.opencode.evidence import OpenCodeEvidence, gravest_at_each_line, subject
from hookproof_contracts.opencode.exports import is_meant_as_a_plugin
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
_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9]*(_[A-Z0-9]+)+\b")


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
    found = (throw for throw in throws(evidence) if isinstance(throw, Throw) and throw.hook == hook)
    return [throw for throw in found if not throw.is_stray and not throw.involves_service]


def _variable_wanted(throw: Throw) -> str | None:
    found = _VARIABLE.search(throw.error.message)
    return found[0] if found and throw.is_deliberate else None


def _prepare_imports(evidence: OpenCodeEvidence) -> None:
    thrown = _thrown_by(evidence, "import")
    prepare_causes(evidence, (t for t in thrown if t.error.specifier or not _variable_wanted(t)))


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
            findings.append(evidence.finding(throw.trace, throw.call, message, fix, [place]))
        else:
            findings.append(_refusal_to_start(evidence, throw))
    return gravest_at_each_line(findings)


def _refusal_to_start(evidence: OpenCodeEvidence, throw: Throw) -> Finding:
    if variable := _variable_wanted(throw):
        message = f"{throw.sentence} No hook was tested, and a user without {variable} is told nothing."
        fix = "return no hooks, and say why with `client.app.log`"
        return evidence.finding(throw.trace, throw.call, message, fix, throw.frames, "warn")
    return evidence.finding(
        throw.trace,
        throw.call,
        throw.sentence + cause(evidence, throw),
        "correct that line, or catch the error",
        throw.frames,
    )


def _thrown_by_plugins(evidence: OpenCodeEvidence) -> list[Throw]:
    if not any(call.hook == "factory" for call in evidence.everyday.calls):
        raise NotExercised("No export was called.")
    return [t for t in _thrown_by(evidence, "factory") if t.call and is_meant_as_a_plugin(evidence, t.call)]


def _prepare_factories(evidence: OpenCodeEvidence) -> None:
    prepare_causes(evidence, (t for t in _thrown_by_plugins(evidence) if not _variable_wanted(t)))


@contract(
    "opencode.load.factory",
    "The plugin's function returns without throwing, inside and outside a git repository.",
    source=recorded("The context object, and the skipping of a plugin that throws", "ordinary-input"),
    prepare=_prepare_factories,
)
def factory(evidence: OpenCodeEvidence) -> Iterable[Finding]:
    findings = [_refusal_to_start(evidence, throw) for throw in _thrown_by_plugins(evidence)]
    if (
        not findings
        and not evidence.is_isolated
        and any(note["port"] for note in evidence.everyday.noted("listen"))
    ):
        raise NotExercised("It listens on a fixed port, which `portable` isolation cannot take from it.")
    return gravest_at_each_line(findings)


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
