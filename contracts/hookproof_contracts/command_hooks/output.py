"""A hook's answer is accepted, fits, and goes to the right reader."""

import re
from collections.abc import Iterator
from dataclasses import replace

from hookproof import Finding
from hookproof.common.words import excerpt
from hookproof.hosts.command_hooks.locations import place_of_pattern, place_of_text, place_of_wording
from hookproof.hosts.command_hooks.outcome import missing_inputs
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.outcome import Delivery
from hookproof_contracts.command_hooks.answers import HOST_JSON, context_fix, printing
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place, occasion
from hookproof_contracts.command_hooks.gathering.causes import Cause
from hookproof_contracts.command_hooks.gathering.edits import named_event
from hookproof_contracts.command_hooks.gathering.probes import MEGABYTE
from hookproof_contracts.command_hooks.gathering.symptoms import EXITS_2, Symptom
from hookproof_contracts.command_hooks.severity import status_of
from hookproof_contracts.command_hooks.shared import contract, recorded

_LOST = recorded("Handling of hook output", "output-lost")
_INSTRUCTS_THE_MODEL = re.compile(
    r"\bToolSearch\b|\bmcp__|<system-reminder>|(?i:\b(you must|call the \w+ tool"
    r"|before (responding|answering)|tell the user|ask the user|the user's)\b)"
)


@contract(
    "output.rejected",
    "The host accepts the JSON that a hook prints.",
    source=recorded("Handling of hook output", "output-rejected"),
    prepare=HookEvidence.play,
)
def rejected(evidence: HookEvidence) -> Iterator[Finding]:
    return first_at_each_place(_rejections(evidence))


def _rejections(evidence: HookEvidence) -> Iterator[Finding]:
    runs = printing(evidence)
    for trouble in evidence.troubled([Cause.ITSELF], Symptom.REJECTED):
        run = trouble.run
        why = next(dropped.why for dropped in run.answer.dropped if dropped.kind == "rejected")
        keys = [key.rpartition(".")[2] for key in re.findall(r"`([\w.]+)`", why)]
        keys += HOST_JSON.findall(run.completed.stdout[:2000])
        is_text = not keys and not run.completed.stdout.lstrip().startswith("{")
        place = (
            place_of_wording(evidence.host, run.handler, run.completed.stdout)
            if is_text
            else place_of_text(evidence.host, run.handler, *keys)
        )
        fix = (
            "print one object, built with jq, json.dumps or JSON.stringify"
            if "parse" in why
            else "correct that"
        )
        if "`decision`" in why and run.handler.role == "PreToolUse":
            fix = evidence.facts.advice.verdict
        elif "unknown key" in why:
            fix = "print only the keys that this host takes, and tell the hosts apart by their variables"
        elif "starts with a bracket" in why:
            fix = "start the text with another character"
        elif "left out" in why:
            fix = context_fix(run)
        elif "hookEventName" in why:
            fix = f'put "hookEventName": "{run.handler.event}" in `hookSpecificOutput`'
        message = f"On {occasion(run)}, the host drops the whole answer: {why}."
        finding = evidence.finding(run, message, place, fix, status_of(evidence, trouble))
        edits = named_event(evidence.host, run.handler, place[0]) if "hookEventName" in why else ()
        yield replace(finding, group=None if "parse" in why else why, edits=edits)
    for run in runs:
        if missing := missing_inputs(evidence.facts, run.tool, run.answer.updated_input):
            message = f"On {occasion(run)}, `updatedInput` lacks `{missing[0]}`, so the tool call fails."
            place = place_of_text(evidence.host, run.handler, "updatedInput")
            yield evidence.finding(run, message, place, "return the whole input: it replaces the original")


@contract(
    "output.too-large",
    "Context for the model fits the host's size limit.",
    source=_LOST,
    prepare=HookEvidence.play,
)
def too_large(evidence: HookEvidence) -> Iterator[Finding]:
    facts = evidence.facts
    fix = f"keep it under {facts.context_limit:,} {facts.context_unit}, or split it between hooks"
    return first_at_each_place(
        evidence.finding(
            run,
            f"On {occasion(run)}, {dropped.why}.",
            place_of_pattern(evidence.host, run.handler, "additionalContext", r"\b(print|echo|cat|log)\b"),
            fix,
        )
        for run in evidence.runs(
            lambda run: any(d.audience != "user" for d in run.answer.deliveries), "No hook added context."
        )
        for dropped in run.answer.dropped
        if dropped.kind == "size" and run.event.probe != MEGABYTE
    )


@contract(
    "output.block-reason",
    "A block comes with a reason that the host passes on.",
    source=_LOST,
    prepare=HookEvidence.play,
)
def block_reason(evidence: HookEvidence) -> Iterator[Finding]:
    return first_at_each_place(_unexplained_blocks(evidence))


def _unexplained_blocks(evidence: HookEvidence) -> Iterator[Finding]:
    for run in evidence.runs(lambda run: run.answer.decision == "block", "No hook blocked anything."):
        if not run.answer.reason.strip():
            by_exit = run.completed.exit != 0 and not run.answer.document
            key = run.handler.facts.reason_key
            fix = evidence.facts.advice.reason if by_exit else f"add `{key}` beside the decision"
            said = next((d for d in run.answer.dropped if d.kind in ("plain", "key", "stderr")), None)
            astray = f" Its text is lost, since {said.why}." if said else ""
            message = f"On {occasion(run)}, the hook blocks with no reason, so nobody learns why.{astray}"
            place = place_of_pattern(evidence.host, run.handler, EXITS_2 if by_exit else r"deny|\bblock\b")
            # Where the host keeps back a reason that was given in the usual way, the guard itself works.
            yield evidence.finding(
                run, message, place, fix, "warn" if by_exit and run.completed.stderr.strip() else None
            )


@contract(
    "output.audience",
    "Instructions for the model do not go where only the user sees them, as `systemMessage` does.",
    source=_LOST,
    level="warn",
    prepare=HookEvidence.play,
)
def audience(evidence: HookEvidence) -> Iterator[Finding]:
    return first_at_each_place(
        evidence.finding(
            run,
            f"On {occasion(run)}, this goes to the user and never to the model: {excerpt(delivery.text, 90)}",
            place_of_text(evidence.host, run.handler, "systemMessage")
            if delivery.channel == "systemMessage"
            else place_of_wording(evidence.host, run.handler, delivery.text),
            context_fix(run),
        )
        for run in printing(evidence)
        for delivery in run.answer.deliveries
        if delivery.audience == "user"
        and _seems_meant_for_the_model(run, delivery)
        and not run.answer.decision
        and all(other.audience == "user" for other in run.answer.deliveries)
    )


def _seems_meant_for_the_model(run: HookRun, delivery: Delivery) -> bool:
    if delivery.channel == "stdout" and run.handler.facts.context and not HOST_JSON.search(delivery.text):
        return delivery.text.count("\n") >= 2 or bool(_INSTRUCTS_THE_MODEL.search(delivery.text))
    return delivery.channel == "systemMessage" and bool(_INSTRUCTS_THE_MODEL.search(delivery.text))
