"""Copilot CLI starts hooks in the plugin's folder, fires them in subagents, and keeps one context of two."""

from collections.abc import Iterator
from dataclasses import replace

from hookproof import Finding, NotExercised
from hookproof.engine.follow_up import FollowUp
from hookproof.engine.lab import REAL
from hookproof.hosts.command_hooks.locations import find_text, place_of_pattern
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.hosts.copilot.session import REPLACED
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place, occasion
from hookproof_contracts.command_hooks.gathering.layouts import differences
from hookproof_contracts.command_hooks.shared import contract, recorded

_USES_ITS_FOLDER = (
    r"""\bgit\b|getcwd|\bcwd\(\)|\bpwd\b|\bPWD\b|-[defs] +["']?[\w.]|(?i:exists|isfile)\w*\(["']"""
)


@FollowUp
def _worse_in_the_plugin(evidence: HookEvidence) -> list[HookRun]:
    """The plain session again, with the hooks that may care started in the project."""
    evidence.play()
    host, runs = (
        evidence.host,
        evidence.runs(lambda run: run.handler.starts_in_plugin, "No plugin's hook ran."),
    )
    caring = {run.handler for run in runs if find_text(host, run.handler, _USES_ITS_FOLDER)}
    if not caring or host.lab.host == REAL:
        raise NotExercised(
            "No hook looks at the folder that it starts in." if not caring else "It is only simulated."
        )
    usual = evidence.record.traces[0]
    world = replace(usual.scenario.world, runner=lambda by, command: replace(command, cwd=by.places.project))
    moved = host.start(replace(usual.scenario, world=world)).result()
    sound = {run.handler for run in moved.runs} - {run.handler for run in moved.runs if run.went_wrong}
    return [run for handler, run in differences(host, usual, moved).items() if handler in caring & sound]


@contract(
    "launch.working-folder",
    "A plugin's hook does not take the folder that it starts in for the user's project.",
    source=recorded("How commands are started", "launch-path"),
    prepare=_worse_in_the_plugin.play,
)
def working_folder(evidence: HookEvidence) -> Iterator[Finding]:
    return first_at_each_place(
        evidence.finding(
            run,
            f"On {occasion(run)}, the hook starts in the plugin's folder, and does less than in the project.",
            place_of_pattern(evidence.host, run.handler, _USES_ITS_FOLDER),
            'change to "$CLAUDE_PROJECT_DIR" or to the event\'s `cwd` first',
        )
        for run in _worse_in_the_plugin.of(evidence)
    )


@contract(
    "wiring.in-subagent",
    "A Stop hook that writes or sends something tells a subagent's stop from the session's.",
    source=recorded("Events inside a subagent", "stop-loop"),
    level="warn",
    prepare=HookEvidence.play,
)
def in_subagent(evidence: HookEvidence) -> Iterator[Finding]:
    runs = evidence.runs(lambda run: run.handler.role == "Stop" and run.sent("agent_id"), "No Stop hook ran.")
    troubled = {trouble.run for trouble in evidence.troubles}
    return first_at_each_place(
        evidence.finding(
            run,
            f"{run.handler.event} also fires when a subagent ends, so the hook acts too early.",
            (run.handler.file, run.handler.line),
            f"exit 0 when the event has `{run.handler.facts.spelled('agent_id')}`",
        )
        for run in runs
        if (run.changes or run.connections) and run not in troubled
        if not find_text(evidence.host, run.handler, r"(?i)agent_?(id|type)")
    )


@contract(
    "output.replaced-context",
    "At most one hook adds context to a prompt, since only the last one's reaches the model.",
    source=recorded("Handling of hook output", "output-lost"),
    prepare=HookEvidence.play,
)
def replaced_context(evidence: HookEvidence) -> Iterator[Finding]:
    evidence.runs(lambda run: run.handler.role == "UserPromptSubmit", "No hook runs on a prompt.")
    return first_at_each_place(
        evidence.finding(
            run,
            f"On {occasion(run)}, this hook's context is lost: {REPLACED}.",
            (run.handler.file, run.handler.line),
            "print both texts from one hook",
        )
        for trace in evidence.record.traces
        for firing in trace.firings
        for lost in firing.outcome.dropped
        for run in firing.runs
        if lost.why == REPLACED and lost.text not in firing.outcome.model
        if any(said.text == lost.text for said in run.answer.deliveries)
    )
