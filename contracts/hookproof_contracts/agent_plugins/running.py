"""Each stdio server can be started as a client starts it, and then keeps the MCP contracts."""

from collections.abc import Iterator

from cortex_ref.agent_plugins.launch import Entry
from hookproof import CouldNotTest, Finding, NotExercised
from hookproof_contracts.agent_plugins.evidence import PackageEvidence
from hookproof_contracts.agent_plugins.names import specified
from hookproof_contracts.agent_plugins.servers import launch_faults
from hookproof_contracts.agent_plugins.suite import SUITE
from hookproof_contracts.mcp import adopt
from hookproof_contracts.mcp.evidence import McpEvidence


def _local(evidence: PackageEvidence) -> dict[str, Entry]:
    local = {name: entry for name, entry in evidence.package.servers.items() if entry["type"] == "stdio"}
    if not local:
        raise NotExercised("No stdio server loads.")
    return local


@SUITE.contract(
    "agent-plugin.mcp.launch",
    "A bundled program is named by a `./` path and can be run, and its working folder exists.",
    source=specified("7.2.1", "7.2.2"),
)
def launch(evidence: PackageEvidence) -> Iterator[Finding]:
    for name, entry in _local(evidence).items():
        for at, what, fix in launch_faults(entry, evidence.root):
            yield evidence.about_server(name, at, f"{what}, so it cannot be started (§7.2.1).", fix)


def _prepare_ambient(evidence: PackageEvidence) -> Iterator[None]:
    _local(evidence)
    for subject in evidence.wire.subjects:
        subject.variables_are_reported = True
    return evidence.wire.gather()


@SUITE.contract(
    "agent-plugin.mcp.ambient",
    "A server starts without any variable of the user's.",
    source=specified("9.1"),
    prepare=_prepare_ambient,
)
def ambient(evidence: PackageEvidence) -> Iterator[Finding]:
    local = _local(evidence)
    subjects = [each for each in evidence.wire.subjects if each.server.name in local]
    for subject in subjects:
        if subject.cause and subject.cause.variables:
            wanted = ", ".join(f"`{name}`" for name in subject.cause.variables)
            message = f"does not start without {wanted}, and a client need not pass that on (§9.1)."
            fix = "give it a value in `env`; for a secret, start without it, and read a file in PLUGIN_DATA"
            yield evidence.about_server(subject.server.name, (), message, fix)
    if not any(not subject.cause and subject.records[0].version for subject in subjects):
        raise CouldNotTest("No server starts; see mcp.start.")


def _wire(evidence: PackageEvidence) -> McpEvidence:
    if not evidence.package.servers:
        raise NotExercised("No MCP server loads.")
    return evidence.wire


adopt(SUITE, _wire, env_fix="give it what it needs in its `env` in mcp.json")
