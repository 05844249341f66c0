"""Where a check saw the hooks say or decide something, as an author's steps."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.trace import HookFiring, HookTrace
from hookproof.scenarios.player import Notable
from hookproof.scenarios.written import Table

_LONGEST_STEP = 500  # characters; a longer one is a probe, and no example


def notable_in(facts: HostFacts, traces: Sequence[HookTrace]) -> Iterator[Notable]:
    firings = [f for trace in traces if not trace.scenario.setting for f in trace.firings if f.runs]
    # Later hooks often read what the session's start has stored.
    start = [{"session": "start"}] * any(facts.events[f.event.name].role == "SessionStart" for f in firings)
    for firing in firings:
        outcome, role = firing.outcome, facts.events[firing.event.name].role
        if outcome.deliveries or outcome.effect != "none" or outcome.updated_input:
            step = _step(firing, role)
            if len(json.dumps(step, default=str)) <= _LONGEST_STEP:
                yield Notable(role, [step] if role == "SessionStart" else [*start, step], outcome)


def _step(firing: HookFiring, role: str) -> Table:
    event = firing.event
    fields = {key: value for key, value in event.fields.items() if key != "tool_calls"}
    step: dict[str, Any] = {
        "event": event.name,
        "tool": event.tool,
        "recording": event.variant,
        "with": fields,
    }
    if role == "PreToolUse" and not event.variant and all(key.startswith("tool_input.") for key in fields):
        step = {"tool": event.tool, "with": {key.partition(".")[2]: value for key, value in fields.items()}}
    elif (
        role == "UserPromptSubmit" and not event.variant and fields.keys() == {"prompt"} and fields["prompt"]
    ):
        step = {"prompt": str(fields["prompt"])}
    elif role == "SessionStart" and event.variant == "startup" and not fields:
        step = {"session": "start"}
    return json.loads(json.dumps({key: value for key, value in step.items() if value}, default=str))  # type: ignore[no-any-return]
