"""A native library's life apart from its tools' calls."""

from dataclasses import dataclass, field

from cortex_ref.sdk.wire_types import ToolDescriptor
from hookproof import CouldNotTest
from hookproof_contracts.bridge import BridgeReply
from hookproof_contracts.cortex.sdk.gathering.sandboxed_host import SandboxedHost

UNKNOWN_TOOL = "hookproof_no_such_tool"


@dataclass
class Loading:
    replies: dict[str, BridgeReply] = field(default_factory=dict)  # by step, as far as it came
    name: str = ""
    tools: list[ToolDescriptor] = field(default_factory=list)

    def at(self, step: str) -> BridgeReply:
        if step not in self.replies:
            raise CouldNotTest(f"The library does not load; see sdk.native.{list(self.replies)[-1]}.")
        return self.replies[step]


def load(host: SandboxedHost) -> Loading:
    loading, started = Loading(), host.start()
    for step in ("symbol", "version", "table"):
        loading.replies[step] = started if started.value == step else BridgeReply()
        if started.value == step:
            return loading
    loading.replies["descriptors"] = described = host.ask("describe", host.config.start_limit)
    if described.fault:
        return loading
    loading.name = described.value["name"]
    loading.tools = [ToolDescriptor.model_validate(tool) for tool in described.value["tools"]]
    loading.replies |= {
        "beyond": host.ask("descriptor", index=len(loading.tools)),
        "unknown-tool": host.ask("execute", name=UNKNOWN_TOOL, tool_input={}),
        "another version": host.ask("init_for_another_version"),
        "drop": host.ask("drop"),
    }
    return loading
