"""The calls of one tool as a timeline."""

from collections.abc import Sequence
from shlex import join

from cortex_ref.sdk.manifest import ProcessTool
from hookproof.common.words import as_json
from hookproof.model.timeline import Handling, Moment, Timeline
from hookproof_contracts.cortex.sdk.gathering.calls import Tool, ToolRun


def timeline_of(name: str, tool: Tool, calls: Sequence[ToolRun]) -> Timeline:
    return Timeline(name, [moment_of(tool, done) for done in calls])


def moment_of(tool: Tool, done: ToolRun) -> Moment:
    is_process = isinstance(tool, ProcessTool)
    ending = f"exit {done.exit}" if is_process else "returned"
    handling = Handling(
        join([tool.command, *tool.args]) if isinstance(tool, ProcessTool) else "the library",
        f"over {done.exceeded}" if done.exceeded else done.fault or ending,
        bool(done.fault or done.exceeded),
        done.stdout,
        done.stderr,
        done.message,
        done.seconds,
    )
    return Moment(
        f"{tool.name} ({done.case.label})",
        as_json(done.case.input),
        [handling],
        "tool_error" if done.is_error else "",
        model=[done.output] if done.output else [],
        network=[f"tried {host}" for host in done.hosts],
    )
