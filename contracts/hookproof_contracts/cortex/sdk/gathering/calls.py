"""One call of a tool in the sandbox, and what came of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from cortex_ref.sdk.manifest import ProcessTool
from cortex_ref.sdk.wire_types import ToolDescriptor
from hookproof.fakes.network import TRUST_VARIABLES
from hookproof.sandbox.clock import MOST_LOST
from hookproof_contracts.bridge import BridgeReply
from hookproof_contracts.cortex.sdk.gathering.inputs import ToolInput
from hookproof_contracts.cortex.sdk.gathering.sandboxed_host import HANG, SandboxedHost

Tool = ProcessTool | ToolDescriptor
TIMEOUT = "timeout_secs"
LONGEST_WAIT = 30  # seconds, whatever the tool declares
_SLACK = 2  # times the slowdown that was seen, for a tool that was kept from the processor
_TRACERS = ("PYTHONPATH", "NODE_OPTIONS", "CURL_HOME")


@dataclass(frozen=True)
class ToolResult:
    case: ToolInput
    output: str = ""
    is_error: bool = False
    media: int = 0
    fault: str = ""
    message: str = ""
    stderr: str = ""
    hosts: tuple[str, ...] = ()
    exceeded: str | None = None
    seconds: float = 0
    cpu_seconds: float = 0  # of a native call
    # Of a process alone:
    exit: int = 0
    stdout: str = ""
    answer: Mapping[str, str] = field(default_factory=dict)  # the start of each value, as JSON
    longest_stream: int = 0
    starved_seconds: float = 0
    refused_request: bool = False
    held_output: bool = False

    @property
    def worked(self) -> bool:
        return not (self.is_error or self.fault or self.exceeded)

    @property
    def said(self) -> str:
        return self.stderr if self.exit else f"{self.stderr}\n{self.output}"

    @property
    def own_seconds(self) -> float:
        return self.seconds - self.starved_seconds


def wait_for(tool: Tool, host: SandboxedHost) -> float:
    limit = host.config.call_limit
    return min(tool.timeout_secs, max(limit, LONGEST_WAIT)) if tool.timeout_secs else limit


def call(tool: Tool, case: ToolInput, host: SandboxedHost) -> ToolResult:
    wait = wait_for(tool, host)
    if isinstance(tool, ToolDescriptor):
        done = _call_of(case, host.ask("execute", wait, name=tool.name, tool_input=case.input))
        return replace(done, exceeded=TIMEOUT) if done.fault == HANG or done.cpu_seconds > wait else done
    done = _run(tool, case, host, wait)
    if done.exceeded == TIMEOUT and done.own_seconds < 0.8 * wait:  # a slow machine is not a hang
        slowdown = done.seconds / max(done.own_seconds, 0.01)
        done = _run(tool, case, host, min(wait * slowdown * _SLACK, wait + MOST_LOST))
        return replace(done, exceeded=done.exceeded or TIMEOUT) if done.own_seconds > wait else done
    return done


def _run(tool: ProcessTool, case: ToolInput, host: SandboxedHost, seconds: float) -> ToolResult:
    host.start()
    steering = [
        name
        for name in host.environment
        if name.lower().endswith("_proxy")
        or ((not host.is_confined or host.is_staged) and name.startswith(("HOOKPROOF_", *_TRACERS)))
        or (host.is_staged and name in TRUST_VARIABLES)
    ]
    changes = {"inherit_env": [*tool.inherited, *steering], TIMEOUT: max(1, round(seconds))}
    declared = tool.model_dump() | changes
    reply = host.ask("run", seconds + LONGEST_WAIT, tool=declared, tool_input=case.input)
    done = _call_of(case, reply)
    # The host's own figure misses the short programs that a script starts.
    return replace(done, starved_seconds=max(done.starved_seconds, reply.starved))


def _call_of(case: ToolInput, reply: BridgeReply) -> ToolResult:
    told = ToolResult(case, fault=reply.fault, message=reply.message, stderr=reply.stderr, hosts=reply.hosts)
    return replace(told, **(reply.value if isinstance(reply.value, dict) else {}))
