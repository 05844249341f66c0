"""Allowed, blocked and crashed are three outcomes, and a hook's exit says the one that it means."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from hookproof import Finding, NotExercised
from hookproof.common.words import excerpt
from hookproof.hosts.command_hooks.locations import find_text, place_of_error, place_of_pattern, place_of_text
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.hosts.command_hooks.user_config import how_to_do_without
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place, occasion
from hookproof_contracts.command_hooks.gathering.causes import Cause, place_of_exit
from hookproof_contracts.command_hooks.gathering.effects import runs_a_tool
from hookproof_contracts.command_hooks.gathering.scenarios import Kind
from hookproof_contracts.command_hooks.gathering.swallowed import swallowed_errors
from hookproof_contracts.command_hooks.gathering.symptoms import EXITS_2, Symptom, error_text, outside_hosts
from hookproof_contracts.command_hooks.severity import status_of
from hookproof_contracts.command_hooks.shared import contract, recorded
from hookproof_contracts.findings import SAME_LINE

_SOURCE = recorded("Handling of exit codes", "exit-code")
_BLOCKS = rf"""{EXITS_2}|["']deny\b|["']block\b"""
_LOCATION = re.compile(r"^[^:]+: (line )?\d+: ")
_TESTS = r"\b(if|case|grep)\b|&&|\|\|"


def consequence(run: HookRun) -> str:
    code = run.completed.exit
    if code == 0:
        return "It exits 0, so nobody is told."
    ended = f"Signal {-code}" if code and code < 0 else f"Exit {code}" if code else "That"
    if not run.handler.facts.is_a_hook:
        return f"{ended} hides all that it printed."
    if run.answer.decision == "block":
        return f"{ended} {run.handler.facts.fails_closed or 'blocks'}, by accident."
    if run.answer.is_async:
        return "It is async, so nobody is told."
    unguarded = ", and the tool call goes ahead" if run.handler.facts.guards else ""
    return f"{ended} is a hook error{unguarded}."


@contract(
    "exit.crash",
    "A hook does not crash, openly or behind exit 0.",
    source=_SOURCE,
    prepare=HookEvidence.play,
)
def crash(evidence: HookEvidence) -> Iterator[Finding]:
    return first_at_each_place(_crashes(evidence), SAME_LINE)


def _crashes(evidence: HookEvidence) -> Iterator[Finding]:
    # The contract that names the absent field or variable reports these.
    explained = {(run.handler, place_of_error(evidence.host, run)) for run in evidence.trials.cured}
    for trouble in evidence.troubled([Cause.ITSELF, Cause.OUTSIDE_HOST], Symptom.CRASH, Symptom.HIDDEN_ERROR):
        run = trouble.run
        if explained and (run.handler, place_of_error(evidence.host, run)) in explained:
            continue
        exits = [rf"\bexit\W{{1,2}}{run.completed.exit}\b"] if run.completed.exit else []
        place = place_of_error(evidence.host, run, *exits, r"\b(parse_args|grep)\b")
        if trouble.cause == Cause.OUTSIDE_HOST:
            message = f"Not judged: the hook failed after it could not reach {', '.join(outside_hosts(run))}."
            yield evidence.finding(run, message, place, "try it where that host can be reached", "skip")
            continue
        said = excerpt(error_text(run))
        how = f": {said.rstrip('.')}" if said else ", and says nothing"
        message = f"The hook fails on {occasion(run)}{how}. {consequence(run)}"
        fix = (
            how_to_do_without(evidence.plugin, said) or "correct the error"
            if said
            else "end with `exit 0`; under `set -e`, add `|| true` where no match is fine"
        )
        finding = evidence.finding(run, message, place, fix, status_of(evidence, trouble))
        yield replace(finding, group=run.places.masked(_LOCATION.sub("", said)) or None)
    for run, error, place in swallowed_errors(evidence.host, evidence.runs()):
        what = "its own exit 2" if error.name == "SystemExit" else f"{error.name}: {excerpt(error.message)}"
        message = f"On {occasion(run)}, the hook catches {what}, and exits 0 without doing its work."
        finding = evidence.finding(run, message, place, "correct the error, and catch only what is expected")
        yield replace(finding, group=what)


@contract(
    "exit.blocks-nothing",
    "A guard that means to block does block.",
    source=_SOURCE,
    prepare=HookEvidence.play,
)
def blocks_nothing(evidence: HookEvidence) -> Iterator[Finding]:
    return first_at_each_place(_false_blocks(evidence))


def _false_blocks(evidence: HookEvidence) -> Iterator[Finding]:
    runs = evidence.runs(
        lambda run: run.handler.facts.block or run.handler.facts.guards, "No hook can block."
    )
    for trouble in evidence.troubled([Cause.MEANT_TO_BLOCK]):
        run, code = trouble.run, trouble.run.completed.exit
        message = (
            f"On {occasion(run)}, the hook exits {code}, which blocks nothing and tells the model nothing."
        )
        place = place_of_exit(evidence.host, run) or place_of_error(evidence.host, run)
        finding = evidence.finding(run, message, place, evidence.facts.advice.block)
        yield replace(finding, group=f"exit {code}")
    for run in runs:
        if (
            run.handler.role == "PreToolUse"
            and run.answer.halts
            and run.answer.decision != "block"
            and not run.handler.facts.halts_at_once
        ):
            message = f"On {occasion(run)}, `continue: false` ends the turn only after the tool has run."
            place = place_of_text(evidence.host, run.handler, "continue")
            yield evidence.finding(
                run, message, place, 'deny the call too, with "permissionDecision": "deny"'
            )


@contract(
    "exit.blocks-everything",
    "A guard lets harmless prompts and tool calls through.",
    source=_SOURCE,
    prepare=HookEvidence.play,
)
def blocks_everything(evidence: HookEvidence) -> Iterator[Finding]:
    troubled = {trouble.run for trouble in evidence.troubles}
    by_guard: dict[tuple[Hook, object], list[HookRun]] = defaultdict(list)
    for run in evidence.runs(
        lambda r: r.handler.facts.guards or r.handler.role == "UserPromptSubmit", "No guard ran."
    ):
        if run.scenario.name != Kind.SERVICE and not run.handler.condition and run not in troubled:
            by_guard[run.handler, run.tool].append(run)
    findings = []
    for (handler, tool), runs in by_guard.items():
        role = evidence.facts.role_of_tool(str(tool)) if tool else None
        if role not in (None, "Bash", "Read", "Write", "Edit") or any(
            r.answer.decision != "block" for r in runs
        ):
            continue
        if runs[0].scenario.name != Kind.SESSION:
            continue  # it got only calls that were made to set it off
        # A hook that never looks at a call bans that tool on purpose. A rule may hold back all edits.
        looks = any(read.run.handler is handler for read in evidence.reads) or find_text(
            evidence.host, handler, _TESTS
        )
        is_a_ban = tool and handler.matcher not in ("", "*", ".*") and not looks
        is_a_policy = runs[0].answer.reason.strip() and (role in ("Write", "Edit") or outside_hosts(runs[0]))
        if not is_a_ban:
            things = f"{tool} call" if tool else "prompt"
            reason = excerpt(runs[0].answer.reason) or "no reason"
            message = f"The hook blocks every {things}, harmless ones too: {reason}"
            place = place_of_pattern(evidence.host, handler, _BLOCKS)
            fix = "exit 0 unless the input is one to stop"
            findings.append(evidence.finding(runs[0], message, place, fix, "warn" if is_a_policy else None))
    return first_at_each_place(findings)


@contract(
    "stop.loop",
    "A Stop or SubagentStop hook gives way before the host has to overrule it.",
    source=recorded("Repeated Stop blocks", "stop-loop"),
    prepare=HookEvidence.play,
)
def stop_loop(evidence: HookEvidence) -> Iterator[Finding]:
    evidence.runs(lambda run: run.handler.facts.block == "forces_continuation", "No Stop hook ran.")
    if evidence.plugin.config.intended_stop_loop:
        raise NotExercised("hookproof.toml says that the loop is intended.")
    return first_at_each_place(_loops(evidence))


def _loops(evidence: HookEvidence) -> Iterator[Finding]:
    troubled = {trouble.run for trouble in evidence.troubles}
    most = evidence.facts.most_stop_blocks
    streaks: dict[Hook, int] = defaultdict(int)
    for run in evidence.runs(lambda run: "stop_hook_active" in run.payload):
        if run.scenario.name == Kind.MACHINE:
            continue  # what it blocks for there is the machine's doing
        answer = run.answer
        holds_on = (
            (answer.decision == "block" or answer.continues) and not answer.halts and run not in troubled
        )
        earlier = streaks[run.handler] if run.payload["stop_hook_active"] else 0
        streaks[run.handler] = earlier + 1 if holds_on else 0
        if streaks[run.handler] == most:
            how = "blocks" if answer.decision else "adds context, which makes the agent go on,"
            message = f"On {occasion(run)}, the hook {how} {most} times in a row."
            place = place_of_pattern(evidence.host, run.handler, _BLOCKS, "additionalContext")
            fix = (
                "exit 0 when `stop_hook_active` is true, or set `intended_stop_loop = true` in hookproof.toml"
            )
            # A real model may mend what the tool complains of, and then the hook gives way.
            is_a_gate = answer.decision and runs_a_tool(evidence.host, run)
            message += " It does so for as long as its check fails." if is_a_gate else ""
            yield evidence.finding(run, message, place, fix, "warn" if is_a_gate else None)
