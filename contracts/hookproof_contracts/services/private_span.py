"""Text that the user marks as private stays on the machine's own side of a hook."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from hookproof import CouldNotTest, Finding
from hookproof.fakes.network import connections
from hookproof.hosts.command_hooks.trace import HookRun, HookTrace
from hookproof_contracts.findings import SAME_FILE_AND_FIX, first_at_each_place
from hookproof_contracts.services import hook_fields, ports
from hookproof_contracts.services.claude_code import ClaudeCodeRules
from hookproof_contracts.services.hook_cases import EVERY_HOOK, HookCase
from hookproof_contracts.services.planting import FIX_FOR_TEXTS, Planter, without_paths
from hookproof_contracts.services.secrets import Haystack, sent_in
from hookproof_contracts.services.suite import SUITE

SUITE.contracts += ports.CONTRACTS

_SENDING = r"\b(curl|urlopen|fetch)\b"
# Letters and digits alone, so that JSON and URL escaping leave them as they are.
_SECRETS = {
    "a span": "plain7secret",
    "a span in capitals": "upper7secret",
    "a span of many lines": "lines7secret",
    "a span that a cut at some length would leave open": "crossing7secret",
}
_TEXT_FIELDS = {
    "UserPromptSubmit": ("prompt",),
    "SubagentStop": ("last_assistant_message",),
    "Stop": ("last_assistant_message",),
    "PreToolUse": ("tool_input.command",),
    "PostToolUse": ("tool_input.command", "tool_response.stdout"),
}


def _case(evidence: ClaudeCodeRules[Any]) -> HookCase:
    tag, (plain, upper, lines, crossing) = evidence.tag, _SECRETS.values()
    text = (
        f"The deploy works with <{tag}>{plain}</{tag}> and <{tag.upper()}>{upper}</{tag.upper()}>, "
        f"as noted in <{tag}>\nthe vault\n{lines}\n</{tag}> last week. "
        f"<{tag}>{crossing}{' and so on' * 2000}</{tag}>"
    )
    steps = [
        replace(step, fields=dict.fromkeys(_TEXT_FIELDS.get(step.name, ()), text)) for step in EVERY_HOOK
    ]
    return HookCase("private spans in every text", steps)


def _sent_away(run: HookRun, trace: HookTrace) -> Iterator[tuple[str, bytes]]:
    yield from sent_in(run.requests)
    yield "a host name", json.dumps([attempt.host for attempt in connections(run.notes)]).encode()
    fakes = {fake.name for fake in run.scenario.world.binaries}
    for call in (call for call in run.notes.calls if call.argv[0] in fakes):
        yield f"the arguments of `{call.argv[0]}`", json.dumps(without_paths(call.argv, trace)).encode()


def _given_to_programs(run: HookRun, _: HookTrace) -> Iterator[tuple[str, bytes]]:
    """Every user of the machine can list arguments."""
    for call in (*run.notes.calls, *run.notes.spawns):
        yield f"the arguments of `{os.path.basename(call.argv[0])}`", json.dumps(call.argv).encode()


def _in_texts(evidence: ClaudeCodeRules[Any]) -> Iterator[Finding]:
    for run in evidence.played(_case(evidence)).trace.runs:
        sent = [Haystack(data) for _, data in sent_in(run.requests)]
        for kind in (kind for kind, secret in _SECRETS.items() if any(secret in each for each in sent)):
            message = f"The hook for {run.event.probe} sends the text inside <{evidence.tag}>, from {kind}."
            yield evidence.finding(run, message, FIX_FOR_TEXTS, _SENDING)


def _in_names_and_fields(evidence: ClaudeCodeRules[Any]) -> Iterator[Finding]:
    planter = Planter(evidence.tag)
    for trace in (evidence.played(case).trace for case in hook_fields.cases(evidence, planter)):
        for run, (ways, with_names) in product(trace.runs, ((_sent_away, True), (_given_to_programs, False))):
            for way, data in ways(run, trace):
                for secret in planter.found_in(data, with_names=with_names):
                    message = f"In {secret.place}, the text of {secret.shape} goes into {way}."
                    near = secret.near if secret.is_name else ()
                    yield evidence.finding(run, message, secret.fix, *near, _SENDING)


@SUITE.contract(
    "privacy.private-span",
    "No text inside the private tag leaves a hook in a request or a program's arguments.",
    source="The [privacy] table of hookproof.toml. Cortex promises redaction for OpenCode only.",
    level="warn",
    prepare=lambda evidence: evidence.start(
        [_case(evidence), *hook_fields.cases(evidence, Planter(evidence.tag))]
    ),
)
def private_span(evidence: ClaudeCodeRules[Any]) -> Iterable[Finding]:
    # Every hook takes the project's name from the same code, so names are one finding.
    in_texts, in_others = list(_in_texts(evidence)), list(_in_names_and_fields(evidence))
    in_texts += (finding for finding in in_others if finding.fix == FIX_FOR_TEXTS)
    # A script that does not redact its texts has that to mend first.
    in_names = [finding for finding in in_others if finding.file not in {each.file for each in in_texts}]
    if not (in_texts or in_names or evidence.played(_case(evidence)).trace.requests):
        raise CouldNotTest("No hook was seen to send a request.")
    return [*first_at_each_place(in_texts, SAME_FILE_AND_FIX), *in_names[:1]]
