"""Gemini CLI, for the contracts and commands that all hosts of command hooks share."""

from hookproof.hosts.command_hooks.adapter import Adapter
from hookproof.hosts.gemini.facts import FACTS
from hookproof.hosts.gemini.host import SimulatedGemini
from hookproof.hosts.gemini.loading import load

ADAPTER = Adapter(FACTS, load, SimulatedGemini)
