"""On some hosts, a block after a tool call takes the place of the call's result."""

from collections.abc import Iterator

from hookproof import Finding
from hookproof.hosts.command_hooks.locations import place_of_wording
from hookproof_contracts.command_hooks.answers import context_fix
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place, occasion
from hookproof_contracts.command_hooks.gathering.scenarios import Kind
from hookproof_contracts.command_hooks.shared import contract, recorded


@contract(
    "output.replaces-result",
    "Feedback on a harmless call does not cost the model the output of that call.",
    source=recorded("Handling of hook output", "output-lost"),
    level="warn",
    prepare=HookEvidence.play,
)
def replaces_result(evidence: HookEvidence) -> Iterator[Finding]:
    """A hook that hides a result on other calls may mean to. The result of an edit is no loss."""
    runs = evidence.runs(lambda run: run.handler.facts.replaces_result, "No hook runs after a tool call.")
    troubled = {trouble.run for trouble in evidence.troubles}
    return first_at_each_place(
        evidence.finding(
            run,
            f"On {occasion(run)}, the hook blocks, and its reason replaces the tool's output.",
            place_of_wording(evidence.host, run.handler, run.answer.reason),
            context_fix(run),
        )
        for run in runs
        if run.answer.decision == "block" and run.scenario.name == Kind.SESSION and run not in troubled
        if evidence.facts.role_of_tool(run.tool or "") not in ("Write", "Edit")
    )
