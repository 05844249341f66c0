"""The plugin does not assume its author's machine, and this machine has what the plugin needs."""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace

from hookproof import Finding, NotExercised
from hookproof.common.words import excerpt
from hookproof.diagnosis.needs import UNPREPARED
from hookproof.hosts.command_hooks.locations import place_of_error
from hookproof.hosts.command_hooks.needs import near_checkout
from hookproof.model.errors import CouldNotTest
from hookproof.sandbox.layouts import Quirk
from hookproof.source import programs
from hookproof.source.platforms.old_python import picks_its_python
from hookproof.source.reach import interpreter_of
from hookproof.source.syntax import Script, ancestors, field
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place, occasion
from hookproof_contracts.command_hooks.gathering.causes import Cause
from hookproof_contracts.command_hooks.gathering.edits import own_package_file
from hookproof_contracts.command_hooks.gathering.obstacles import Barrier
from hookproof_contracts.command_hooks.gathering.symptoms import error_text
from hookproof_contracts.command_hooks.gathering.windows import windows_uses
from hookproof_contracts.command_hooks.shared import contract, reported
from hookproof_contracts.static.platforms import needs_newer_python

_SOURCE = reported("environment")
_PERSONAL_LITERAL = re.compile(
    r"""["'=](/(?:Users|home)/(?!linuxbrew|Shared)[a-z][\w.-]*/[\w./ -]+)""", re.IGNORECASE
)


@contract(
    "env.missing-tool",
    "This machine has every program, package and variable that the hooks need.",
    source=_SOURCE,
    level="blocked",
    prepare=HookEvidence.play,
)
def missing_tool(evidence: HookEvidence) -> Iterator[Finding]:
    needed: dict[str, Finding] = {}
    for_windows = {run for run, _ in windows_uses(evidence.host, evidence.needs)}
    for run, needs in evidence.needs.items():
        for need in (need for need in needs if need.name not in needed and run not in for_windows):
            hidden = " The hook hides that and exits 0." if run.completed.exit == 0 else ""
            message = f"{need.lack}, so the hook was not tested.{hidden}"
            finding = evidence.finding(
                run, message, need.place or (run.handler.file, run.handler.line), need.hint
            )
            needed[need.name] = replace(finding, group=UNPREPARED if need.kind == UNPREPARED else None)
    yield from needed.values()
    evidence.runs()
    called = {command.program for _, command in programs.calls(evidence.host.all_scripts)}
    if not needed and (absent := sorted(name for name in called if not evidence.host.toolchain.which(name))):
        raise CouldNotTest(
            f"No run needed {', '.join(absent)}, but the code that calls it could not be tested here."
        )


@contract("env.author-path", "No path is one that only the author's machine has.", source=_SOURCE)
def author_path(evidence: HookEvidence) -> Iterator[Finding]:
    findings = [found.finding for found in evidence.obstacles if found.barrier == Barrier.AUTHOR_PATH]
    for script in evidence.host.all_scripts if evidence.plugin.scope != "user" else ():
        for found in _PERSONAL_LITERAL.finditer(script.code):
            line = script.line_of_offset(found.start())
            if not any((finding.file, finding.line) == (script.file, line) for finding in findings):
                message = f"`{found[1]}` looks like a path on one machine."
                findings.append(
                    Finding(
                        message,
                        script.file,
                        line,
                        "build it from the environment",
                        status="warn",
                        group="/".join(found[1].split("/")[:3]),
                    )
                )
    return first_at_each_place(findings)


@contract(
    "env.interpreter",
    "Python hooks need no more than `python3` as macOS and Debian supply it.",
    source=_SOURCE,
    level="warn",
)
def interpreter(evidence: HookEvidence) -> Iterator[Finding]:
    evidence.handlers("command")
    scripts = evidence.host.all_scripts
    if not any(script.language == "python" for script in scripts):
        raise NotExercised("No hook is written in Python.")
    findings = []
    names = {command.name for _, command in programs.calls(scripts)}
    bare = [(s.file, s.line(c.node)) for s, c in programs.calls(scripts) if c.name == "python"]
    bare += [(s.file, 1) for s in scripts if interpreter_of(s.text) == "python" and "python3" not in names]
    for file, line in bare if "python" not in programs.probed(scripts) and "python3" not in names else ():
        findings.append(
            Finding("macOS and Debian have no program named `python`.", file, line, "use `python3`")
        )
    # A plugin that picks or builds its own interpreter has taken care of the rest.
    if not picks_its_python(scripts):
        for script in scripts:
            findings += _needs_more(evidence, script) if script.language == "python" else ()
    return first_at_each_place(findings)


def _needs_more(evidence: HookEvidence, script: Script) -> Iterator[Finding]:
    yield from needs_newer_python(script, script.file)
    for node in script.nodes("import_statement", "import_from_statement"):
        name = (field(node, "module_name") or field(node, "name")).split(" ")[0].partition(".")[0]
        is_guarded = any(outer.type in ("try_statement", "if_statement") for outer in ancestors(node))
        if (
            name
            and name not in sys.stdlib_module_names
            and not is_guarded
            and not near_checkout(evidence.host, name)
        ):
            message = f"`{name}` is not in the standard library, and nothing installs it for users."
            yield Finding(
                message,
                script.file,
                script.line(node),
                f"do without it, or ship it in the {evidence.plugin.noun}",
            )


def _on_another_machine(evidence: HookEvidence, quirk: Quirk, otherwise: str, fix: str) -> Iterator[Finding]:
    evidence.runs(lambda run: quirk in run.scenario.world.quirks, otherwise)
    for trouble in evidence.troubled([Cause.MACHINE]):
        if quirk in (run := trouble.run).scenario.world.quirks:
            message = f"The hook fails on {occasion(run)}: {excerpt(error_text(run))}"
            yield evidence.finding(run, message, place_of_error(evidence.host, run), fix)
            return


@contract(
    "env.encoding",
    "Python hooks work where the default text encoding is not UTF-8, as on Windows.",
    source=_SOURCE,
    level="warn",
    prepare=HookEvidence.play,
)
def encoding(evidence: HookEvidence) -> Iterator[Finding]:
    fix = 'read `sys.stdin.buffer`, print ASCII-escaped JSON, and open files with encoding="utf-8"'
    return _on_another_machine(evidence, Quirk.LEGACY_ENCODING, "No Python hook ran.", fix)


@contract(
    "env.module-type",
    'CommonJS hooks work below a package.json that says "type": "module".',
    source=_SOURCE,
    level="warn",
    prepare=HookEvidence.play,
)
def module_type(evidence: HookEvidence) -> Iterator[Finding]:
    fix = f"name the file .cjs, or add a package.json to the {evidence.plugin.noun}"
    runs = evidence.runs()
    is_tried = any(Quirk.MODULE_PARENT in run.scenario.world.quirks for run in evidence.record.runs)
    if not is_tried and any(
        s.file.endswith(".cjs") for run in runs for s in evidence.host.scripts[run.handler]
    ):
        return  # that ending outranks any package.json
    for finding in _on_another_machine(evidence, Quirk.MODULE_PARENT, "No CommonJS hook ran.", fix):
        yield replace(finding, edits=own_package_file(evidence.plugin))
