"""From what a process tool did to its result."""

import signal
from contextlib import suppress

from cortex_ref.sdk.errors import BrokenPlugin
from cortex_ref.sdk.manifest import ProcessTool
from cortex_ref.sdk.process import DEFAULT_TIMEOUT, FinishedProcess
from cortex_ref.sdk.wire_types import LoneSurrogate, ToolResult, parse_json, validated

_LIMITS = {
    "timeout_secs": "timed out after {} s",
    "max_output_bytes": "wrote more than {} bytes of output",
    "max_memory_bytes": "used more than {} bytes of memory",
    "max_cpu_secs": "used more than {} s of CPU time",
}


def result_of(run: FinishedProcess, tool: ProcessTool) -> ToolResult:
    """A limit or a failed exit is a result with `is_error`. An answer outside the protocol is raised."""
    if run.exceeded:
        limit = getattr(tool, run.exceeded) or (DEFAULT_TIMEOUT if run.exceeded == "timeout_secs" else 0)
        return ToolResult.error(f"{tool.name} {_LIMITS[run.exceeded].format(limit)} ({run.exceeded})")
    if run.exit:
        return ToolResult.error(
            run.stderr.decode(errors="replace").strip() or f"{tool.name} {ending(run.exit)}"
        )
    return decode(run.stdout.decode(errors="replace"))


def ending(exit: int) -> str:
    with suppress(ValueError):
        return f"was killed by {signal.Signals(-exit).name}"
    return f"exited with status {exit}"


def decode(stdout: str) -> ToolResult:
    try:
        answer = parse_json(stdout) if stdout.strip() else ""
    except LoneSurrogate as error:
        raise BrokenPlugin("result", f"on stdout, {error}; cut text only between characters") from None
    except ValueError as error:
        raise BrokenPlugin("result", f"stdout is not one JSON value ({error}): {stdout[:80]!r}") from None
    if isinstance(answer, str):
        answer = {"output": answer}
    if isinstance(answer, dict):
        answer |= {"is_error": answer.get("is_error") is True, "media": answer.get("media") or []}
    return validated(ToolResult, answer, "the answer", "result")
