"""Authors' scenarios for a CortexPrism plugin: its server, started as the manager starts it."""

from collections.abc import Sequence

from hookproof import CouldNotTest, Target
from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.server import Server
from hookproof_contracts.mcp.player import McpPlayer
from hookproof_contracts.prism.evidence import PrismEvidence
from hookproof_contracts.prism.names import HOST


def player_for(target: Target) -> McpPlayer:
    return McpPlayer(target, HOST, _servers)


def _servers(target: Target, lab: Lab) -> Sequence[Server]:
    evidence = PrismEvidence(target, lab)
    if evidence.faults:
        return []
    if evidence.manifest.transport != "stdio":
        raise CouldNotTest("Scenarios are played only on a server that speaks stdio.")
    return [evidence.layout.server]
