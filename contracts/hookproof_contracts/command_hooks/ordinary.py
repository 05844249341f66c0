"""Ordinary input breaks nothing, and no input is ever executed."""

from collections.abc import Iterator

from hookproof import Finding
from hookproof.common.words import excerpt
from hookproof.hosts.command_hooks.locations import find_text, place_of_error, place_of_pattern
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.sandbox.layouts import Quirk
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place, occasion
from hookproof_contracts.command_hooks.gathering.causes import Cause
from hookproof_contracts.command_hooks.gathering.obstacles import Barrier
from hookproof_contracts.command_hooks.gathering.probes import CANARY
from hookproof_contracts.command_hooks.gathering.references import quoted_twice, unquoted_paths
from hookproof_contracts.command_hooks.gathering.scenarios import Kind
from hookproof_contracts.command_hooks.gathering.starts import never_started
from hookproof_contracts.command_hooks.gathering.symptoms import EXECUTES_TEXT, Symptom, error_text
from hookproof_contracts.command_hooks.severity import status_of
from hookproof_contracts.command_hooks.shared import contract, reported

_SOURCE = reported("ordinary-input")


@contract(
    "input.ordinary",
    "Quotes, line breaks, non-ASCII, empty and 1 MB text do not break a hook or get past a guard.",
    source=_SOURCE,
    prepare=HookEvidence.play,
)
def ordinary_input(evidence: HookEvidence) -> Iterator[Finding]:
    evidence.runs(
        lambda run: run.scenario.name == Kind.ORDINARY and run.event.probe, "No hook gets text to read."
    )
    fix = "parse the event as JSON, quote every expansion, and pass long text on standard input"
    failures = _failures(evidence, (Kind.ORDINARY, Kind.INJECTION, Kind.SURROUNDED), fix)
    return first_at_each_place([*failures, *_bypasses(evidence)])


@contract(
    "input.project",
    "A hook works with no git repository or no first commit, in a subfolder, and in a spaced path.",
    source=_SOURCE,
    prepare=HookEvidence.play,
)
def ordinary_project(evidence: HookEvidence) -> Iterator[Finding]:
    evidence.runs(lambda run: run.scenario.name == Kind.PROJECT, "No hook depends on the project.")
    return first_at_each_place(
        _failures(evidence, (Kind.PROJECT,), "expect that, and exit 0 where there is no work")
    )


def _failures(evidence: HookEvidence, kinds: tuple[Kind, ...], fix: str) -> Iterator[Finding]:
    for trouble in evidence.troubled([Cause.INPUT]):
        if (run := trouble.run).scenario.name in kinds and not _is_a_fault_of_its_path(evidence, run):
            said = excerpt(error_text(run)) or f"exit {run.completed.exit}"
            message = {
                Symptom.HANG: f"The hook does not finish within {run.time_limit:g} s on {occasion(run)}.",
                Symptom.HIDDEN_ERROR: f"The hook breaks on {occasion(run)}, and hides it: {said}",
            }.get(trouble.symptom, f"The hook fails on {occasion(run)}: {said}")
            place = place_of_error(
                evidence.host, run, *([r"\bgit\b"] if run.scenario.name == Kind.PROJECT else [])
            )
            yield evidence.finding(run, message, place, fix, status_of(evidence, trouble))


def _is_a_fault_of_its_path(evidence: HookEvidence, run: HookRun) -> bool:
    """A launch contract reports that, with the right line and fix."""
    handler, quirks = run.handler, run.scenario.world.quirks
    if not never_started(run):
        return False
    if Quirk.SUBFOLDER in quirks:
        return any((o.handler, o.barrier) == (handler, Barrier.RELATIVE) for o in evidence.obstacles)
    unquoted = unquoted_paths(evidence.host, handler, handler.script)
    return Quirk.SPACED_PROJECT in quirks and bool([*unquoted, *quoted_twice(handler)])


def _bypasses(evidence: HookEvidence) -> Iterator[Finding]:
    troubled = {trouble.run for trouble in evidence.troubles}
    before: dict[object, HookRun] = {}
    for control in evidence.runs():
        if control.scenario.name != Kind.SURROUNDED or not control.event.probe:
            continue
        trigger = control.handler, control.event.tool, control.event.probe.partition(" amid ")[0]
        if (run := before.pop(trigger, None)) is None:
            before[trigger] = control
        elif control.answer.decision in ("block", "ask") and not run.answer.decision and run not in troubled:
            message = f"The guard lets {occasion(run)} through, though it stops the same without them."
            place = place_of_pattern(evidence.host, run.handler, r"\becho\b.*\|\s*jq", r"\b(grep|sed|read)\b")
            yield evidence.finding(
                run,
                message,
                place,
                "read the event with a JSON parser, and do not pass it through `echo` under /bin/sh",
            )


@contract(
    "input.executed",
    "Text from an event is never run as code.",
    source=_SOURCE,
    prepare=HookEvidence.play,
)
def executed(evidence: HookEvidence) -> Iterator[Finding]:
    evidence.runs(
        lambda run: run.scenario.name == Kind.INJECTION and run.event.probe, "No hook gets text to read."
    )
    return first_at_each_place(_executions(evidence))


def _executions(evidence: HookEvidence) -> Iterator[Finding]:
    for trace in evidence.record.traces:
        for firing in trace.firings:
            if firing.runs and any(change.path.name == CANARY for change in firing.runs[0].changes):
                # Handlers of one event run side by side, so the code has to tell which of them it was.
                suspects = [
                    run for run in firing.runs if find_text(evidence.host, run.handler, *EXECUTES_TEXT)
                ]
                run = (suspects or firing.runs)[0]
                message = f"On {occasion(run)}, the hook ran that text as a command."
                place = place_of_pattern(evidence.host, run.handler, *EXECUTES_TEXT)
                yield evidence.finding(
                    run, message, place, "pass it as an argument or on standard input, never in code"
                )
