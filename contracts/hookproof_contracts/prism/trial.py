"""One run of a plugin under the reference manager: start, list, call, disable, and start again confined."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.inputs import good_arguments
from hookproof.hosts.mcp.record import Json, Record, member
from hookproof_contracts.bridge import BridgeReply
from hookproof_contracts.prism.layout import PluginLayout
from hookproof_contracts.prism.sandboxed_manager import start_manager

_MOST_TOOLS = 100
_MOST_MISHAPS = 2  # each costs a start or a long wait


@dataclass
class ManagerTrial:
    record: Record
    listing: BridgeReply
    calls: dict[str, BridgeReply] = field(default_factory=dict)
    confined: BridgeReply | None = None
    wanted_a_host: bool = False  # while it was confined


def run_trial(layout: PluginLayout, lab: Lab) -> ManagerTrial:
    def may_call(tool: Json) -> bool:
        is_named = any(fnmatchcase(tool["name"], glob) for glob in layout.server.config.call)
        return (
            is_named or lab.sandboxes.is_confined or member(tool, "annotations").get("readOnlyHint") is True
        )

    with start_manager(layout, lab) as manager:
        manager.register(confined=False)
        trial, mishaps = ManagerTrial(manager.client.record, manager.ask("tools")), 0
        for tool in [*filter(may_call, trial.listing.value or ())][:_MOST_TOOLS]:
            arguments = good_arguments(member(tool, "inputSchema"))
            trial.calls[tool["name"]] = outcome = manager.ask("call", tool=tool["name"], arguments=arguments)
            mishaps += outcome.fault not in ("", "rejected", "protocol")
            if mishaps >= _MOST_MISHAPS or not manager.client.has_room:
                break
        manager.ask("disable")
        if layout.can_be_confined and not trial.listing.fault and not layout.unkeepable_grant():
            manager.register(confined=True)
            trial.confined = manager.ask("tools")
            trial.wanted_a_host = bool(manager.ask("records", event="network").value)
    return trial
