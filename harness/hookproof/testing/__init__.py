"""Scenarios in Python. The names in `__all__` are public, and keep working in later releases."""

from hookproof.scenarios.programs import Spawn
from hookproof.testing.in_process.mount import Traffic
from hookproof.testing.played import Played, Sent
from hookproof.testing.plugin import Plugin, PluginBroke
from hookproof.testing.steps import (
    Step,
    call,
    command,
    each,
    event,
    listing,
    prompt,
    run,
    session,
    subagent,
    tool,
    wait,
)
from hookproof.testing.world import World

__all__ = [
    "Played",
    "Plugin",
    "PluginBroke",
    "Sent",
    "Spawn",
    "Step",
    "Traffic",
    "World",
    "call",
    "command",
    "each",
    "event",
    "listing",
    "prompt",
    "run",
    "session",
    "subagent",
    "tool",
    "wait",
]
