"""Authors' scenarios for a package: its skills as the loader reads them, and its servers."""

from collections.abc import Sequence

from cortex_ref.agent_plugins.package import inspect
from hookproof import Target
from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.server import Server
from hookproof.scenarios.step_results import PluginFault, StepResult, listing
from hookproof_contracts.agent_plugins.evidence import PackageEvidence
from hookproof_contracts.agent_plugins.names import HOST
from hookproof_contracts.mcp.player import McpPlayer


def player_for(target: Target) -> McpPlayer:
    # No `env`, since no client need pass on a variable of the user's.
    return McpPlayer(target, HOST, _servers, _skills, world_keys=("server",))


def _servers(target: Target, lab: Lab) -> Sequence[Server]:
    return PackageEvidence(target, lab).servers()


def _skills(target: Target) -> StepResult:
    package = inspect(target.root)
    if package.manifest is None:
        return StepResult(faults=[PluginFault("The loader rejects the package.", is_of_loading=True)])
    return listing({skill.name: skill.frontmatter.fields.get("description") for skill in package.skills})
