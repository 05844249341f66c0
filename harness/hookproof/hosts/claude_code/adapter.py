"""Claude Code, for the contracts and commands that all hosts of command hooks share."""

from hookproof.hosts.claude_code.choice import open_host
from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.claude_code.loading import load
from hookproof.hosts.command_hooks.adapter import Adapter

ADAPTER = Adapter(FACTS, load, open_host)
