"""The shortest session that leads to one hook or event, with some of its fields replaced."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from hookproof.common.documents import DocumentError, parse_json
from hookproof.common.words import suggestion
from hookproof.hosts.opencode import HOST, facts
from hookproof.hosts.opencode.captured import fields_in
from hookproof.hosts.opencode.rerun import LOAD
from hookproof.hosts.opencode.scenario import (
    IMAGE,
    Compact,
    Delete,
    Exit,
    Focus,
    Open,
    OpenCodeScenario,
    OpenCodeWorld,
    Publish,
    Step,
    ToolCall,
    Turn,
)
from hookproof.model.errors import UsageError

_TURN = Turn(["Add a greeting to the app, and run it."])
_TOOL_HOOKS = (facts.BEFORE, facts.AFTER, "shell.env")
_MODEL_HOOKS = ("chat.params", "chat.headers", facts.SYSTEM, "experimental.chat.messages.transform")
_STEPS: Mapping[str, Sequence[Step]] = {
    **dict.fromkeys((LOAD, "config", "session.created"), ()),
    **dict.fromkeys(
        (facts.MESSAGE, *_MODEL_HOOKS, "experimental.text.complete", "tool.definition"), (_TURN,)
    ),
    **dict.fromkeys(_TOOL_HOOKS, (_TURN,)),
    **dict.fromkeys(("session.idle", "session.status", "session.updated", "session.diff"), (_TURN,)),
    **dict.fromkeys(("message.updated", "message.part.updated", "message.part.delta"), (_TURN,)),
    **dict.fromkeys(("command.execute.before", "command.executed"), (replace(_TURN, command="greet"),)),
    **dict.fromkeys((facts.COMPACTING, "session.compacted"), (_TURN, Compact())),
    **dict.fromkeys(("file.edited", "file.watcher.updated"), (replace(_TURN, calls=[ToolCall("write")]),)),
    **dict.fromkeys(
        ("permission.asked", "permission.replied"), (replace(_TURN, calls=[ToolCall("bash", asks=True)]),)
    ),
    "experimental.compaction.autocontinue": (replace(_TURN, overflows=True),),
    "todo.updated": (replace(_TURN, calls=[ToolCall("todowrite")]),),
    "session.error": (replace(_TURN, fails=True),),
    "session.deleted": (_TURN, Delete()),
    "tui.toast.show": (Publish("tui.toast.show"),),
    "dispose": (replace(_TURN, last=True), Exit()),
}
NAMES = sorted(_STEPS)
_RECORDINGS = {facts.MESSAGE: "file", facts.BEFORE: "nonzero", facts.AFTER: "nonzero"}


def scenario_for(
    name: str,
    tool: str | None,
    recording: str | None,
    settings: Mapping[str, str],
    world: OpenCodeWorld,
    payload: Any = None,
) -> OpenCodeScenario:
    if name not in _STEPS:
        if name in facts.EVENTS or name in facts.HOOKS:
            why = (
                "name the event's type, such as session.idle" if name == "event" else "it was never recorded"
            )
            raise UsageError(f"{name} cannot be fired: {why}")
        raise UsageError(f"{HOST} has no hook or event `{name}`{suggestion(name, NAMES)}")
    if tool and name not in _TOOL_HOOKS[:2]:
        raise UsageError(f"{name} is not about a tool call, so --tool does not apply")
    if recording and (recording != _RECORDINGS.get(name) or tool not in (None, "bash")):
        raise UsageError(f"{name} has no recording named `{recording}`")
    steps = list(_STEPS[name])
    if name in _TOOL_HOOKS:
        tool = tool or ("write" if any(key.endswith("filePath") for key in settings) else "bash")
    fields = [_field(name, tool, key, text) for key, text in settings.items()]
    fields[:0] = () if payload is None else fields_in(payload, name)
    if tool:
        # Arguments go to the call itself, so that both of its hooks and the tool get them.
        args = {path[2]: value for path, value in fields if path[1] == "args" and len(path) == 3}
        fields = [(path, value) for path, value in fields if path[1] != "args" or len(path) != 3]
        steps = [replace(_TURN, calls=[ToolCall(tool, args, variant=recording or "")])]
    elif recording:
        steps = [replace(_TURN, parts=[IMAGE])]
    hook, about = ("event", name) if name in facts.EVENTS else (name, tool if name != "shell.env" else "")
    focus = Focus(hook, about or "", len(steps) if name != "config" else -1, fields)
    return OpenCodeScenario("fire", [Open(), *steps], world, [focus])


def _field(name: str, tool: str | None, key: str, text: str) -> tuple[list[str], Any]:
    """The whole path of a field, and its value. A key may leave out the start of the path."""
    known = _paths(name, tool)
    given = key.split(".")
    starts: Sequence[list[str]] = (
        [],
        ["output"],
        ["input"],
        ["input", "event"],
        ["input", "event", "properties"],
    )
    for path in ([*start, *given] for start in starts):
        depth = next((n for n in range(len(path), 1, -1) if tuple(path[:n]) in known), 0)
        holds_others = any(other[:depth] == tuple(path[:depth]) and len(other) > depth for other in known)
        if depth and (depth == len(path) or not holds_others):
            if any(key.isdigit() and key != "0" for key in path):
                raise UsageError(f"--set {key}: the recorded list has one item; set the whole list as JSON")
            return path, _typed(text, _recorded_value(name, tool, path))
    names = [".".join(path[3:] if path[1:3] == ("event", "properties") else path[1:]) for path in known]
    nested = next((other for other in names if other.endswith(f".{key}")), None)
    hint = f" (did you mean `{nested}`?)" if nested else suggestion(key, names)
    raise UsageError(f"{HOST} never sends `{key}` on {name}{f' for {tool}' if tool else ''}{hint}")


def _paths(name: str, tool: str | None) -> set[tuple[str, ...]]:
    if name in facts.EVENTS:
        return {("input", "event", "properties", key) for key in facts.EVENTS[name]}
    sides = facts.HOOKS.get(name, {})
    paths: set[tuple[str, ...]] = {(side, key) for side in ("input", "output") for key in sides.get(side, ())}
    return paths | {
        (*path, key) for path in paths if path[1] == "args" for key in facts.TOOLS.get(tool or "", ())
    }


def _recorded_value(name: str, tool: str | None, path: Sequence[str]) -> Any:
    recording = f"event.{name}" if name in facts.EVENTS else f"{facts.AFTER}.{tool}" if tool else name
    with suppress(OSError, LookupError, TypeError, ValueError):
        value = facts.recorded(recording)[path[0] == "output" and path[1] != "args"]
        for key in path[1:]:
            value = value[int(key) if isinstance(value, list) else key]
        return value
    return "" if path[-1] in ("text", "output", "prompt", "delta") else None


def _typed(text: str, recorded: Any) -> Any:
    """Text stays text where the host sends text. Anything else is read as JSON, if it is JSON."""
    if not isinstance(recorded, str):
        with suppress(DocumentError):
            return parse_json(text)
    return text
