"""Gemini CLI fires PreCompress before every request to the model, whether or not it compresses."""

from collections.abc import Iterator

from hookproof import Finding
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place
from hookproof_contracts.command_hooks.gathering.effects import does_work
from hookproof_contracts.command_hooks.gathering.scenarios import Kind
from hookproof_contracts.command_hooks.shared import contract, recorded


@contract(
    "wiring.every-request",
    "A PreCompress hook does not do its work before every request to the model.",
    source=recorded("The order of events", "cost"),
    level="warn",
    prepare=HookEvidence.play,
)
def every_request(evidence: HookEvidence) -> Iterator[Finding]:
    runs = evidence.runs(lambda run: run.handler.role == "PreCompact", "No PreCompress hook ran.")
    automatic = [run for run in runs if run.scenario.name == Kind.SESSION and run.sent("trigger") == "auto"]
    return first_at_each_place(
        evidence.finding(
            run,
            "PreCompress fires before every request to the model, and the hook does its work each time.",
            (run.handler.file, run.handler.line),
            'add "matcher": "manual", or work only when the transcript has grown',
        )
        for run in automatic
        if all(does_work(other) for other in automatic if other.handler is run.handler)
    )
