"""Authors' scenarios for a CortexPrism plugin: its server, started as the manager starts it."""

from collections.abc import Sequence

from hookproof import NotExercised, Target
from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.server import Server
from hookproof_contracts.mcp import player
from hookproof_contracts.prism.evidence import PrismEvidence
from hookproof_contracts.prism.names import HOST


class PrismPlayer(player.McpPlayer):
    host = HOST

    def servers(self, target: Target, lab: Lab) -> Sequence[Server]:
        evidence = PrismEvidence(target, lab)
        if evidence.faults:
            return []
        if evidence.manifest.transport != "stdio":
            raise NotExercised("Scenarios are played only on a server that speaks stdio.")
        return [evidence.layout.server]
