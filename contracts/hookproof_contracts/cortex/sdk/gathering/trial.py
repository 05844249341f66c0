"""All the calls that one tool is given."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from cortex_ref.sdk.manifest import ProcessTool
from hookproof.model.scenario import Conversation
from hookproof.source.variables import VariableRead
from hookproof_contracts.bridge import BridgeReply
from hookproof_contracts.cortex.sdk.gathering.calls import Tool, ToolResult, call, wait_for
from hookproof_contracts.cortex.sdk.gathering.host import SdkHost
from hookproof_contracts.cortex.sdk.gathering.inputs import cases_for
from hookproof_contracts.cortex.sdk.gathering.sandboxed_host import CRASH, SandboxedHost
from hookproof_contracts.cortex.sdk.gathering.variables import declared_and_lacked, needed
from hookproof_contracts.mcp.causes import Diagnosis

_ULIMIT = """case "$0" in /*) program=$0 ;; *) program=$PWD/$0 ;; esac
ulimit -v "$1"; cd "$2" && shift 2 && exec "$program" "$@"
"""


@dataclass
class ToolTrial:
    tool: Tool
    waited: float  # seconds, at most, for one call
    calls: list[ToolResult] = field(default_factory=list)
    diagnoses: list[Diagnosis | None] = field(default_factory=list)  # for each call, what this machine lacks
    code: list[str] = field(default_factory=list)  # the text of its scripts
    unset: list[str] = field(default_factory=list)  # variables that it declares, and fails without
    needs: list[str] = field(default_factory=list)  # variables that it does not declare
    in_address_space: ToolResult | None = None  # under upstream's kind of memory limit
    together: BridgeReply | None = None
    overread: list[str] | None = None  # its answers without a NUL after each buffer, and with one

    @property
    def valid(self) -> list[ToolResult]:
        return [done for done in self.calls if done.case.is_valid]

    @property
    def success(self) -> ToolResult | None:
        return next((done for done in self.valid if done.worked), None)

    @property
    def failure(self) -> ToolResult | None:
        return next((done for done in self.valid if not done.worked and not done.exceeded), None)


def try_tool(tool: Tool, reads: Sequence[VariableRead], host: SandboxedHost) -> ToolTrial:
    trial = ToolTrial(tool, wait_for(tool, host))
    SdkHost(host.lab.traces).play(
        Conversation(f"the tool {tool.name}", partial(_call_with_each_input, trial, host))
    )
    if isinstance(tool, ProcessTool):
        if trial.failure:
            trial.unset = declared_and_lacked(tool, trial.failure, host)
            trial.needs = needed(tool, trial.failure, reads, host)
        if trial.success and tool.max_memory_bytes and sys.platform == "linux":
            trial.in_address_space = call(_limited(tool, tool.max_memory_bytes), trial.success.case, host)
    elif sound := list(filter(_is_repeatable, trial.valid)):
        inputs = [done.case.input for done in sound]
        seconds = trial.waited + 48 * sound[0].seconds
        probed = host.ask("overreads", seconds, name=tool.name, tool_input=inputs[0])
        trial.overread = None if probed.fault else probed.value
        # Three rounds alone, and one of eight threads that may take turns.
        seconds = trial.waited + 2 * (3 * len(inputs) + 16) * max(done.seconds for done in sound)
        trial.together = host.ask("together", seconds, name=tool.name, inputs=inputs)
    return trial


def _call_with_each_input(trial: ToolTrial, host: SandboxedHost) -> list[tuple[Tool, ToolResult]]:
    for case in cases_for(trial.tool.input_schema):
        trial.calls.append(done := call(trial.tool, case, host))
        # Each further call would cost another start, or another long wait.
        if (done.exceeded or done.fault in (CRASH, "start")) and not (case.is_large and trial.success):
            break
    return [(trial.tool, done) for done in trial.calls]


def _is_repeatable(done: ToolResult) -> bool:
    return not (done.fault or done.exceeded or done.case.is_large or done.case.is_edge)


def _limited(tool: ProcessTool, size: int) -> ProcessTool:
    arguments = ["-c", _ULIMIT, tool.command, str(size // 1024), tool.working_dir, *tool.args]
    return tool.model_copy(update={"command": "/bin/sh", "args": arguments, "working_dir": "."})
