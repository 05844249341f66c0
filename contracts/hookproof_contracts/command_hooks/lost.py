"""What a hook says reaches someone. What else the hook does tells a message from a log line."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hookproof import Finding
from hookproof.common.words import closest, excerpt, squash
from hookproof.hosts.command_hooks.locations import place_of_text, place_of_wording
from hookproof.hosts.command_hooks.payloads import compact_json
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.outcome import Dropped
from hookproof.model.results import Status
from hookproof_contracts.command_hooks.answers import HOST_JSON, block_fix, context_fix, printing
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place, occasion
from hookproof_contracts.command_hooks.gathering.edits import named_event
from hookproof_contracts.command_hooks.gathering.effects import does_work, only_talks
from hookproof_contracts.command_hooks.gathering.probes import MEGABYTE
from hookproof_contracts.command_hooks.gathering.scenarios import TRIGGERING, Kind
from hookproof_contracts.command_hooks.gathering.symptoms import (
    EXITS_2,
    Symptom,
    sounds_like_a_block,
    symptom_of,
)
from hookproof_contracts.command_hooks.shared import contract, recorded

# Hints. They tell which keys are worth a look, and what the run did decides between a warning and a failure.
_MAY_BE_A_MESSAGE = re.compile(
    r"context|message|reason|prompt|feedback|instruction|warning|output|content|text"
)
_MAY_BE_A_VERDICT = re.compile(
    r"decision|permission|block|deny|allow|approve|action|behavior|continue|input|^ok$"
)
_SAYS_GO_ON = ("allow", "approve", "continue", "ok", "pass", "null", "{}", "[]")
_LINES_OF_A_REPORT = 3

Harm = tuple[Status | None, str]  # how bad a loss is, and the fix


@dataclass(frozen=True)
class _Habits:
    """What is known of a handler from all of its runs."""

    only_talks: bool
    is_chatty: bool  # it drops text in the plain session too
    decides: bool  # some run of it gave a verdict


@contract(
    "output.lost",
    "What a hook says reaches the model or the user.",
    source=recorded("Handling of hook output", "output-lost"),
    prepare=HookEvidence.play,
)
def lost(evidence: HookEvidence) -> Iterator[Finding]:
    return first_at_each_place(_losses(evidence))


def _losses(evidence: HookEvidence) -> Iterator[Finding]:
    runs, troubled = printing(evidence), {trouble.run for trouble in evidence.troubles}
    # A crash that repeats one of the plain session is no trouble of its own, and its error is no message.
    crashing = {trouble.run.handler for trouble in evidence.troubles if trouble.symptom == Symptom.CRASH}
    troubled |= {run for run in runs if run.handler in crashing and symptom_of(run) == Symptom.CRASH}
    # The host runs a command once, however often it is declared for an event.
    alike: dict[tuple[str, str], list[HookRun]] = defaultdict(list)
    for run in evidence.runs():
        alike[run.handler.event, run.handler.command].append(run)
    habits: dict[Hook, _Habits] = {}
    for own in alike.values():
        habits |= dict.fromkeys((run.handler for run in own), _habits(evidence, own))
    for run in runs:
        if run in troubled or (run.answer.decision == "block" and not run.answer.reason.strip()):
            continue
        for dropped in run.answer.dropped:
            if not _is_an_echo(run, dropped) and (harm := _harm(run, dropped, habits[run.handler])):
                yield _finding(evidence, run, dropped, harm)
        yield from _unread_json(evidence, run)


def _habits(evidence: HookEvidence, runs: Sequence[HookRun]) -> _Habits:
    plain = (run for run in runs if run.scenario.name == Kind.SESSION)
    is_chatty = any(not _is_an_echo(run, dropped) for run in plain for dropped in run.answer.dropped)
    return _Habits(only_talks(evidence.host, runs), is_chatty, any(run.answer.decision for run in runs))


def _finding(evidence: HookEvidence, run: HookRun, dropped: Dropped, harm: Harm) -> Finding:
    status, fix = harm
    is_answer = dropped.kind == "plain" and HOST_JSON.search(dropped.text)
    why = "text around the JSON makes the host ignore the whole answer" if is_answer else dropped.why
    message = f"On {occasion(run)}, {why}. Lost: {excerpt(dropped.text, 90)}"
    place = place_of_wording(evidence.host, run.handler, dropped.key or dropped.text, EXITS_2)
    is_certain = run.handler.facts.observed and run.event.probe != MEGABYTE
    finding = evidence.finding(run, message, place, fix, status if is_certain else "warn")
    if dropped.key == "hookEventName":
        finding = replace(finding, edits=named_event(evidence.host, run.handler, place[0]))
    return replace(finding, group=f"{finding.status} {dropped.key or why}")


def _unread_json(evidence: HookEvidence, run: HookRun) -> Iterator[Finding]:
    for delivery in run.answer.deliveries:
        if delivery.channel != "stdout" or not HOST_JSON.search(delivery.text) or "{" not in delivery.text:
            continue
        if run.handler.facts.message == "raw":
            message = f"{run.handler.event} shows this JSON as it is, without reading it."
            place = place_of_text(evidence.host, run.handler, *HOST_JSON.findall(delivery.text))
            yield evidence.finding(run, message, place, "print plain text", "warn")
        elif not _is_quoting(delivery.text):
            message = f"On {occasion(run)}, text around the JSON makes the host take it all as plain text."
            place = place_of_wording(evidence.host, run.handler, delivery.text)
            yield evidence.finding(run, message, place, "print the JSON alone, and logs to stderr")


def _is_quoting(text: str) -> bool:
    """Whether the JSON stands inside prose or a code block, as an example."""
    return "```" in text or not (text.startswith("{") or text.endswith("}"))


def _is_an_echo(run: HookRun, dropped: Dropped) -> bool:
    """A hook that is written as a filter prints its input again, which the host ignores."""
    if dropped.kind == "key" and dropped.key in run.payload:
        sent = run.payload[dropped.key]
        return (
            dropped.text[:200]
            == (sent if isinstance(sent, str) else json.dumps(sent, ensure_ascii=False))[:200]
        )
    is_cut_short = (
        dropped.kind == "plain" and dropped.text.startswith("{") and not HOST_JSON.search(dropped.text)
    )
    return is_cut_short and compact_json(run.payload).startswith(dropped.text[:200])


def _harm(run: HookRun, dropped: Dropped, habits: _Habits) -> Harm | None:
    """None for a log line, or a key that another host reads."""
    answer, facts = run.answer, run.handler.facts
    is_guard = facts.block in ("tool_denied", "prompt_blocked") or facts.guards
    is_a_reaction = (
        is_guard and run.scenario.name in TRIGGERING and not habits.is_chatty and not does_work(run)
    )
    match dropped.kind:
        case "verdict":
            is_shown = any(delivery.text in dropped.text for delivery in answer.deliveries)
            return "warn" if is_shown and not is_guard else None, block_fix(run)
        case "channel":
            return "warn" if dropped.key == "systemMessage" else None, context_fix(run)
        case "key":
            return _harm_of_key(run, dropped, is_a_reaction=is_a_reaction)
        case "plain" | "stderr" if HOST_JSON.search(dropped.text[:4000]):
            is_the_answer = not answer.document and run.completed.exit != 2
            return (None, "print the JSON alone on stdout, and logs to stderr") if is_the_answer else None
        case "plain" | "stderr" if not (answer.decision or answer.deliveries):
            return _harm_of_text(run, dropped, habits, is_a_reaction=is_a_reaction)
    return None


def _harm_of_text(run: HookRun, dropped: Dropped, habits: _Habits, *, is_a_reaction: bool) -> Harm | None:
    on_stdout = dropped.kind == "plain"
    fix = context_fix(run) + ("; print logs to stderr" if on_stdout else "")
    if is_a_reaction:
        is_sure = on_stdout or habits.only_talks
        return None if is_sure else "warn", block_fix(run) if sounds_like_a_block(dropped.text) else fix
    if not on_stdout:
        return None  # where logs belong
    is_a_report = dropped.text.count("\n") + 1 >= _LINES_OF_A_REPORT
    could_be_context = run.handler.facts.context and not run.answer.is_async
    if habits.only_talks or (is_a_report and could_be_context and not does_work(run)):
        return None, fix
    # One line from a hook that has done its work, or that has let a call pass, is a note of that.
    is_a_log = run.answer.is_async or (not is_a_report and (does_work(run) or habits.decides))
    return None if is_a_log else ("warn", fix)


def _harm_of_key(run: HookRun, dropped: Dropped, *, is_a_reaction: bool) -> Harm | None:
    answer, event, key = run.answer, run.handler.event, squash(dropped.key)
    if any(dropped.text in text for text in (answer.reason, *(d.text for d in answer.deliveries))):
        return None
    top, inner = run.handler.host_facts.top_keys, run.handler.host_facts.specific_keys(event)
    meant = closest(dropped.key, [*inner, *top])
    where = "inside `hookSpecificOutput`" if meant in inner else "at the top level"
    fix = f"put `{meant}` {where}" if meant else ""
    if dropped.key in ("reason", "hookEventName"):
        is_for_a_verdict = (answer.document or {}).get("decision") or does_work(run)
        is_lost = key == "reason" and not is_for_a_verdict
        return ("warn", "add a decision, or use `systemMessage`") if is_lost else None
    if _MAY_BE_A_VERDICT.search(key) and "reason" not in key:
        yes = "true" if re.search(r"allow|approve|continue|^ok$", key) else "false"
        goes_on = dropped.text.lower() in (*_SAYS_GO_ON, yes)
        if answer.decision or (goes_on and not (meant and run.handler.role == "PermissionRequest")):
            return None
        return None if meant or is_a_reaction else "warn", fix or block_fix(run)
    if meant or _MAY_BE_A_MESSAGE.search(key):
        return None if meant or not does_work(run) else "warn", fix or context_fix(run)
    return None
