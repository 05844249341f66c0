"""A hook depends only on the fields that the host sends."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.common.words import only_near
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.gathering.dependence import status_for, with_outcome
from hookproof_contracts.command_hooks.gathering.unsent_fields import UnsentField, unsent_fields
from hookproof_contracts.command_hooks.shared import contract, recorded

_STATUS_OF_A_CALL = re.compile(r"(?i)(exit|return)_?(code|status)|success")


def _try_fields(evidence: HookEvidence) -> None:
    evidence.play()
    with suppress(NotExercised):
        suspects = sorted(unsent_fields(evidence.host, evidence.reads), key=lambda s: s.reads_that_too)
        evidence.trials.ask(suspect.question for suspect in suspects)


@contract(
    "input.unknown-field",
    "A hook depends only on fields that the host sends. A fallback beside the right field is fine.",
    source=recorded("Event payloads", "wrong-input"),
    prepare=_try_fields,
)
def unknown_field(evidence: HookEvidence) -> Iterator[Finding]:
    reads = evidence.reads
    findings = [
        found for suspect in unsent_fields(evidence.host, reads) if (found := _judge(evidence, suspect))
    ]
    yield from findings
    seen = {read.run.handler for read in reads}
    unseen = [run.handler for run in evidence.runs() if run.completed.read_stdin and run.handler not in seen]
    if unseen and not findings and any(s.language == "other" for s in evidence.host.scripts[unseen[0]]):
        raise CouldNotTest(f"The reads of the {unseen[0].event} hook cannot be followed in its language.")
    if not reads:
        raise NotExercised("No hook was seen to read a field with jq, grep, Python or Node.")


def _judge(evidence: HookEvidence, suspect: UnsentField) -> Finding | None:
    read, tools, effect = suspect.read, suspect.tools, evidence.trials.effect(suspect.question)
    status = status_for(
        effect,
        has_a_real_name=bool(suspect.meant) or suspect.is_in_a_patch,
        reads_that_too=suspect.reads_that_too,
        has_other_means=suspect.has_other_means,
    )
    if status == "pass":
        return None
    event, name = read.run.handler.event, ".".join(read.path)
    names_its_tools = len(read.path) > 1 and None not in tools and len(tools) < 4
    subject = f"{event} for {' or '.join(map(str, tools))}" if names_its_tools else event
    message = (
        f"Reads `{name}` from {subject}, which {evidence.facts.title} never sends, so the hook gets nothing."
    )
    finding = evidence.finding(
        read.run,
        message,
        read.place,
        with_outcome(_fix(suspect), effect),
        "warn" if status == "warn" else None,
    )
    is_a_slip = suspect.meant and suspect.meant[:-1] == read.path[:-1] and not suspect.reads_that_too
    real = (suspect.meant or ())[-1:] if is_a_slip else ()
    (file, line), old = read.place, read.path[-1]
    finding = replace(finding, edits=evidence.plugin.editor(file).respell(line, old, only_near(old, real)))
    # `.user_prompt // .message` is one slip.
    return replace(finding, group=f"{status} {suspect.meant or name}")


def _fix(suspect: UnsentField) -> str:
    read, facts = suspect.read, suspect.read.run.handler.host_facts
    failure, after = map(facts.event_for, ("PostToolUseFailure", "PostToolUse"))
    if _STATUS_OF_A_CALL.fullmatch(read.path[-1]) and read.run.handler.role == "PostToolUse":
        if f"{facts.default_tool}.exit-3" in facts.variants(str(after)):
            return "look at the call's output: no field holds the exit code of a command that fails"
        if failure:
            return f"hook {failure}: a call that fails never reaches {after}"
    if suspect.is_in_a_patch:
        return (
            "take it from the patch in `tool_input.command`, whose files follow `*** Add File:` and the like"
        )
    if suspect.meant:
        return f"read `{'.'.join(suspect.meant)}`"
    return "use a field that `hookproof fire` shows as its input"
