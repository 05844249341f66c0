"""Counting tool calls. However a plugin shows its count, only a counted call makes a difference."""

import re
from collections.abc import Iterator

from hookproof import Finding, NotExercised
from hookproof.hosts.opencode.facts import MCP_TOOL
from hookproof.hosts.opencode.scenario import Delete, Open, Step, ToolCall, Turn
from hookproof.hosts.opencode.trace import OpenCodeTrace
from hookproof_contracts.cortex.memory.opencode.evidence import OpenCodeMemoryEvidence
from hookproof_contracts.cortex.memory.opencode.suite import contract
from hookproof_contracts.cortex.names import SPECIFICATION
from hookproof_contracts.cortex.tools.catalogue import EVERY_TOOL
from hookproof_contracts.services.cases import playing
from hookproof_contracts.services.opencode import OpenCodeCase

_NONE = "no tool"
_OTHERS = {"bash": "`bash`", MCP_TOOL: "another server's MCP tool"}
# The host puts the server's name before the tool's own.
_CORTEX_TOOLS = [f"cortex_{tool}" for tool in sorted(EVERY_TOOL)]
_VOLATILE = re.compile(r"(ses|msg|call|prt)_\w+|\d{4}-\d\d-\d\dT[\d:.]+|\d{10,}|\d+(\.\d+)? ?ms\b")
_NEAR = r"CORTEX_TOOLS", r"""["']tool\.execute\.after"""


def _session(tool: str) -> list[Step]:
    """Resumed and with a short prompt, so that a plugin which registers sessions late shows the call too."""
    calls = [] if tool == _NONE else [ToolCall(tool)]
    return [Open(tool, "A greeting", resumed=True), Turn(["ok"], calls, tool), Delete(tool)]


_ONE_CALL_EACH = OpenCodeCase(
    "one tool call in each session",
    [step for tool in ("glob", _NONE, *_OTHERS, *_CORTEX_TOOLS) for step in _session(tool)],
)


def _shown(trace: OpenCodeTrace, tool: str) -> list[str]:
    """What the plugin sent and logged for the session of one tool."""
    session = trace.session(tool)
    sent = (f"{request.target} {request.body.decode(errors='replace')}" for request in trace.requests)
    logs = (note for call in trace.calls if call.session == session for note in call.notes)
    logged = (
        str(note.details.get("body") or note["text"])
        for note in logs
        if note.kind == "print" or note.details.get("method") == "app.log"
    )
    return sorted(_VOLATILE.sub("", text) for text in (*(text for text in sent if session in text), *logged))


def _counted(evidence: OpenCodeMemoryEvidence, tools: list[str]) -> list[str]:
    trace = evidence.played(_ONE_CALL_EACH).trace
    return [tool for tool in tools if _shown(trace, tool) != _shown(trace, _NONE)]


def _require_a_count(evidence: OpenCodeMemoryEvidence) -> None:
    if not _counted(evidence, [*_OTHERS, *_CORTEX_TOOLS]):
        raise NotExercised("No tool call changes anything that the plugin sends or logs.")


@contract(
    "cortex.opencode.tool-count",
    "Calls of built-in tools and of other servers' tools are counted.",
    source=SPECIFICATION,
    prepare=playing(_ONE_CALL_EACH),
)
def tool_count(evidence: OpenCodeMemoryEvidence) -> Iterator[Finding]:
    _require_a_count(evidence)
    counted = _counted(evidence, list(_OTHERS))
    for name in [name for tool, name in _OTHERS.items() if tool not in counted][:1]:
        yield evidence.finding(
            f"A call of {name} is not counted.", "pass over Cortex's own tools alone", *_NEAR
        )


@contract(
    "cortex.opencode.allowlist",
    "No Cortex tool of any profile or mode is counted, under the name that the host gives it.",
    source=SPECIFICATION,
    prepare=playing(_ONE_CALL_EACH),
)
def allowlist(evidence: OpenCodeMemoryEvidence) -> Iterator[Finding]:
    _require_a_count(evidence)
    if counted := _counted(evidence, _CORTEX_TOOLS):
        which = (
            "Every Cortex tool" if counted == _CORTEX_TOOLS else ", ".join(f"`{tool}`" for tool in counted)
        )
        fix = f"list each under the host's name for it, such as `{counted[0]}`"
        yield evidence.finding(f"{which} is counted as the agent's own work.", fix, *_NEAR)
