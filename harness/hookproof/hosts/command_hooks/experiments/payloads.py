"""What each event sends. Each recording is provoked anew, with the pinned ids, times and paths."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from hookproof.fakes.world_extras import Folders
from hookproof.hosts.command_hooks.experiments.bench import Bench
from hookproof.hosts.command_hooks.experiments.rows import Furnishing, like_pinned
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.payloads import RECORDED_HOME, RECORDED_PROJECT
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld, UserPermissions
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.scenario import Event

_VARIES = re.compile(r".*(_id|Id|[tT]ranscript_?[pP]ath)|timestamp|nickname")
_VARYING_PARTS = (
    r"(?<=PGID: )\d+",
    r"(?<=shellId: )\d+",
    r'(?<=agent_id\\":\\")[\w-]+',
    r'(?<=nickname\\":\\")\w+',
)
# These hold the harness's own command line, and the whole conversation.
_NOT_COMPARED = (("mcp_context", "command"), ("mcp_context", "args"), ("llm_request", "messages"))
_OUTPUTS = {"in-subagent": "from-subagent\n", "mcp.error": "no"}  # by the end of a recording's name
_AT_ONCE = 16  # in one launch
_TEXTS = {"Write": None, "Grep": "two\n"}  # of the file before a call of that tool; None where it is absent


class _Project(Furnishing):
    """The one file that the recorded calls work on."""

    def __init__(self, roles: Sequence[str]) -> None:
        self._roles = roles

    def furnish(self, folders: Folders) -> None:
        self._project = folders.project

    def enter_step(self, number: int) -> None:
        for file in self._project.rglob("*.txt"):
            file.unlink()
        if text := _TEXTS.get(self._roles[number], "one\n"):
            (self._project / "a.txt").write_text(text)


def observe(bench: Bench, left_out: Collection[str], apart: str) -> dict[str, Any]:
    """By the file of the recording. One that can no longer be provoked is None.

    Each text that the pattern `apart` finds in the names gets a launch of its own.
    """
    sessions = defaultdict(list)
    for file in sorted((bench.facts.folder / "payloads").rglob("*.json")):
        asks = bench.facts.events[file.stem.partition(".")[0]].role in ("PermissionRequest", "Notification")
        asks |= bench.facts.recording(file.stem).get("permission_mode") == "default"
        if not any(map(file.match, left_out)):
            sessions[asks, "".join(re.findall(apart, file.stem))].append(file)
    played = [
        bench.lab.start("payloads", partial(_play, bench, files[start : start + _AT_ONCE], asks=asks))
        for (asks, _), files in sessions.items()
        for start in range(0, len(files), _AT_ONCE)
    ]
    return {name: payload for future in played for name, payload in future.result().items()}


def _event(facts: HostFacts, name: str) -> Event:
    event, *rest = name.split(".")
    if not facts.events[event].about_a_tool:
        return Event(event, variant=".".join(rest) or None)
    tool = (
        facts.mcp_name.format(server="tiny", tool="fail" if "error" in rest else "echo")
        if rest[0] == "mcp"
        else rest[0]
    )
    results = {"tool_response", "tool_result"} & {
        facts.events[event].usual(key) for key in facts.recording(name)
    }
    fields = {key: text for key in results for end, text in _OUTPUTS.items() if name.endswith(end)}
    return Event(event, tool, fields, ".".join(rest[1:]) or None)


def _play(bench: Bench, files: Sequence[Path], *, asks: bool) -> dict[str, Any]:
    facts = bench.facts
    events = [_event(facts, file.stem) for file in files]
    hooks = {event.name: [{"hooks": [{"type": "command", "command": ":"}]}] for event in events}
    project = _Project([facts.role_of_tool(event.tool or "") for event in events])
    world = HookWorld(permissions=UserPermissions(not asks, "allow"), extras=project)
    trace = bench.host(hooks).play(HookScenario("payloads", events, world, may_skip_steps=True))
    runs = {f.step: run for f in trace.firings for run in f.runs if run.handler.event == events[f.step].name}
    return {
        file.relative_to(facts.folder).as_posix(): runs.get(n)
        and _normalised(runs[n], facts.recording(file.stem))
        for n, file in enumerate(files)
    }


def _normalised(run: HookRun, pinned: Any) -> Any:
    text = json.dumps(run.payload).replace(str(run.places.project), RECORDED_PROJECT)
    text = text.replace(str(run.places.home), RECORDED_HOME)
    for pattern in _VARYING_PARTS:
        text = re.sub(pattern, next(iter(re.findall(pattern, json.dumps(pinned))), "0"), text)
    payload = like_pinned(json.loads(text), pinned, _VARIES)
    for holder, key in _NOT_COMPARED:
        if key in payload.get(holder, ()) and key in pinned.get(holder, ()):
            payload[holder][key] = pinned[holder][key]
    return payload
