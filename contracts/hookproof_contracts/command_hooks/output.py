"""A hook's answer is accepted, and reaches someone."""

import re
from collections.abc import Iterator

from hookproof import Finding
from hookproof.common.words import closest, excerpt, squash
from hookproof.hosts.command_hooks.locations import place_of_pattern, place_of_text, place_of_wording
from hookproof.hosts.command_hooks.outcome import missing_inputs
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.outcome import Dropped
from hookproof.model.results import Status
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place, occasion
from hookproof_contracts.command_hooks.gathering.causes import Cause
from hookproof_contracts.command_hooks.gathering.probes import MEGABYTE
from hookproof_contracts.command_hooks.gathering.scenarios import TRIGGERING, Kind
from hookproof_contracts.command_hooks.gathering.symptoms import EXITS_2, Symptom, sounds_like_a_block
from hookproof_contracts.command_hooks.shared import contract, recorded

_LOST = recorded("Handling of hook output", "output-lost")
_SILENT = "No hook printed anything."
_HOST_JSON = re.compile(
    r'"(hookSpecificOutput|decision|permissionDecision|additionalContext|systemMessage)"\s*:'
)
_ADDRESSES_SOMEONE = re.compile(
    r"(?im)\b(remember|reminder|must|should|please|do not|don't|never|always|make sure|consider|you|your"
    r"|warning|important|note|tip|hint|instead|before|needs?)\b"
    r"|(^|[:.!-] +)(use|run|call|check|add|fix|avoid)\b"
)
_INSTRUCTS_THE_MODEL = re.compile(
    r"\bToolSearch\b|\bmcp__|<system-reminder>|(?i:\b(you must|call the \w+ tool"
    r"|before (responding|answering)|tell the user|ask the user|the user's)\b)"
)
_CARRIES_A_MESSAGE = re.compile(
    r"context|message|reason|prompt|feedback|instruction|warning|output|content|text"
)
_CARRIES_A_VERDICT = re.compile(
    r"decision|permission|block|deny|allow|approve|action|behavior|continue|input|^ok$"
)
_SAYS_GO_ON = ("allow", "approve", "continue", "ok", "pass", "null", "{}", "[]")


def _printing(evidence: HookEvidence) -> list[HookRun]:
    return evidence.runs(
        lambda run: run.completed.stdout or run.completed.stderr or run.completed.exit, _SILENT
    )


def _context_fix(run: HookRun) -> str:
    event, facts = run.handler.event, run.handler.host_facts
    if run.handler.facts.context:
        return facts.advice.context.replace("<event>", event)
    others = _either(run, "SessionStart", "UserPromptSubmit")
    return f"{event} takes no context for the model; add it from a {others} hook"


def _either(run: HookRun, *roles: str) -> str:
    return " or ".join(filter(None, map(run.handler.host_facts.event_for, roles))) or "different"


def _block_fix(run: HookRun) -> str:
    if run.answer.is_async:
        return "remove `async`: the host does not wait for such a hook"
    if run.handler.role == "PermissionRequest":
        return 'answer with "decision": {"behavior": "allow" or "deny"}, inside `hookSpecificOutput`'
    if run.handler.facts.block in (None, "error"):
        others = _either(run, "PreToolUse", "UserPromptSubmit")
        return f"{run.handler.event} cannot block; exit 0, or check on {others}"
    return run.handler.host_facts.advice.lost_block


@contract(
    "output.rejected",
    "The host accepts the JSON that a hook prints.",
    source=recorded("Handling of hook output", "output-rejected"),
    prepare=HookEvidence.play,
)
def rejected(evidence: HookEvidence) -> Iterator[Finding]:
    return evidence.unless_unexercised(first_at_each_place(_rejections(evidence)))


def _rejections(evidence: HookEvidence) -> Iterator[Finding]:
    runs = _printing(evidence)
    for trouble in evidence.troubled([Cause.ITSELF], Symptom.REJECTED):
        run = trouble.run
        why = next(dropped.why for dropped in run.answer.dropped if dropped.kind == "rejected")
        keys = [key.rpartition(".")[2] for key in re.findall(r"`([\w.]+)`", why)]
        place = place_of_text(
            evidence.host, run.handler, *keys, *_HOST_JSON.findall(run.completed.stdout[:2000])
        )
        fix = (
            "print one object, built with jq, json.dumps or JSON.stringify"
            if "parse" in why
            else "correct that"
        )
        if "`decision`" in why and run.handler.role == "PreToolUse":
            fix = "use `hookSpecificOutput.permissionDecision`, with allow, deny or ask"
        elif "left out" in why:
            fix = _context_fix(run)
        elif "hookEventName" in why:
            fix = f'put "hookEventName": "{run.handler.event}" in `hookSpecificOutput`'
        yield evidence.finding(
            run, f"On {occasion(run)}, the host drops the whole answer: {why}.", place, fix
        )
    for run in runs:
        if missing := missing_inputs(evidence.facts, run.payload.get("tool_name"), run.answer.updated_input):
            message = f"On {occasion(run)}, `updatedInput` lacks `{missing[0]}`, so the tool call fails."
            place = place_of_text(evidence.host, run.handler, "updatedInput")
            yield evidence.finding(run, message, place, "return the whole input: it replaces the original")


@contract(
    "output.lost",
    "What a hook says reaches the model or the user.",
    source=_LOST,
    prepare=HookEvidence.play,
)
def lost(evidence: HookEvidence) -> Iterator[Finding]:
    return evidence.unless_unexercised(first_at_each_place(_losses(evidence)))


def _losses(evidence: HookEvidence) -> Iterator[Finding]:
    troubled = {trouble.run for trouble in evidence.troubles}
    chatty = {
        run.handler for run in _printing(evidence) if run.scenario.name == Kind.SESSION and run.answer.dropped
    }
    for run in _printing(evidence):
        if run in troubled or (run.answer.decision == "block" and not run.answer.reason.strip()):
            continue
        for dropped in run.answer.dropped:
            only_on_a_trigger = run.scenario.name in TRIGGERING and run.handler not in chatty
            if harm := _harm(run, dropped, only_on_a_trigger=only_on_a_trigger):
                status, fix = harm
                is_answer = dropped.kind == "plain" and _HOST_JSON.search(dropped.text)
                why = (
                    "text around the JSON makes the host ignore the whole answer"
                    if is_answer
                    else dropped.why
                )
                message = f"On {occasion(run)}, {why}. Lost: {excerpt(dropped.text, 90)}"
                place = place_of_wording(evidence.host, run.handler, dropped.key or dropped.text, EXITS_2)
                yield evidence.finding(
                    run, message, place, fix, status if run.handler.facts.observed else "warn"
                )
        for delivery in run.answer.deliveries:
            if delivery.channel == "stdout" and _HOST_JSON.search(delivery.text) and "{" in delivery.text:
                if run.handler.facts.message != "raw" and not _is_quoting(run, delivery.text):
                    message = (
                        f"On {occasion(run)}, text around the JSON makes the host take it all as plain text."
                    )
                    place = place_of_wording(evidence.host, run.handler, delivery.text)
                    yield evidence.finding(run, message, place, "print the JSON alone, and logs to stderr")
                elif run.handler.facts.message == "raw":
                    message = f"{run.handler.event} shows this JSON as it is, without reading it."
                    place = place_of_text(evidence.host, run.handler, *_HOST_JSON.findall(delivery.text))
                    yield evidence.finding(run, message, place, "print plain text", "warn")


def _is_quoting(run: HookRun, text: str) -> bool:
    """Whether the JSON stands inside prose or a code block, as an example."""
    return "```" in text or not (text.startswith("{") or text.endswith("}"))


def _harm(run: HookRun, dropped: Dropped, *, only_on_a_trigger: bool) -> tuple[Status | None, str] | None:
    """How bad a loss is, and the fix. None for a log line, or a key that another host reads."""
    answer, text = run.answer, dropped.text[:4000]
    is_guard = run.handler.facts.block in ("tool_denied", "prompt_blocked") or run.handler.facts.guards
    match dropped.kind:
        case "verdict":
            return None, _block_fix(run)
        case "channel":
            return "warn" if dropped.key == "systemMessage" else None, _context_fix(run)
        case "key":
            return _harm_of_key(run, dropped)
        case "plain" | "stderr" if (
            _HOST_JSON.search(text) and not answer.document and run.completed.exit != 2
        ):
            return None, "print the JSON alone on stdout, and logs to stderr"
        case "plain" | "stderr" if answer.decision or answer.deliveries:
            return None
        case "plain" | "stderr" if is_guard and only_on_a_trigger and sounds_like_a_block(text):
            return None, _block_fix(run)
        case "plain":
            is_a_message = _ADDRESSES_SOMEONE.search(text) or (only_on_a_trigger and is_guard)
            return None if is_a_message else "warn", _context_fix(run) + "; print logs to stderr"
        case "stderr" if _ADDRESSES_SOMEONE.search(text) and run.scenario.name in (Kind.SESSION, *TRIGGERING):
            return "warn", _context_fix(run)
    return None


def _harm_of_key(run: HookRun, dropped: Dropped) -> tuple[Status | None, str] | None:
    answer, event, key = run.answer, run.handler.event, squash(dropped.key)
    if any(dropped.text in text for text in (answer.reason, *(d.text for d in answer.deliveries))):
        return None
    top, inner = run.handler.host_facts.top_keys, run.handler.host_facts.specific_keys(event)
    meant = closest(dropped.key, [*inner, *top])
    fix = (
        f"put `{meant}` {'inside `hookSpecificOutput`' if meant in inner else 'at the top level'}"
        if meant
        else ""
    )
    if dropped.key in ("reason", "hookEventName"):
        return ("warn", "add a decision, or use `systemMessage`") if key == "reason" else None
    if _CARRIES_A_VERDICT.search(key) and "reason" not in key:
        is_positive_key = re.search(r"allow|approve|continue|^ok$", key)
        goes_on = dropped.text.lower() in _SAYS_GO_ON or dropped.text == (
            "true" if is_positive_key else "false"
        )
        if answer.decision or (goes_on and not (meant and run.handler.role == "PermissionRequest")):
            return None
        return None, fix or _block_fix(run)
    if meant or _CARRIES_A_MESSAGE.search(key):
        is_lost_for_good = bool(meant) or not (answer.deliveries or answer.decision)
        return None if is_lost_for_good else "warn", fix or _context_fix(run)
    return None


@contract(
    "output.too-large",
    "Context for the model fits the host's size limit.",
    source=_LOST,
    prepare=HookEvidence.play,
)
def too_large(evidence: HookEvidence) -> Iterator[Finding]:
    fix = f"keep it under {evidence.facts.context_limit:,} characters, or split it between hooks"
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
    return evidence.unless_unexercised(first_at_each_place(_unexplained_blocks(evidence)))


def _unexplained_blocks(evidence: HookEvidence) -> Iterator[Finding]:
    for run in evidence.runs(lambda run: run.answer.decision == "block", "No hook blocked anything."):
        if not run.answer.reason.strip():
            by_exit = run.completed.exit == 2 and not run.answer.document
            key = run.handler.facts.reason_key
            fix = "write the reason to stderr" if by_exit else f"add `{key}` beside the decision"
            said = next((d for d in run.answer.dropped if d.kind in ("plain", "key", "stderr")), None)
            astray = f" Its text is lost, since {said.why}." if said else ""
            message = f"On {occasion(run)}, the hook blocks with no reason, so nobody learns why.{astray}"
            place = place_of_pattern(evidence.host, run.handler, EXITS_2 if by_exit else r"deny|\bblock\b")
            yield evidence.finding(run, message, place, fix)


@contract(
    "output.audience",
    "Instructions for the model do not go out as `systemMessage`, which only the user sees.",
    source=_LOST,
    level="warn",
    prepare=HookEvidence.play,
)
def audience(evidence: HookEvidence) -> Iterator[Finding]:
    return first_at_each_place(
        evidence.finding(
            run,
            f"On {occasion(run)}, this goes to the user and never to the model: {excerpt(delivery.text, 90)}",
            place_of_text(evidence.host, run.handler, "systemMessage"),
            _context_fix(run),
        )
        for run in _printing(evidence)
        for delivery in run.answer.deliveries
        if (delivery.channel, delivery.audience) == ("systemMessage", "user")
        and _INSTRUCTS_THE_MODEL.search(delivery.text)
        and not run.answer.decision
        and all(other.audience == "user" for other in run.answer.deliveries)
    )
