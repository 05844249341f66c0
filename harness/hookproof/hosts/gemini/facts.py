"""The recorded behaviour of the pinned Gemini CLI version."""

from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.gemini import VERSION
from hookproof_fixtures import ROOT

FACTS = HostFacts(ROOT / "gemini" / VERSION)
