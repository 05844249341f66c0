"""What a transcript holds, as the steps of a scenario file."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.claude_code.transcript_reader import Answer, Call, Compacted, Entry, Prompt, Record
from hookproof.hosts.command_hooks.matching import PATH_FIELDS
from hookproof.hosts.command_hooks.payloads import HOME, PROJECT, sent_fields
from hookproof.hosts.command_hooks.trace import HookFiring, WorldPaths

_AFTER = {"succeeded": "PostToolUse", "failed": "PostToolUseFailure"}


def written_steps(
    entry: Entry | str, inner: Sequence[Call], firings: Sequence[HookFiring], places: WorldPaths
) -> list[Record]:
    """A text stands for the session's `start` or `end`. `inner` are the calls of a subagent."""
    heard = {firing.event.name for firing in firings if firing.runs}
    steps: list[Record]
    match entry:
        case Prompt():
            steps = [{"event": "UserPromptSubmit", "with": {"prompt": entry.text}}]
            for firing in firings:
                if firing.event.name == "UserPromptExpansion" and firing.runs:
                    typed = {
                        key: firing.event.fields[key] for key in ("command_name", "command_args", "prompt")
                    }
                    steps.append({"event": firing.event.name, "with": typed})
        case Answer():
            steps = [{"event": "Stop", "with": {"last_assistant_message": entry.text}}] * ("Stop" in heard)
        case Call():
            steps = [_call(entry, heard, places)]
            kind = entry.input.get("subagent_type") or "general-purpose"
            steps += (step for call in inner for step in _in_a_subagent(call, kind, heard, places))
        case Compacted():
            steps = [{"session": "compact"}]
        case _:
            steps = [{"session": entry}] * bool(heard)
    written: list[Record] = json.loads(json.dumps(steps).replace(HOME, "~"))
    return written


def _call(call: Call, heard: set[str], places: WorldPaths) -> Record:
    tool = FACTS.tool_aliases.get(call.tool, call.tool)
    known = sent_fields(FACTS, "PreToolUse", tool, ("tool_input",))
    given = {
        key: _from_the_project(value, places) if key in PATH_FIELDS else value
        for key, value in call.input.items()
        if known is None or key in known
    }
    if call.ending == "not run":
        return {"event": "PreToolUse", "tool": tool, **({"with": {"tool_input": given}} if given else {})}
    step: Record = {"tool": tool, **({"with": given} if given else {})}
    if call.ending == "failed":
        return {**step, "fails": True}
    # An output is long and often private, so it is kept only where a hook got it.
    has_result = "PostToolUse" in heard and (tool == "Bash" or tool.startswith("mcp__"))
    stdout = call.response.get("stdout") if tool == "Bash" and isinstance(call.response, dict) else None
    return {**step, "result": call.output if stdout is None else stdout} if has_result else step


def _in_a_subagent(call: Call, kind: str, heard: set[str], places: WorldPaths) -> Iterator[Record]:
    before = _call(replace(call, ending="not run"), heard, places)
    before["with"] = {"agent_id": "a1", "agent_type": kind, **before.get("with", {})}
    yield before
    if (after := _AFTER.get(call.ending)) in heard:
        is_bash = (before["tool"], call.ending) == ("Bash", "succeeded")
        output = {"tool_response": {"stdout": call.output}} if is_bash else {}
        yield {**before, "event": after, "with": {**before["with"], **output}}


def _from_the_project(path: Any, places: WorldPaths) -> Any:
    """A step has no name for the home folder."""
    if not isinstance(path, str):
        return path
    return path.removeprefix(f"{PROJECT}/").replace(HOME, os.path.relpath(places.home, places.project))
