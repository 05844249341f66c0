"""Authors' scenarios for a package: its skills as the loader reads them, and its servers."""

from collections.abc import Sequence

from cortex_ref.agent_plugins.package import inspect
from hookproof import Target
from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.server import Server
from hookproof.scenarios.player import PluginFault, StepResult
from hookproof_contracts.agent_plugins.evidence import PackageEvidence
from hookproof_contracts.agent_plugins.names import HOST
from hookproof_contracts.mcp import player


class PackagePlayer(player.McpPlayer):
    host = HOST
    world_keys = ("server",)  # no client need pass on a variable of the user's
    lists = ("skills", "tools")

    def servers(self, target: Target, lab: Lab) -> Sequence[Server]:
        return PackageEvidence(target, lab).servers()

    def skills(self) -> StepResult:
        package = inspect(self.target.root)
        if package.manifest is None:
            return StepResult(faults=[PluginFault("The loader rejects the package.", is_of_loading=True)])
        return player.listing(
            {skill.name: skill.frontmatter.fields.get("description") for skill in package.skills}
        )
