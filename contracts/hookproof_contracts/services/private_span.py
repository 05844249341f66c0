"""Text that the user marks as private stays on the machine's own side of a hook."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from hookproof import CouldNotTest, Finding
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof_contracts.findings import SAME_FILE_AND_FIX, first_at_each_place
from hookproof_contracts.services import ports
from hookproof_contracts.services.claude_code import ClaudeCodeRules
from hookproof_contracts.services.hook_cases import EVERY_HOOK, HookCase
from hookproof_contracts.services.secrets import Haystack
from hookproof_contracts.services.suite import SUITE

SUITE.contracts += ports.CONTRACTS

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


def _sent(run: HookRun) -> bytes:
    return b" ".join(
        f"{request.target} {request.headers}".encode() + request.body for request in run.requests
    )


@SUITE.contract(
    "privacy.private-span",
    "No text inside the private tag leaves a hook in a request.",
    source="The [privacy] table of hookproof.toml. Cortex promises redaction for OpenCode only.",
    level="warn",
    prepare=lambda evidence: evidence.start([_case(evidence)]),
)
def private_span(evidence: ClaudeCodeRules[Any]) -> Iterable[Finding]:
    trace = evidence.played(_case(evidence)).trace
    if not trace.requests:
        raise CouldNotTest("No hook was seen to send a request.")
    return first_at_each_place(
        (
            evidence.finding(
                run,
                f"The hook for {run.event.probe} sends the text inside <{evidence.tag}>, from {kind}.",
                "put [REDACTED] in the place of each span before anything is sent",
                r"\b(curl|urlopen|fetch)\b",
            )
            for run in trace.runs
            for kind, secret in _SECRETS.items()
            if secret in Haystack(_sent(run))
        ),
        SAME_FILE_AND_FIX,
    )
