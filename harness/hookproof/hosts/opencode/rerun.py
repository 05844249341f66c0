"""The `hookproof fire` command line that repeats one call."""

import json
from collections.abc import Iterator
from shlex import join

from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.scenario import Turn
from hookproof.hosts.opencode.trace import Call, OpenCodeTrace

LOAD = "load"  # what `fire` calls these:
PARTS_OF_LOAD = ("import", "factory", "setup", "transform")


def rerun_command(path: str, trace: OpenCodeTrace, call: Call | None) -> str | None:
    """None where no single event shows it."""
    world = trace.scenario.world
    if call is None or world.responder or world.taken_ports or world.providers:
        return None
    return join(["hookproof", "fire", path, *_event(trace, call), *world.arguments])


def _event(trace: OpenCodeTrace, call: Call) -> Iterator[str]:
    if call.hook in PARTS_OF_LOAD:
        yield LOAD
        return
    yield {"event": call.about, "execute": facts.AFTER}.get(call.hook, call.hook)
    step, tool_call = trace.step_of(call), trace.tool_call_of(call)
    if call.hook in (facts.BEFORE, facts.AFTER, "execute"):
        yield from ("--tool", call.about)
        if tool_call and tool_call.tool == call.about:
            yield from ("--recording", tool_call.variant) if tool_call.variant else ()
            for key, value in tool_call.args.items():
                yield from _set(f"args.{key}", value)
            if tool_call.result and call.hook == facts.AFTER and call.about != "task":
                yield from _set("output" if call.about in facts.TOOLS else "content.0.text", tool_call.result)
    elif call.hook == facts.MESSAGE and isinstance(step, Turn):
        first = step.parts[0]
        yield from _set("parts.0.text", first) if isinstance(first, str) else ("--recording", "file")


def _set(key: str, value: object) -> tuple[str, str]:
    return "--set", f"{key}={value if isinstance(value, str) else json.dumps(value)}"
