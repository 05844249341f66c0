"""Copilot CLI, for the contracts and commands that all hosts of command hooks share."""

from hookproof.hosts.command_hooks.adapter import Adapter
from hookproof.hosts.copilot.facts import FACTS
from hookproof.hosts.copilot.host import SimulatedCopilot
from hookproof.hosts.copilot.loading import load

ADAPTER = Adapter(FACTS, load, SimulatedCopilot)
