"""Each stdio server can be started as a client starts it, and then keeps the MCP contracts."""

import re
from collections.abc import Iterator

from cortex_ref.agent_plugins.launch import Entry
from hookproof import Finding, NotExercised
from hookproof_contracts.agent_plugins.study import Study
from hookproof_contracts.agent_plugins.suite import SUITE, specified
from hookproof_contracts.mcp_wire import adopt
from hookproof_contracts.mcp_wire.study import Study as Wire

_WANTS_VARIABLE = re.compile(r"did not start without (`(?!PLUGIN_(ROOT|DATA)`)\w+`)")


def _local(study: Study) -> dict[str, Entry]:
    local = {name: entry for name, entry in study.package.servers.items() if entry["type"] == "stdio"}
    if not local:
        raise NotExercised("No stdio server loads.")
    return local


@SUITE.contract(
    "agent-plugin.mcp.launch",
    "A bundled program is named by a `./` path and can be run, and its working folder exists.",
    source=specified("7.2.1", "7.2.2"),
)
def launch(study: Study) -> Iterator[Finding]:
    for name, entry in _local(study).items():
        from hookproof_contracts.agent_plugins.servers import launch_faults

        for at, what, fix in launch_faults(entry, study.root):
            yield study.about_server(name, at, f"{what}, so it cannot be started (§7.2.1).", fix)


@SUITE.contract(
    "agent-plugin.mcp.ambient",
    "A server starts without any variable of the user's.",
    source=specified("9.1"),
)
def ambient(study: Study) -> Iterator[Finding]:
    local = _local(study)
    subjects = [each for each in study.wire.subjects if each.server.name in local]
    for subject in subjects:
        if subject.cause and (wanted := _WANTS_VARIABLE.match(subject.cause.message)):
            message = f"does not start without {wanted[1]}, and a client need not pass that on (§9.1)."
            fix = "give it a value in `env`; for a secret, start without it, and read a file in PLUGIN_DATA"
            yield study.about_server(subject.server.name, (), message, fix)
    if not any(subject.probe.work[0].version for subject in subjects):
        raise NotExercised("No server starts; see mcp.start.")


def _wire(study: Study) -> Wire:
    if not study.package.servers:
        raise NotExercised("No MCP server loads.")
    return study.wire


adopt(SUITE, _wire, env_fix="give it what it needs in its `env` in mcp.json")
