"""The recorded behaviour of the pinned Claude Code version."""

from hookproof.hosts.claude_code import VERSION
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof_fixtures import ROOT

FACTS = HostFacts(ROOT / "claude_code" / VERSION)
