"""Codex, for the contracts and commands that all hosts of command hooks share."""

from hookproof.hosts.codex.facts import FACTS
from hookproof.hosts.codex.host import SimulatedCodex
from hookproof.hosts.codex.loading import load
from hookproof.hosts.command_hooks.adapter import Adapter

ADAPTER = Adapter(FACTS, load, SimulatedCodex)
