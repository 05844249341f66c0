"""The lines that no scenario reached: certain errors in them, and the answers that they spell out."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from tree_sitter import Node

from hookproof import Finding, NotExercised
from hookproof.engine.follow_up import FollowUp
from hookproof.hosts.command_hooks.locations import entry_script
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.model.activity import Completed
from hookproof.source.printed_json import UNKNOWN, printed_objects
from hookproof.source.syntax import Script
from hookproof_contracts.command_hooks.answers import HOST_JSON
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.gathering.edits import named_event
from hookproof_contracts.command_hooks.gathering.symptoms import EXITS_2
from hookproof_contracts.command_hooks.shared import contract, recorded
from hookproof_contracts.static import unrun_lines
from hookproof_contracts.static.code import Program

_HOSTS = re.compile(r"(?i)claude|cursor|copilot|gemini|codex|windsurf|opencode|qwen|kiro|droid")


@FollowUp
def analysis(evidence: HookEvidence) -> unrun_lines.Analysis:
    evidence.play()
    ran = {run.handler for run in evidence.runs()}
    programs = [Program(scripts) for handler, scripts in evidence.host.scripts.items() if handler in ran]
    said = (trouble.run.completed for trouble in evidence.troubles)
    seen = "\n".join({done.stderr[-4000:] + done.stdout[:2000] for done in said})
    return unrun_lines.analyse(evidence.host.lab, programs, seen)


@contract("code.error", unrun_lines.RULE, source=unrun_lines.SOURCE, prepare=analysis.play)
def code_error(evidence: HookEvidence) -> Iterator[Finding]:
    return analysis.of(evidence).judge()


@FollowUp
def unrun(evidence: HookEvidence) -> unrun_lines.UnrunLines:
    evidence.play()
    evidence.runs()
    return unrun_lines.unrun_lines(evidence.host.lab)


@contract(
    "output.unreached-answer",
    "The host would accept the JSON that is spelled out on lines which no scenario reached.",
    source=recorded("Handling of hook output", "output-rejected"),
    prepare=unrun.play,
)
def unreached_answer(evidence: HookEvidence) -> Iterator[Finding]:
    lines = unrun.of(evidence)
    spelled_out = [
        (script, node, document)
        for script in evidence.host.all_scripts
        if not script.inline and lines.are_in(script.file)
        for node, document in printed_objects(script)
        if HOST_JSON.search(json.dumps(document))
    ]
    if not spelled_out:
        raise NotExercised("No script with unreached lines spells out an answer.")
    shown = {dropped.why for run in evidence.record.runs for dropped in run.answer.dropped}
    for script, node, document in spelled_out:
        if not lines.hold(script.file, script.line(node)) or _blocks_anyway(script, node):
            continue
        handlers = [h for h in evidence.handlers("command") if script in evidence.host.scripts[h]]
        faults = [_fault(evidence, handler, document) for handler in handlers]
        if all(faults) and shown.isdisjoint(faults) and not _serves_others(evidence, script, handlers):
            events = sorted({handler.event for handler in handlers})
            is_certain = _is_certain(evidence, script, handlers, document)
            lacks_name = is_certain and "hookEventName" in str(faults[0])
            yield Finding(
                f"No scenario reached this answer, which is lost on {' and '.join(events)}: {faults[0]}.",
                script.file,
                script.line(node),
                "correct it, and write a scenario that reaches it",
                status=None if is_certain else "warn",
                edits=named_event(evidence.host, handlers[0], script.file) if lacks_name else (),
            )


def _is_certain(
    evidence: HookEvidence, script: Script, handlers: Sequence[Hook], document: dict[str, Any]
) -> bool:
    """That the line answers one event. A helper's output, or that of a subcommand, may go elsewhere."""
    has_subcommands = re.search(r"\bargv\b|argparse|case +\W*1\b", script.code)
    return (
        len({handler.event for handler in handlers}) == 1
        and all(entry_script(evidence.host, handler) == script for handler in handlers)
        and ("hookSpecificOutput" in document or not has_subcommands)
    )


def _fault(evidence: HookEvidence, handler: Hook, document: dict[str, Any]) -> str | None:
    """Why the host drops the answer, or its verdict, whatever the unknown values are."""
    written = json.dumps(document)
    unknown = re.findall(rf'"(\w+)": "{re.escape(UNKNOWN)}"', written)
    answer = evidence.host.read_answer(handler, Completed(written), {})
    for dropped in answer.dropped:
        is_misplaced = dropped.kind == "key" and dropped.key in evidence.facts.specific_keys(handler.event)
        if is_misplaced and "hookSpecificOutput" not in document and not answer.decision:
            if not any(said.text == dropped.text != UNKNOWN for said in answer.deliveries):
                return dropped.why
        elif dropped.kind == "rejected" and not any(re.search(rf"\b{key}`", dropped.why) for key in unknown):
            return dropped.why
    return None


def _blocks_anyway(script: Script, node: Node) -> bool:
    """The exit code blocks, whatever was printed before it."""
    following = script.lines[node.start_point[0] :]
    leaves = next((line for line in following if re.search(r"\b(exit|return)\b", line)), "")
    return bool(re.search(EXITS_2, leaves))


def _serves_others(evidence: HookEvidence, script: Script, handlers: Sequence[Hook]) -> bool:
    """Whether the line may be meant for another host, or for an event that the script is not given here."""
    own = {name.lower() for name in _HOSTS.findall(evidence.facts.variables.root + evidence.facts.agent)}
    if {name.lower() for name in _HOSTS.findall(script.code)} - own:
        return True
    others = set(evidence.facts.events) - {handler.event for handler in handlers}
    # An answer that names the wrong event is the fault, and no sign that the script serves that event.
    code = re.sub(r"hookEventName\W+\w+", "", script.code)
    return any(re.search(rf"""["'\s]{event}["')]""", code) for event in others)
