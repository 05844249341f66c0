"""A hook expects no event data from its environment."""

from collections.abc import Iterator
from contextlib import suppress

from hookproof import Finding, NotExercised
from hookproof.model.results import Status
from hookproof_contracts.claude_code.unset_variables import UnsetVariable, unset_variables
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.gathering.dependence import Effect, status_for, with_outcome
from hookproof_contracts.command_hooks.shared import contract, recorded


def _try_variables(evidence: HookEvidence) -> None:
    evidence.play()
    with suppress(NotExercised):
        suspects = (suspect for suspects in unset_variables(evidence) for suspect in suspects)
        evidence.trials.ask(s.question for s in suspects if s.question and not s.is_a_declared_option)


@contract(
    "input.unknown-variable",
    "A hook depends only on variables that the host sets. A fallback beside the right one is fine.",
    source=recorded("The environment of a hook", "wrong-input"),
    prepare=_try_variables,
)
def unknown_variable(evidence: HookEvidence) -> Iterator[Finding]:
    first_in_file: dict[tuple[str, str], Finding] = {}
    for suspects in unset_variables(evidence):
        suspect = max(suspects, key=lambda suspect: _effect(evidence, suspect))
        read, status = suspect.read, _status(evidence, suspect)
        if status != "pass":
            unset = f"which {evidence.facts.title} does not set on {suspect.handler.event}"
            message = f"Reads the variable `{read.name}`, {unset}."
            fix = with_outcome(suspect.fix, _effect(evidence, suspect))
            finding = Finding(
                message, read.script.file, read.line, fix, None, status, f"{status} {read.name}"
            )
            first_in_file.setdefault((read.script.file, read.name), finding)
    return iter(first_in_file.values())


def _effect(evidence: HookEvidence, suspect: UnsetVariable) -> Effect:
    return evidence.trials.effect(suspect.question) if suspect.question else Effect.NONE


def _status(evidence: HookEvidence, suspect: UnsetVariable) -> Status:
    if suspect.is_a_declared_option:
        return "fail"
    effect, runs = _effect(evidence, suspect), suspect.question.runs if suspect.question else ()
    if effect == Effect.NONE and any(run.completed.read_stdin for run in runs):
        return (
            "pass"  # it takes its event the right way, and the line may belong to another use of the script
        )
    return status_for(
        effect,
        has_a_real_name=suspect.has_a_real_name,
        reads_that_too=suspect.reads_that_too,
        has_other_means=suspect.has_other_means,
    )
