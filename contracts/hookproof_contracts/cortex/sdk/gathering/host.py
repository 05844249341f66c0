"""The calls of a plugin's tools as a trace."""

from shlex import join

from cortex_ref.sdk.manifest import ProcessTool
from hookproof.model.activity import Completed, Connection
from hookproof.model.host import Host
from hookproof.model.outcome import Delivery, Outcome
from hookproof.model.scenario import Conversation, Event
from hookproof.model.trace import Firing, Handler, Run, Trace
from hookproof_contracts.cortex.sdk.gathering.calls import Tool, ToolResult
from hookproof_contracts.cortex.sdk.names import MANIFEST


class SdkHost(Host[Conversation[tuple[Tool, ToolResult]], Trace]):
    def _play(self, scenario: Conversation[tuple[Tool, ToolResult]]) -> Trace:
        return Trace(scenario, [_firing(tool, done) for tool, done in scenario.talk()])


def _firing(tool: Tool, done: ToolResult) -> Firing:
    command = join([tool.command, *tool.args]) if isinstance(tool, ProcessTool) else "the library"
    event = Event(tool.name, probe=done.case.label)
    run = Run(
        Handler(command, MANIFEST),
        event,
        done.case.input,
        Completed(done.stdout, done.stderr, done.exit, seconds=done.seconds),
        result=f"over {done.exceeded}" if done.exceeded else done.fault or "ok",
        went_wrong=bool(done.fault or done.exceeded),
        error=done.message or None,
        connections=[Connection(host, 0) for host in done.hosts],
    )
    said = [Delivery("model", done.output)] if done.output else []
    return Firing(
        event, done.case.input, Outcome("tool_error" if done.is_error else "tool_result", said), [run]
    )
