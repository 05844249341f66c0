"""A hook keeps its state where the host provides for it."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from hookproof import Finding, NotExercised
from hookproof.hosts.command_hooks.locations import find_text, place_of_text
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.activity import Change
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.gathering.probes import CANARY
from hookproof_contracts.command_hooks.gathering.scenarios import Kind
from hookproof_contracts.command_hooks.shared import contract, reported

_SOURCE = reported("state-location")
_CUSTOMARY = (".cache", ".config", ".local", ".npm", "Library")


def _writes(
    evidence: HookEvidence, wanted: Callable[[HookRun, Change], bool]
) -> Iterator[tuple[HookRun, Change]]:
    """One change for each handler. Of handlers that ran together, the one that names the file."""
    evidence.runs()
    reported_for = set()
    for firing in (firing for trace in evidence.record.traces for firing in trace.firings if firing.runs):
        found = [c for c in firing.runs[0].changes if c.path.name != CANARY and wanted(firing.runs[0], c)]
        for change in sorted(found, key=lambda change: change.is_folder)[:1]:
            naming = [
                r for r in firing.runs if find_text(evidence.host, r.handler, re.escape(change.path.name))
            ]
            run = (naming or firing.runs)[0]
            if run.handler not in reported_for:
                reported_for.add(run.handler)
                yield run, change


def _finding(evidence: HookEvidence, run: HookRun, change: Change, base: Path, where: str) -> Finding:
    path = change.path.relative_to(base)
    place = place_of_text(evidence.host, run.handler, path.name, path.parts[0])
    fix = f"keep it under {evidence.facts.variables.data or '~/.local/state'}"
    return evidence.finding(run, f"The {run.handler.event} hook {change.kind} `{path}` {where}", place, fix)


@contract(
    "state.install-folder",
    "A hook writes nothing into the plugin's own folder.",
    source=_SOURCE,
    prepare=HookEvidence.play,
)
def install_folder(evidence: HookEvidence) -> Iterator[Finding]:
    return writes_in_the_plugin(evidence, "in the plugin's folder, which each update replaces.")


def writes_in_the_plugin(evidence: HookEvidence, where: str) -> Iterator[Finding]:
    if evidence.plugin.scope != "plugin":
        raise NotExercised("Hooks in a settings file have no install folder.")
    return (
        _finding(evidence, run, change, run.places.install, where)
        for run, change in _writes(evidence, lambda run, change: run.places.install in change.path.parents)
    )


@contract(
    "state.location",
    "A plugin leaves no files of its own in the user's project, or loose in the home folder.",
    source=_SOURCE,
    level="warn",
    prepare=HookEvidence.play,
    pedantic=True,
)
def location(evidence: HookEvidence) -> Iterator[Finding]:
    if evidence.plugin.scope != "plugin":
        raise NotExercised("Hooks in a settings file belong to the project or the user.")
    code = "".join(script.code for script in evidence.host.all_scripts) if evidence.plugin.handlers else ""
    for run, change in _writes(evidence, lambda run, change: _is_stray(run, change, code)):
        if change.path.is_relative_to(run.places.project):
            yield _finding(evidence, run, change, run.places.project, "in the user's project.")
        else:
            yield _finding(evidence, run, change, run.places.home, "in the user's home folder.")


def _is_stray(run: HookRun, change: Change, code: str) -> bool:
    base = run.places.project if change.path.is_relative_to(run.places.project) else run.places.home
    top = change.path.relative_to(base).parts[:1]
    # What the plugin's code never names is the doing of some tool that it ran.
    is_new = change.kind == "created" and run.scenario.name == Kind.SESSION
    customary = (run.handler.host_facts.folders.own, *_CUSTOMARY)
    return is_new and bool(top) and top[0] not in customary and top[0][:6] in code
