"""A hook does not depend on a folder's variable that only another host sets."""

import re
from collections.abc import Iterator
from contextlib import suppress

from hookproof import Finding, NotExercised
from hookproof.hosts.command_hooks.launch import folders_of
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.source.alternatives import fallback_for
from hookproof.source.variables import VariableRead, environment_reads
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place
from hookproof_contracts.command_hooks.gathering.dependence import Effect, with_outcome
from hookproof_contracts.command_hooks.gathering.obstacles import Barrier
from hookproof_contracts.command_hooks.gathering.trials import Question
from hookproof_contracts.command_hooks.shared import contract, recorded

_FOLDERS = {"PLUGIN_ROOT": "<plugin>", "PLUGIN_DATA": "<scratch>/tmp", "PROJECT_DIR": "<project>"}


def _suspects(evidence: HookEvidence) -> Iterator[tuple[VariableRead, Question]]:
    """Not those that the hook reads beside a variable for the same folder that it does get."""
    sounds_set = re.compile(rf"(?:CLAUDE_|{evidence.facts.variables.prefix})({'|'.join(_FOLDERS)})")
    misnamed = {found.handler for found in evidence.obstacles if found.barrier == Barrier.PLACEHOLDER}
    for handler in (handler for handler in evidence.handlers("command") if handler not in misnamed):
        if not (runs := [run for run in evidence.record.runs if run.handler is handler]):
            continue
        given = {
            *folders_of(handler, runs[0].places),
            *handler.spec.get("env", ()),
            *evidence.plugin.config.env,
        }
        reads = environment_reads(evidence.host.scripts[handler])
        for read in reads:
            if read.name in given or not (folder := sounds_set.fullmatch(read.name)):
                continue
            has_its_own = any(other.name in given and other.name.endswith(folder[1]) for other in reads)
            unset = {other.name for other in reads} - given
            if not has_its_own and not fallback_for(read.script, read.line, read.name, unset).computed:
                yield read, Question(runs, [_FOLDERS[folder[1]]], variable=read.name)


def _try_variables(evidence: HookEvidence) -> None:
    evidence.play()
    with suppress(NotExercised):
        evidence.trials.ask(question for _, question in _suspects(evidence))


@contract(
    "input.unknown-variable",
    "A hook does not depend on a variable that only another host sets. A fallback beside it is fine.",
    source=recorded("The environment of a hook", "wrong-input"),
    prepare=_try_variables,
)
def unknown_variable(evidence: HookEvidence) -> Iterator[Finding]:
    findings = []
    for read, question in _suspects(evidence):
        # A hook that merely does nothing without it may be meant to, and be telling hosts apart.
        if (effect := evidence.trials.effect(question)) >= Effect.ACTS:
            run = question.runs[0]
            message = (
                f"Reads the variable `{read.name}`, which {evidence.facts.title} does not set for this hook."
            )
            fix, place = with_outcome(_fix(run, read.name), effect), (read.script.file, read.line)
            findings.append(
                evidence.finding(run, message, place, fix, None if effect == Effect.CURES else "warn")
            )
    return first_at_each_place(findings)


def _fix(run: HookRun, name: str) -> str:
    if name.endswith("PROJECT_DIR"):
        return "fall back on the event's `cwd`"
    if name.endswith("PLUGIN_ROOT"):
        return "find the plugin's files from the script's own path"
    data = run.handler.host_facts.variables.data
    return (
        f"read `{data}`"
        if data and run.handler.origin == "plugin"
        else "fall back on a folder in ~/.local/state"
    )
