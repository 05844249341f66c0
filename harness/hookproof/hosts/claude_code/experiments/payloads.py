"""What each event sends. Each recording is provoked anew, with the pinned ids, times and paths."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from hookproof.fakes.world_extras import Folders
from hookproof.hosts.claude_code.discover import SETTINGS
from hookproof.hosts.claude_code.experiments.probe_plugin import ProbePlugin
from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.command_hooks import payloads
from hookproof.hosts.command_hooks.experiments.rows import Furnishing, like_pinned
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld, UserPermissions
from hookproof.hosts.command_hooks.trace import WorldPaths
from hookproof.model.scenario import Event

# These came from an interactive session, or from work in the background, and are not provoked again.
NOT_REPEATED = (
    *("Notification.permission_prompt", "SessionEnd.prompt_input_exit", "SessionStart.startup.interactive"),
    *(
        "PostModelSwitch.resume",
        "Stop.background-task",
        "UserPromptSubmit.task-notification",
        "SubagentStop.plugin-agent",
    ),
)
_VARIES = re.compile(
    r".*(_id|Id|_ms|Ms|Seconds|[tT]okens|_usd|transcript_path)|seconds_since.*|directory|worktree_path|outputFile"
)
_HOOK = [{"matcher": "", "hooks": [{"type": "command", "command": ":"}]}]


@dataclass
class _Project(Furnishing):
    """The one file that the recorded calls work on."""

    has_app: bool

    def furnish(self, folders: Folders) -> None:
        (folders.project / "app.py").write_text("print('a')\n")
        if not self.has_app:
            (folders.project / "app.py").unlink()


def observe(bench: ProbePlugin) -> dict[str, Any]:
    """By the name of the recording. One that can no longer be provoked is None."""
    sessions: dict[str, list[str]] = {}
    events = [name for name in FACTS.hook_events if not FACTS.events[name].from_types]
    for name in FACTS.recording_names:
        if name not in NOT_REPEATED and name.partition(".")[0] in events:
            sessions.setdefault(_session_for(name), []).append(name)
    played = [bench.lab.start("payloads", partial(_play, bench, names)) for names in sessions.values()]
    return dict(sorted(pair for future in played for pair in future.result()))


def _session_for(name: str) -> str:
    """Some change what follows them, or need other tools or wiring."""
    is_apart = re.search(
        "ModelSwitch|TodoWrite|Worktree|^(Cwd|File)Changed|PostToolUse.(Edit|Write)|SessionEnd.other", name
    )
    return name if is_apart else ""


def _play(bench: ProbePlugin, names: list[str]) -> Iterator[tuple[str, Any]]:
    events = [_event(name) for name in names]
    hooks = {event.name: _HOOK for event in events}
    if FACTS.events[events[0].name].needs_settings:
        watching = {name: [{**_HOOK[0], "matcher": "watched.txt"}] for name in hooks}
        host = bench.settings({SETTINGS[0]: json.dumps({"hooks": watching}), "watched.txt": ""})
    else:
        host = bench.host(hooks)
    world = HookWorld(
        permissions=UserPermissions(answer="allow"), extras=_Project(has_app="PostToolUse.Write" not in names)
    )
    scenario = HookScenario("payloads", events, world, has_history=True, may_skip_steps=True)
    runs = {firing.step: firing.runs[0] for firing in host.play(scenario).firings if firing.runs}
    return iter(
        [
            (name, runs.get(n) and normalised(runs[n].payload, runs[n].places, FACTS.recording(name)))
            for n, name in enumerate(names)
        ]
    )


def _event(name: str) -> Event:
    event, *rest = name.split(".")
    if not FACTS.events[event].about_a_tool:
        command = {"command_name": "probe:hello"} if event == "UserPromptExpansion" else {}
        return Event(event, None, command, ".".join(rest) or None)
    skill = {"tool_input.skill": "probe:hello"} if rest == ["Skill"] else {}
    return Event(event, FACTS.recording(name)["tool_name"], skill, ".".join(rest[1:]) or None)


def normalised(payload: Mapping[str, Any], places: WorldPaths, pinned: Mapping[str, Any]) -> Any:
    text = json.dumps(payload).replace(str(places.project), payloads.RECORDED_PROJECT)
    for folder in (places.home, places.world / "driver"):
        text = text.replace(str(folder), "/home/user")
    return like_pinned(json.loads(text), pinned, _VARIES)
