"""Scenarios are planned with the shared names of events, tools and fields. Give them a host's own."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.scenario import Step, ToolCall, Turn
from hookproof.model.scenario import Event

PROBED_TOOLS = ("Bash", "Read", "Write", "Edit", "Agent")


def for_host(facts: HostFacts, steps: Iterable[Step]) -> Iterator[Step]:
    """Without those that the host has no event or tool for. Its own names pass unchanged."""
    for step in steps:
        match step:
            case Event():
                yield from _event(facts, step)
            case ToolCall():
                yield from _calls(facts, [step])
            case Turn():
                yield replace(step, calls=[*_calls(facts, step.calls)])
            case _:
                yield step


def _event(facts: HostFacts, event: Event) -> Iterator[Event]:
    name = event.name if event.name in facts.events else facts.event_for(event.name)
    if name and facts.is_recorded(name) and _has_tool(facts, event.tool):
        # "startup" also says where the session starts, so it needs no recording of its own.
        known = ["startup", *(variant.rpartition(".")[2] for variant in facts.variants(name))]
        variant = event.variant if event.variant in known else None
        fields = facts.events[name].sendable(facts.own_fields(event.tool, event.fields))
        if fields or not event.fields:
            yield replace(
                event,
                name=name,
                tool=event.tool and own_tool(facts, event.tool),
                variant=variant,
                fields=fields,
            )


def _calls(facts: HostFacts, calls: Iterable[ToolCall]) -> Iterator[ToolCall]:
    for call in calls:
        if _has_tool(facts, call.tool):
            fields, inner = facts.own_fields(call.tool, call.fields), [*_calls(facts, call.inner)]
            yield replace(call, tool=own_tool(facts, call.tool), fields=fields, inner=inner)


def _has_tool(facts: HostFacts, tool: str | None) -> bool:
    return tool not in PROBED_TOOLS or facts.tool_for(tool) is not None


def own_tool(facts: HostFacts, tool: str) -> str:
    if of_a_server := re.fullmatch(r"mcp__(.+?)__(.+)", tool):
        return facts.mcp_name.format(server=of_a_server[1], tool=of_a_server[2])
    return facts.tool_for(tool) or tool
