"""A scenario may use Claude Code's names on any host. Give its steps the host's own, which pass unchanged."""

from dataclasses import replace

from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.scenarios.written import Table, WrittenScenario
from hookproof_contracts.command_hooks.gathering.translation import own_tool

_INPUT = "tool_input"


def with_own_names(facts: HostFacts, script: WrittenScenario) -> WrittenScenario:
    return replace(script, steps=tuple(replace(step, spec=_step(facts, step.spec)) for step in script.steps))


def _step(facts: HostFacts, spec: Table) -> Table:
    own, role = dict(spec), None
    if "tool" in spec:
        own["tool"], role = own_tool(facts, spec["tool"]), facts.role_of_tool(spec["tool"])
    if "event" in spec:
        if spec["event"] not in facts.events:
            own["event"] = facts.event_for(spec["event"]) or spec["event"]
        if "with" in spec:
            own["with"] = _event_fields(facts, role, spec["with"])
    elif "with" in spec and role:
        own["with"] = own_input(facts, role, spec["with"])
    if "calls" in spec:
        own["calls"] = [_step(facts, call) for call in spec["calls"]]
    return own


def own_input(facts: HostFacts, role: str | None, arguments: Table) -> Table:
    fields = facts.own_fields(role, {f"{_INPUT}.{key}": value for key, value in arguments.items()})
    return {key.removeprefix(f"{_INPUT}."): value for key, value in fields.items()}


def _event_fields(facts: HostFacts, role: str | None, fields: Table) -> Table:
    """A mapping is taken apart only where one of its keys has another name here."""
    dotted: dict[str, object] = {}
    for key, value in fields.items():
        parts = {f"{key}.{name}": part for name, part in value.items()} if isinstance(value, dict) else {}
        is_renamed = not parts.keys() <= facts.own_fields(role, parts).keys()
        dotted |= parts if is_renamed else {key: value}
    return facts.own_fields(role, dotted)
