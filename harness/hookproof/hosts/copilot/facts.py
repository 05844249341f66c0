"""The recorded behaviour of the pinned Copilot CLI version."""

from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.copilot import VERSION
from hookproof_fixtures import ROOT

FACTS = HostFacts(ROOT / "copilot" / VERSION)
